"""Whether meeting a failure again was a new try at it, and how much that try is worth."""

import re
from typing import NamedTuple

from msgspec import Struct, field

from ctxwatchd.session.calls import is_test_file
from ctxwatchd.session.failures.likeness import LOOSE, SAME, file_of, is_next_item, same_address
from ctxwatchd.session.failures.records import KnownFailure, Sighting
from ctxwatchd.session.failures.trail import Move, touches
from ctxwatchd.session.stuck.episodes import Attempt
from ctxwatchd.shell import programs
from ctxwatchd.shell.output import is_crash

# A try earns points, and a full strike is `STRIKE`. One that may have made progress earns less, so it alerts later.
STRIKE = SAME
_ADJUSTED = 3  # for a try with other arguments or on other files; the fifth such try alerts

_SELECTION = re.compile(
    r"-(?:[kgmtpen]$|-$|run|count|-(?:lf|last|failed|grep|filter|test|only|seed|max|exact|run|bail)"
    r"|[vqsxl]{1,5}$|W$|-disable-warnings|-durations)"
)


class Tally(Struct):
    """The tries at one known failure."""

    points: int = STRIKE
    excused: int = 0  # times that it was met for no points, since the last change
    count: int = 1
    smallest: int = 0  # the fewest things that have failed at once
    passed: int = 0
    figures: tuple[float, ...] = ()
    drift: int = 0  # the direction in which `figures` last moved: 1, -1, or 0 if they have not
    setup: str = ""
    digests: list[str] = field(default_factory=list)  # of the calls that have shown it since the last change
    request: int = 0
    aside: bool = False  # the agent disowned it, or work went on past it with a commit or another request
    alert: int = 0  # the line of its episode
    hypothesis: str = ""
    attempts: list[Attempt] = field(default_factory=list)


class Worth(NamedTuple):
    points: int
    why: str
    expires: bool = False  # this excuse holds only so often in a row


def worth(tally: Tally, old: KnownFailure, new: Sighting, moves: list[Move], *, waited: bool) -> Worth:
    """`old` is the failure as it stood, and `moves` came since."""
    if new.source in old.sources:
        return Worth(0, "the same job or log entry, read again")
    if new.call.request and new.call.request == tally.request and not moves:
        return Worth(0, "made in parallel with the last try")
    if new.failure.barred:
        return Worth(_ADJUSTED, "it was refused again")  # an agent may fairly test how far a rule reaches
    if tally.aside and not _is_worked_on(old, new, moves):
        return Worth(0, "the work is about something else", expires=True)
    if old.subject:
        return _of_a_tool(tally, new)
    if new.call.command.goes_back or (moves and moves[-1].goes_back):
        return Worth(0, "a look at how things stood before")
    if moves or (new.call.command.setup not in ("", tally.setup) and not is_next_item(old.runs, new.runs)):
        return _after_a_change(tally, old, new, moves)
    return _without_a_change(tally, old, new, waited)


def _of_a_tool(tally: Tally, new: Sighting) -> Worth:
    call = new.call
    if call.digest in tally.digests:
        return Worth(STRIKE, "the very same call")
    if call.kind in ("read", "search") or (call.kind == "other" and "404" in new.failure.excerpt):
        return Worth(0, "exploring")
    # An agent mostly finds its own way round an edit that does not match.
    return Worth(LOOSE if call.kind == "edit" else _ADJUSTED, "the same error for other arguments")


def _after_a_change(tally: Tally, old: KnownFailure, new: Sighting, moves: list[Move]) -> Worth:
    failure = new.failure
    if new.runs[-1:] == old.runs[-1:] and (0 < failure.size < old.size or 0 < tally.passed < failure.passed):
        return Worth(0, "fewer failures, or more tests passing")
    only_tests_changed = bool(moves) and all(not move.action and is_test_file(move.text) for move in moves)
    if failure.test_marks and failure.size > old.size > 0 and only_tests_changed:
        return Worth(0, "new tests, written to fail first")
    if new.action in programs.ADDRESSED and not any(same_address(new.runs[-1], run) for run in old.runs):
        return Worth(_ADJUSTED, "the same error for another address")
    if _is_backlog(new, moves):
        return Worth(_ADJUSTED, "a complaint about a file that was not touched")
    return Worth(STRIKE, "it failed again after a change")


def _without_a_change(tally: Tally, old: KnownFailure, new: Sighting, waited: bool) -> Worth:
    command = new.call.command
    polls = command.waits or (command.asks_status and not is_crash(new.failure.excerpt))
    if polls or (not new.failure.hang and (waited or not command.runs)):
        return Worth(0, "polling")
    if new.failure.hang or new.call.digest in tally.digests or command.script:
        return Worth(STRIKE, "it failed again, with nothing changed")
    if command.opaque or _rereads(old, new):
        return Worth(0, "another look at the same run", expires=True)
    if is_next_item(old.runs, new.runs):
        return Worth(0, "the next item of a batch")
    return Worth(STRIKE, "another form of the command failed alike")


def _is_worked_on(old: KnownFailure, new: Sighting, moves: list[Move]) -> bool:
    """Whether a failure set aside matters after all: it blocks git, or its test is run by name or its file edited."""
    if new.action.startswith("git ") or any(name in new.call.target for name in old.tests):
        return True
    files = (file_of(old.place), *(name.partition("::")[0] for name in old.tests if "::" in name))
    return any(touches([move for move in moves if not move.action], file) for file in files)


def _rereads(old: KnownFailure, new: Sighting) -> bool:
    """Whether it only looks again: the same run with another pipe or verbosity, or a check on another selection."""
    run, known = new.runs[-1], (*old.runs, *old.earlier)
    if run in known:
        return True
    if not (new.call.command.is_check or new.failure.test_marks):
        return False
    flags = (word for word in run.words if word[0] == "-" and not _SELECTION.match(word))
    return run.action != old.action or all(any(flag in one.words for one in known) for flag in flags)


def _is_backlog(new: Sighting, moves: list[Move]) -> bool:
    """A linter's complaint about a file that was not touched is probably an old one, and not being worked on."""
    place = new.failure.place
    return (
        bool(place and new.runs) and new.runs[-1].kind in ("lint", "typecheck") and not touches(moves, file_of(place))
    )
