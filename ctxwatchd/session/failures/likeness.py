"""Whether two failures are the same one."""

import re

from ctxwatchd.session.calls import short_path
from ctxwatchd.session.failures.records import KnownFailure, Sighting
from ctxwatchd.session.failures.trail import Move, touches
from ctxwatchd.shell import programs
from ctxwatchd.shell.output import exception_in
from ctxwatchd.shell.runs import Run

# Degrees of likeness. A try earns at most this many points towards an alert.
SAME = 6
SIMILAR = 4  # the same test with another error, or mostly the same errors
LOOSE = 2  # a few old errors among new ones

_FULL_PAGE = 8  # with so many errors behind `head` or `tail`, more are probably hidden, and may be shrinking
_VERSION = re.compile(r"(?<=\w)[=<>~@].*")


def likeness(known: KnownFailure, new: Sighting, moves: list[Move]) -> int:
    """The degree of likeness; 0 for a different failure. `moves` came between the two."""
    failure, masked = new.failure, new.call.command.masked
    errors = _overlap(known.error_marks, failure.error_marks)
    if failure.hang and known.hang:
        return max(errors, SIMILAR) if errors else 0
    if failure.vague or known.vague:
        if errors and (failure.size or not masked):
            return SAME
        same_count = not (failure.size and known.size) or failure.size == known.size
        # With no name on either side, another selection of tests is another failure.
        is_same_run = new.runs[-1:] == known.runs[-1:] if failure.vague and known.vague else new.action == known.action
        return SIMILAR if same_count and is_same_run and known.hang == failure.hang else 0
    if not (known.test_marks and failure.test_marks):
        if failure.signature == known.signature and _is_elsewhere(known.place, failure.place, moves):
            return 0
        return min(errors, LOOSE) if masked and len(failure.error_marks) >= _FULL_PAGE else errors
    tests = _overlap(known.test_marks, failure.test_marks)
    if errors or not (tests and known.error_marks and failure.error_marks):
        return tests
    raised = exception_in(failure.excerpt)
    return min(tests, LOOSE if raised and known.exceptions and raised not in known.exceptions else SIMILAR)


def is_next_file(known: KnownFailure, new: Sighting, moves: list[Move]) -> bool:
    """The file that was complained of has been edited, and the command has gone on to another."""
    if known.persistent or known.test_marks or new.action != known.action or not new.runs:
        return False
    last, run = known.runs[-1], new.runs[-1]
    return bool(_dropped(run, last)) and any(
        "." in short_path(operand)[1:] and touches(moves, operand) for operand in _dropped(last, run)
    )


def is_next_item(before: tuple[Run, ...], runs: tuple[Run, ...]) -> bool:
    """A retry keeps its operands; the same command on others is batch work."""
    if not (before and runs):  # as for a failure read from a log whose writer is unknown
        return False
    last, run = before[-1], runs[-1]
    if run.action != last.action:
        return run.program == last.program in programs.INTERPRETERS and run.program not in (run.action, last.action)
    return bool(_dropped(last, run))


def same_address(one: Run, other: Run) -> bool:
    addresses = [word for word in one.words if "/" in word or "." in word or ":" in word]
    addresses = [word for word in addresses if " " not in word and word[0] != "-" and word != "/dev/null"]
    return one == other or any(address in other.words for address in addresses)


def file_of(place: str) -> str:
    return place.rpartition(":")[0].replace("\\", "/").removeprefix("./")


def _overlap(old: tuple[str, ...], new: tuple[str, ...]) -> int:
    if not (shared := sum(mark in old for mark in new)):
        return 0
    return (
        SAME if shared == min(len(old), len(new)) else SIMILAR if 4 * shared >= 3 * max(len(old), len(new)) else LOOSE
    )


def _is_elsewhere(last_place: str, place: str, moves: list[Move]) -> bool:
    """Whether the same message now comes from another file. A new script that retries the same thing does not count."""
    last, new = f"/{file_of(last_place)}", f"/{file_of(place)}"
    # One file may be spelled from any folder above it.
    if not (last_place and place) or last.endswith(new) or new.endswith(last):
        return False
    return touches(moves, last) or not (touches(moves, new) or place.startswith("/tmp/"))


def _dropped(last: Run, new: Run) -> list[str]:
    staying = _operands(new)
    return [operand for operand in _operands(last) if operand not in staying]


def _operands(run: Run) -> list[str]:
    words = [word for word in run.words if word[0] != "-" and " " not in word]
    installs = run.action.rpartition(" ")[2] in programs.INSTALLING
    return [_VERSION.sub("", word.strip("\"'")) for word in words] if installs else words
