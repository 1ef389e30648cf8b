"""Whether two failures are the same problem, whether the second was a new try, and what counts as solving it."""

import re
from enum import Enum

from msgspec import Struct, field

from ctxwatchd.session.detectors.episodes import Attempt
from ctxwatchd.session.detectors.trail import Step
from ctxwatchd.session.failures import Diagnosis
from ctxwatchd.session.failures.commands import Command, Run
from ctxwatchd.session.observer import Call

_TEST_FILE = re.compile(r"(?:^|[/_.])(?:tests?|spec|__tests__)[/_.]|Tests?\.")
# These do whatever their arguments say, so one success says nothing about another use.
_GENERAL = frozenset(("curl", "wget", "http", "python", "node", "ruby", "bash", "sh", "psql", "sqlite3", "gh api"))
_REVERTS = ("git stash", "git bisect")


class Likeness(Enum):
    """The value is the share of a strike."""

    OTHER = 0.0
    SIMILAR = 0.5  # the same test with another error, or a few errors among new ones
    SAME = 1.0


class Try(Struct, frozen=True, gc=False):
    """A failed call, as the rules below see it."""

    call: Call
    command: Command
    failure: Diagnosis
    source: str  # the job or log entry that it was read from; one source is one try, however often it is read


class Problem(Struct):
    signature: str
    test_marks: tuple[str, ...]
    error_marks: tuple[str, ...]
    smallest: int  # the fewest things that have failed at once
    subject: str = ""  # of a tool other than the shell: its file, address or name
    hang: bool = False
    strikes: float = 1
    count: int = 1
    runs: list[Run] = field(default_factory=list)  # that have shown it; the last is the newest
    digests: list[str] = field(default_factory=list)  # of the calls that have shown it since the last change
    sources: list[str] = field(default_factory=list)
    request: int = 0
    size: int = 1
    last_call: int = 0
    last_turn: int = 0
    displaced: int = 0  # times in a row that its command has failed on something else
    dismissed: bool = False  # the agent said that it was there before its work
    alert: int = 0  # the line of its episode
    error: str = ""
    tests: tuple[str, ...] = ()
    place: str = ""
    hypothesis: str = ""
    attempts: list[Attempt] = field(default_factory=list)


def likeness(problem: Problem, failure: Diagnosis) -> Likeness:
    errors = _overlap(problem.error_marks, failure.error_marks)
    if not (problem.test_marks and failure.test_marks):
        return errors
    tests = _overlap(problem.test_marks, failure.test_marks)
    if tests is Likeness.SAME and errors is Likeness.OTHER and problem.error_marks and failure.error_marks:
        return Likeness.SIMILAR
    return tests


def _overlap(old: tuple[str, ...], new: tuple[str, ...]) -> Likeness:
    shared = sum(mark in old for mark in new)
    if not shared:
        return Likeness.OTHER
    whole = shared == min(len(old), len(new)) or 2 * shared > max(len(old), len(new))
    return Likeness.SAME if whole else Likeness.SIMILAR


def worth(problem: Problem, new: Try, changes: list[Step], waited: bool) -> float:
    """How much of a try this was: 0 for another look at a failure that is already counted."""
    call, command = new.call, new.command
    if new.source in problem.sources or (call.request and call.request == problem.request and not changes):
        return 0
    if problem.dismissed and not command.action.startswith("git "):
        return 0
    if problem.subject:
        # Other arguments are usually the agent correcting itself.
        return 1 if call.digest in problem.digests else 0 if call.kind in ("read", "search") else 0.5
    if any(revert in call.target or (changes and changes[-1].action == revert) for revert in _REVERTS):
        return 0  # a look at how things stood before
    if changes:
        return 0 if _writes_more_tests(problem, new.failure, changes) else 1
    if new.failure.hang:
        return 0 if command.waits or command.asks_status else 1
    if waited or command.waits or command.asks_status or not command.runs:
        return 0
    if call.digest in problem.digests or command.script:
        return 1
    return 0 if command.opaque or _rereads(problem, new) or _is_next_item(problem, command) else 1


def _writes_more_tests(problem: Problem, failure: Diagnosis, changes: list[Step]) -> bool:
    grew = bool(failure.test_marks) and failure.size > problem.size
    return grew and all(not step.action and _TEST_FILE.search(step.text) for step in changes)


def _rereads(problem: Problem, new: Try) -> bool:
    """The same program with another pipe or verbosity, or a check that is only aimed differently."""
    return not new.command.changes or bool(new.failure.test_marks) or kept(new.command.runs[-1]) in problem.runs


def _is_next_item(problem: Problem, command: Command) -> bool:
    """The same command on another operand is batch work."""
    run, last = kept(command.runs[-1]), problem.runs[-1] if problem.runs else None
    if last is None or run.action != last.action or len(run.words) != len(last.words):
        return False
    return not any(new[0] == "-" for old, new in zip(last.words, run.words, strict=True) if old != new)


def kept(run: Run) -> Run:
    """A run as a problem keeps it: enough to compare, and small."""
    return Run(run.action, tuple(word[-60:] for word in run.words[:8]))


def is_solved_by(problem: Problem, command: Command, changed: bool) -> bool:
    """Whether this command, having gone well, would have shown the problem."""
    if not problem.runs or (command.filtered and not changed):
        return False
    last = problem.runs[-1]
    # Of `build && test`, a good build says nothing about failing tests or a refused commit.
    narrow = problem.test_marks or problem.hang or last.action.startswith("git ")
    failed_runs = [run for run in problem.runs if run.action == last.action] if narrow else problem.runs
    return any(_covers(problem, kept(good), bad) for good in command.runs for bad in failed_runs)


def _covers(problem: Problem, good: Run, bad: Run) -> bool:
    if good == bad:
        return True
    program = good.action.partition(" ")[0]
    if problem.error.startswith(f"{program}: ") and program not in _GENERAL:
        return bad.action.startswith(program)  # the program's own complaint, as when ssh cannot connect
    if good.action != bad.action:
        return False
    operands = [word for word in good.words if word[0] != "-"]
    if good.action in _GENERAL:
        return (
            good.action == "python"
            or good.action == "node"
            or operands[-1:] == [w for w in bad.words if w[0] != "-"][-1:]
        )
    if not (problem.test_marks or problem.hang):
        return True
    names = " ".join(problem.tests)
    return all(word in bad.words or word.strip("\"'^$") in names or word.endswith("...") for word in operands)
