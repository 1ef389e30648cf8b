"""Whether a call passed, and which failures that settles."""

from ctxwatchd.session.failures.likeness import same_address
from ctxwatchd.session.failures.records import KnownFailure
from ctxwatchd.shell import programs
from ctxwatchd.shell.commands import Command
from ctxwatchd.shell.output import shows_success
from ctxwatchd.shell.progress import ends_in_doubt
from ctxwatchd.shell.runs import Run, names_special_suite

_LISTING = frozenset(("--collect-only", "--co", "--list", "-list", "--listTests", "--no-run", "--dry-run"))
_WORD_CHARS = 60
_MAX_WORDS = 8


def kept(run: Run) -> Run:
    """Enough of a run to compare it, and small."""
    return Run(run.action, tuple(word[-_WORD_CHARS:] for word in run.words[:_MAX_WORDS]))


def went_well(command: Command, output: str, *, changed: bool) -> bool:
    """Whether a call that showed no failure really passed. A pipe or a filter can hide a failure."""
    if not command.masked or shows_success(output):
        return True
    if command.unseen or command.limited or (command.greps and output.strip() not in ("", "0")):
        return False
    return not (command.checks and ends_in_doubt(output)) and (not command.filtered or (changed and not command.tests))


def is_solved_by(known: KnownFailure, runs: tuple[Run, ...]) -> bool:
    """Whether these runs, having gone well, would have shown the failure."""
    # Of `build && test`, a good build says nothing about failing tests or a refused commit.
    narrow = known.test_marks or known.hang or known.vague or known.action.startswith("git ")
    failed = (*(known.runs[-1:] if narrow else known.runs), *known.earlier)
    return any(_covers(known, good, bad) for good in runs for bad in failed)


def _covers(known: KnownFailure, good: Run, bad: Run) -> bool:
    if good.program == "ssh" and known.error.startswith("ssh: "):  # no connection, whatever was to be run there
        return bad.program == "ssh"
    if any(word in _LISTING and word not in bad.words for word in good.words):
        return False
    if good.action != bad.action:
        return _covers_another_action(known, good, bad)
    if (good := kept(good)) == bad:
        return True
    if good.action in programs.ADDRESSED:
        return same_address(good, bad)
    if good.action in programs.INTERPRETERS or good.action == "ssh":
        # If the same script failed repeatedly, only it can settle the failure. Otherwise any script can.
        return known.times == 1 or bool(known.earlier)
    if not (known.test_marks or known.hang or known.vague):
        return True
    names, operands = " ".join(known.tests), (word for word in good.words if word[0] != "-")
    return all(word in bad.words or word.strip("\"'^$") in names or word.endswith("./...") for word in operands)


def _covers_another_action(known: KnownFailure, good: Run, bad: Run) -> bool:
    if good.kind in (None, "other") or bad.is_special_suite or names_special_suite(*known.tests):
        return False
    if good.kind == "tests" and known.vague:  # the failing tests are unknown, so any passing run may include them
        return bad.kind == "tests" and not good.is_special_suite
    is_whole = not good.is_special_suite and all(word[0] == "-" or word in (".", "./...") for word in good.words)
    if good.kind == "tests" and known.test_marks:
        return is_whole
    return is_whole and good.kind == bad.kind and (good.wraps or bad.wraps)
