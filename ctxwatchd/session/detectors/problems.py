"""Whether two failures are the same problem, whether the second was a new try, and what counts as solving it."""

import re

from msgspec import Struct, field

from ctxwatchd.session.detectors.episodes import Attempt
from ctxwatchd.session.detectors.trail import Step, short_path
from ctxwatchd.session.failures import Diagnosis
from ctxwatchd.session.failures.commands import Command, Run, is_test
from ctxwatchd.session.failures.output import shows_success
from ctxwatchd.session.observer import Call

# A try is worth points. The less sure it is that nothing moved, the more tries it takes to reach three strikes.
STRIKE = 6  # the same failure: the third try
SIMILAR = 4  # the same test with another error, or mostly the same errors: the fourth
ADJUSTED = 3  # the same error for other arguments, or a linter's about another file: the fifth
LOOSE = 2  # a few old errors among new ones: the seventh

_FULL_PAGE = 8  # errors behind `head` or `tail`; there are probably more, and those may be shrinking
_LINTER = re.compile(r"lint|credo|clippy|ruff|flake8|rubocop|vet$|mypy|pyright|tsc|type-?check")
_SPECIAL_SUITE = re.compile(r"(?i)integration|e2e|playwright|cypress|-tags|:unit")  # may be left out of "all" tests
_TEST_FILE = re.compile(r"(?:^|[/_.])(?:tests?|spec|__tests__)[/_.]|Tests?\.")
_SELECTION = re.compile(
    r"-(?:[kgmtpen]$|-$|run|count|-(?:lf|last|failed|grep|filter|test|only|seed|max|exact|run|bail))"
)
# These do whatever their arguments say, so one success says little about another use.
_ADDRESSED = frozenset(("curl", "wget", "http", "gh api", "psql", "sqlite3", "ping"))
_REVERTS = ("git stash", "git bisect")


class Try(Struct, frozen=True, gc=False):
    """A failed call, as the rules below see it."""

    call: Call
    command: Command
    failure: Diagnosis
    source: str  # the job or log entry that it was read from; one source is one try, however often it is read
    runs: tuple[Run, ...]  # what failed, which for a log is what wrote it
    name: str

    @property
    def action(self) -> str:
        return self.runs[-1].action if self.runs else ""


class Problem(Struct):
    signature: str
    subject: str  # of a tool other than the shell: its file, address or name
    hang: bool
    vague: bool  # never yet seen in detail
    first_call: int
    points: int = STRIKE
    owed: int = 0  # points that the last try earns if a closer look shows the same failure
    count: int = 1
    test_marks: tuple[str, ...] = ()
    error_marks: tuple[str, ...] = ()
    size: int = 0
    smallest: int = 0  # the fewest things that have failed at once
    passed: int = 0

    runs: tuple[Run, ...] = ()  # of the command that last showed it
    earlier: list[Run] = field(default_factory=list)  # other forms of that command that showed it
    setup: str = ""
    digests: list[str] = field(default_factory=list)  # of the calls that have shown it since the last change
    sources: list[str] = field(default_factory=list)
    request: int = 0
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

    @property
    def action(self) -> str:
        return self.runs[-1].action if self.runs else ""


def likeness(problem: Problem, new: Try) -> int:
    """In points; 0 for another problem."""
    failure = new.failure
    errors = _overlap(problem.error_marks, failure.error_marks)
    if failure.hang and problem.hang:
        return max(errors, SIMILAR) if errors else 0
    if failure.vague or problem.vague:
        if errors and failure.size:
            return STRIKE
        same_count = not (failure.size and problem.size) or failure.size == problem.size
        return SIMILAR if same_count and new.action == problem.action and problem.hang == failure.hang else 0
    if not (problem.test_marks and failure.test_marks):
        return min(errors, LOOSE) if new.command.masked and len(failure.error_marks) >= _FULL_PAGE else errors
    tests = _overlap(problem.test_marks, failure.test_marks)
    return min(tests, SIMILAR) if problem.error_marks and failure.error_marks and not errors else tests


def _overlap(old: tuple[str, ...], new: tuple[str, ...]) -> int:
    shared = sum(mark in old for mark in new)
    if not shared:
        return 0
    return (
        STRIKE if shared == min(len(old), len(new)) else SIMILAR if 4 * shared >= 3 * max(len(old), len(new)) else LOOSE
    )


def worth(problem: Problem, new: Try, changes: list[Step], waited: bool) -> int:
    """In points; 0 for another look at a failure that is already counted."""
    call, command = new.call, new.command
    if new.source in problem.sources or (call.request and call.request == problem.request and not changes):
        return 0
    if problem.dismissed and not (new.action.startswith("git ") or any(name in call.target for name in problem.tests)):
        return 0
    if problem.subject:
        return STRIKE if call.digest in problem.digests else 0 if call.kind in ("read", "search") else ADJUSTED
    if any(revert in call.target or (changes and changes[-1].text.strip() == revert) for revert in _REVERTS):
        return 0  # a look at how things stood before
    if changes or (command.setup and command.setup != problem.setup and not _is_next_item(problem, new)):
        if _makes_headway(problem, new, changes):
            return 0
        elsewhere = new.action in _ADDRESSED and not any(_same_address(new.runs[-1], old) for old in problem.runs)
        return ADJUSTED if elsewhere or _is_backlog(new, changes) else STRIKE
    polls = command.waits or command.asks_status
    if new.failure.hang:
        return 0 if polls else STRIKE
    if waited or polls or not command.runs:
        return 0
    if call.digest in problem.digests or command.script:
        return STRIKE
    return 0 if command.opaque or _rereads(problem, new) or _is_next_item(problem, new) else STRIKE


def _makes_headway(problem: Problem, new: Try, changes: list[Step]) -> bool:
    """Fewer failures, more passes, or new tests that are meant to fail at first."""
    failure = new.failure
    if new.runs[-1:] == problem.runs[-1:] and (0 < failure.size < problem.size or 0 < problem.passed < failure.passed):
        return True
    grew = bool(failure.test_marks) and failure.size > problem.size > 0
    return grew and bool(changes) and all(not step.action and _TEST_FILE.search(step.text) for step in changes)


def _is_backlog(new: Try, changes: list[Step]) -> bool:
    """A linter's complaint about a file that was not touched is probably an old one, and not being worked on."""
    file = short_path(new.failure.place.rpartition(":")[0])
    return bool(file and _LINTER.search(new.action)) and not any(file in step.text for step in changes)


def _rereads(problem: Problem, new: Try) -> bool:
    """The same program with another pipe or verbosity, or a check that is only aimed differently."""
    run, known = new.runs[-1], (*problem.runs, *problem.earlier)
    if run in known:
        return True
    if not (new.command.checks or new.failure.test_marks):
        return False
    flags = (word for word in run.words if word[0] == "-" and not _SELECTION.match(word))
    return run.action != problem.action or all(any(flag in old.words for old in known) for flag in flags)


def _is_next_item(problem: Problem, new: Try) -> bool:
    """A retry keeps its operands; the same command on others is batch work."""
    if not (new.runs and problem.runs) or new.action != problem.action:
        return False
    words, last = new.runs[-1].words, problem.runs[-1].words
    return any(old[0] != "-" and " " not in old and old not in words for old in last)


def kept(run: Run) -> Run:
    """A run as a problem keeps it: enough to compare, and small."""
    return Run(run.action, tuple(word[-60:] for word in run.words[:8]))


def went_well(command: Command, output: str, changed: bool) -> bool:
    """Behind a pipe, no error in sight need not mean that there was none."""
    if not command.masked or shows_success(output):
        return True
    if command.unseen or command.limited or (command.greps and output.strip() not in ("", "0")):
        return False
    return not command.filtered or (changed and not command.tests)


def is_solved_by(problem: Problem, runs: tuple[Run, ...]) -> bool:
    """Whether these runs, having gone well, would have shown the problem."""
    # Of `build && test`, a good build says nothing about failing tests or a refused commit.
    narrow = problem.test_marks or problem.hang or problem.vague or problem.action.startswith("git ")
    failed = (*(problem.runs[-1:] if narrow else problem.runs), *problem.earlier)
    return any(_covers(problem, good, bad) for good in runs for bad in failed)


def _is_whole_suite(run: Run) -> bool:
    return is_test(run.action) and not _SPECIAL_SUITE.search(run.action) and run.words in ((), ("./...",))


def _same_address(one: Run, other: Run) -> bool:
    addresses = [word for word in one.words if "/" in word or "." in word or ":" in word]
    addresses = [word for word in addresses if " " not in word and word[0] != "-" and word != "/dev/null"]
    return one == other or any(address in other.words for address in addresses)


def _covers(problem: Problem, good: Run, bad: Run) -> bool:
    program = good.action.partition(" ")[0]
    if program == "ssh" and problem.error.startswith("ssh: "):  # no connection, whatever was to be run there
        return bad.action.startswith("ssh")
    if good.action != bad.action:
        return (
            bool(problem.test_marks) and _is_whole_suite(good) and not _SPECIAL_SUITE.search(f"{bad} {problem.tests}")
        )
    if (good := kept(good)) == bad:
        return True
    operands = [word for word in good.words if word[0] != "-"]
    if good.action in _ADDRESSED:
        return _same_address(good, bad)
    if good.action in ("python", "node", "bash", "sh", "ssh"):
        return problem.count == 1 or bool(problem.earlier)  # unless one script has reproduced it, any will do
    if not (problem.test_marks or problem.hang or problem.vague):
        return True
    names = " ".join(problem.tests)
    return all(word in bad.words or word.strip("\"'^$") in names or word.endswith("./...") for word in operands)
