"""Calls that failed or were turned down, until something shows that the matter is settled."""

from msgspec import Struct, field

from ctxwatchd.session.ledger.checks import Kind
from ctxwatchd.session.observer import Call, Failure
from ctxwatchd.shell.commands import read_command
from ctxwatchd.text.clean import clip

_MAX_PROBLEMS = 12
_MAX_TARGET_CHARS = 240
_MAX_TESTS = 5
_PASSING_STEPS = 10  # an agent that has gone on for this long has found a way round
_CHECK_STEPS = 150  # a check that has not been run again for this long says little about the code


class Problem(Struct, array_like=True):
    target: str
    action: str  # calls that share it try to do the same thing
    signature: str
    excerpt: str
    tests: tuple[str, ...]
    checks: dict[Kind, str]
    step: int
    edits: int  # how many edits had been made by then
    tool: str = ""  # empty for a command
    attempts: int = 1
    refused: bool = False
    doubtful: bool = False  # a check of its kind has run since without failing, but may not cover it

    @property
    def name(self) -> str:
        return ", ".join(self.tests) or self.excerpt or self.target


class Problems(Struct):
    kept: list[Problem] = field(default_factory=list)

    def open(self, step: int) -> list[Problem]:
        """Failing checks, and other failures that have only just happened. Oldest first."""
        return [p for p in self.kept if not p.refused and _is_open(p, step)]

    def abandoned(self, step: int) -> list[Problem]:
        """What failed more than once, was never seen to work, and was left."""
        return [p for p in self.kept if not p.refused and not p.checks and p.attempts > 1 and not _is_open(p, step)]

    def refused(self) -> list[Problem]:
        return [problem for problem in self.kept if problem.refused]

    def on_failure(self, call: Call, failure: Failure | None, checks: dict[Kind, str], step: int, edits: int) -> None:
        """Without a `failure`, the call was turned down."""
        target = call.polls or call.target
        problem = Problem(
            clip(target, _MAX_TARGET_CHARS),
            _action(call),
            failure.signature if failure else "",
            failure.excerpt if failure else "",
            failure.tests[:_MAX_TESTS] if failure else (),
            {kind: clip(command, _MAX_TARGET_CHARS) for kind, command in checks.items()},
            step,
            edits,
            tool="" if call.kind == "shell" or call.polls else call.name,
            refused=failure is None,
        )
        for old in [old for old in self.kept if old.refused == problem.refused]:
            same_error = bool(failure) and old.signature == problem.signature
            same_try = old.checks == problem.checks if checks or old.checks else old.action == problem.action
            if same_error or old.target == problem.target or (same_try and failure):
                problem.attempts += old.attempts * same_error
                self.kept.remove(old)
        self.kept.append(problem)
        if len(self.kept) > _MAX_PROBLEMS:
            self.kept.remove(min(self.kept[:-1], key=lambda p: bool(p.checks) or p.attempts > 1 or p.refused))

    def on_success(self, call: Call, checks: dict[Kind, str], *, certain: bool) -> None:
        if not certain:
            for problem in self.kept:
                problem.doubtful |= any(kind in problem.checks for kind in checks)
            return
        action, target = _action(call), clip(call.polls or call.target, _MAX_TARGET_CHARS)
        for problem in self.kept:
            if checks or problem.action == action or problem.target == target:
                break
        else:
            return
        self.kept = [p for p in self.kept if p.target != target and not _settled(p, action, checks)]

    def withdraw(self, step: int) -> None:
        self.kept = [problem for problem in self.kept if problem.step < step]


def _is_open(problem: Problem, step: int) -> bool:
    return step - problem.step <= (_CHECK_STEPS if problem.checks and not problem.doubtful else _PASSING_STEPS)


def _settled(problem: Problem, action: str, passed: dict[Kind, str]) -> bool:
    if not problem.checks:
        return problem.action == action and not (problem.refused and not problem.tool)
    for kind, command in passed.items():
        if kind in problem.checks:
            # A run with no argument beyond those of the failed one covers at least as much.
            narrower = [word for word in command.split() if word[0] != "-" and word not in problem.checks[kind]]
            if kind != "tests" or not narrower or any(test in command for test in problem.tests):
                del problem.checks[kind]
            else:
                problem.doubtful = True
    return not problem.checks


def _action(call: Call) -> str:
    if call.kind != "shell" and not call.polls:
        return call.target if call.kind == "edit" else call.name
    return read_command(call.polls or call.target).action or clip(call.polls or call.target, _MAX_TARGET_CHARS)
