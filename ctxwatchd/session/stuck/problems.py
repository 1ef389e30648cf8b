"""Whether two failures are the same problem, whether the second was a new try, and what counts as solving it."""

import re

from msgspec import Struct, field

from ctxwatchd.session.failures import Diagnosis
from ctxwatchd.session.observer import Call
from ctxwatchd.session.stuck.bystanders import is_backlog, is_elsewhere, is_next_item, touches
from ctxwatchd.session.stuck.episodes import Attempt
from ctxwatchd.session.stuck.trail import Move, Trail
from ctxwatchd.shell.commands import Command, Run, is_test
from ctxwatchd.shell.output import shows_success

# A try is worth points. The less sure it is that nothing moved, the more tries it takes to reach three strikes.
STRIKE = 6  # the same failure: the third try
SIMILAR = 4  # the same test with another error, or mostly the same errors: the fourth
ADJUSTED = 3  # the same error for other arguments, or a linter's about another file: the fifth
LOOSE = 2  # a few old errors among new ones: the seventh

_FULL_PAGE = 8  # errors behind `head` or `tail`; there are probably more, and those may be shrinking
_SPECIAL_SUITE = re.compile(r"(?i)integration|e2e|playwright|cypress|-tags|:unit")  # may be left out of "all" tests
_TEST_FILE = re.compile(r"(?:^|[/_.])(?:tests?|spec|__tests__)[/_.]|Tests?\.")
_SELECTION = re.compile(
    r"-(?:[kgmtpen]$|-$|run|count|-(?:lf|last|failed|grep|filter|test|only|seed|max|exact|run|bail)"
    r"|[vqsxl]{1,5}$|W$|-disable-warnings|-durations)"
)
# These do whatever their arguments say, so one success says little about another use.
_ADDRESSED = frozenset(("curl", "wget", "http", "gh api", "psql", "sqlite3", "ping"))
_REVERTS = ("git stash", "git bisect")
_GOES_BACK = re.compile(
    r"git (?:bisect|stash(?! pop| apply| drop)"
    r"|(?:checkout|switch) (?:-q |--detach )?(?:HEAD[~^]\S*+|[0-9a-f]{7,40}|(?:origin/)?(?:main|master))(?: 2>\S++)?$)"
)
_LISTING = frozenset(("--collect-only", "--co", "--list", "-list", "--listTests", "--no-run", "--dry-run"))
_EXCEPTION = re.compile(r"\b[A-Z][A-Za-z]{1,40}(?:Error|Exception)\b")
_CRASH = re.compile(r"(?:Key|Type|Name|Attribute|Index|Syntax|Import|ModuleNotFound|Reference)Error\b")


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
    figures: tuple[float, ...] = ()
    drift: int = 0  # the way that they last moved
    exceptions: list[str] = field(default_factory=list)  # the classes that its tests have failed with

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
    tolerated: bool = False  # work went on past it: a commit, or a prompt for other work

    alert: int = 0  # the line of its episode
    error: str = ""
    tests: tuple[str, ...] = ()
    place: str = ""
    hypothesis: str = ""
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def action(self) -> str:
        return self.runs[-1].action if self.runs else ""


def likeness(problem: Problem, new: Try, trail: Trail) -> int:
    """In points; 0 for another problem."""
    failure = new.failure
    errors = _overlap(problem.error_marks, failure.error_marks)
    if failure.hang and problem.hang:
        return max(errors, SIMILAR) if errors else 0
    if failure.vague or problem.vague:
        if errors and (failure.size or not new.command.masked):
            return STRIKE
        same_count = not (failure.size and problem.size) or failure.size == problem.size
        return SIMILAR if same_count and new.action == problem.action and problem.hang == failure.hang else 0
    if not (problem.test_marks and failure.test_marks):
        same_message = failure.signature == problem.signature
        if same_message and is_elsewhere(problem.place, failure.place, trail.since(problem.last_call, new.action)):
            return 0
        return min(errors, LOOSE) if new.command.masked and len(failure.error_marks) >= _FULL_PAGE else errors
    tests = _overlap(problem.test_marks, failure.test_marks)
    if errors or not (tests and problem.error_marks and failure.error_marks):
        return tests
    raised = exception_in(failure.excerpt)
    return min(tests, LOOSE if raised and problem.exceptions and raised not in problem.exceptions else SIMILAR)


def _overlap(old: tuple[str, ...], new: tuple[str, ...]) -> int:
    shared = sum(mark in old for mark in new)
    if not shared:
        return 0
    return (
        STRIKE if shared == min(len(old), len(new)) else SIMILAR if 4 * shared >= 3 * max(len(old), len(new)) else LOOSE
    )


def worth(problem: Problem, new: Try, changes: list[Move], waited: bool) -> int:
    """In points; 0 for another look at a failure that is already counted."""
    call = new.call
    if new.source in problem.sources or (call.request and call.request == problem.request and not changes):
        return 0
    if (problem.dismissed or problem.tolerated) and not _is_worked_on(problem, new, changes):
        return 0 if problem.dismissed else min(LOOSE, _worth_as_a_try(problem, new, changes, waited))
    return _worth_as_a_try(problem, new, changes, waited)


def _worth_as_a_try(problem: Problem, new: Try, changes: list[Move], waited: bool) -> int:
    call, command = new.call, new.command
    if problem.subject:
        explores = call.kind in ("read", "search") or (call.kind == "other" and "404" in new.failure.excerpt)
        return STRIKE if call.digest in problem.digests else 0 if explores else ADJUSTED
    if any(revert in call.target for revert in _REVERTS) or (changes and _GOES_BACK.match(changes[-1].text.strip())):
        return 0  # a look at how things stood before
    if changes or (command.setup and command.setup != problem.setup and not _is_next_item(problem, new)):
        if _makes_headway(problem, new, changes):
            return 0
        elsewhere = new.action in _ADDRESSED and not any(_same_address(new.runs[-1], old) for old in problem.runs)
        backlog = is_backlog(new.action, new.failure.place, new.failure.excerpt, changes)
        return ADJUSTED if elsewhere or backlog else STRIKE
    polls = command.waits or (command.asks_status and not _CRASH.match(new.failure.excerpt))
    if new.failure.hang:
        return 0 if polls else STRIKE
    if waited or polls or not command.runs:
        return 0
    if call.digest in problem.digests or command.script:
        return STRIKE
    return 0 if command.opaque or _rereads(problem, new) or _is_next_item(problem, new) else STRIKE


def _makes_headway(problem: Problem, new: Try, changes: list[Move]) -> bool:
    """Fewer failures, more passes, or new tests that are meant to fail at first."""
    failure = new.failure
    if new.runs[-1:] == problem.runs[-1:] and (0 < failure.size < problem.size or 0 < problem.passed < failure.passed):
        return True
    grew = bool(failure.test_marks) and failure.size > problem.size > 0
    return grew and bool(changes) and all(not move.action and _TEST_FILE.search(move.text) for move in changes)


def drift_of(problem: Problem, new: Try) -> int:
    """1 or -1 if a measure in the output has risen or fallen since the last try, else 0."""
    old, now = problem.figures, new.failure.figures
    if old == now or len(old) != len(now) or new.action != problem.action:
        return 0
    return 1 if now > old else -1


def _is_worked_on(problem: Problem, new: Try, changes: list[Move]) -> bool:
    """Whatever was said of it: it bars a commit, its test is run by name, or that test's file is edited."""
    if new.action.startswith("git ") or any(name in new.call.target for name in problem.tests):
        return True
    return any("::" in name and touches(changes, name.partition("::")[0]) for name in problem.tests)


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
    return bool(new.runs and problem.runs) and is_next_item(problem.runs[-1], new.runs[-1])


def exception_in(error: str) -> str:
    found = _EXCEPTION.search(error)
    return found[0] if found else ""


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
    if any(word in _LISTING and word not in bad.words for word in good.words):
        return False
    if good.action != bad.action:
        if problem.vague:  # which tests failed is not known, so any that pass may be they
            return is_test(good.action) and is_test(bad.action) and not _SPECIAL_SUITE.search(f"{good} {bad}")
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
