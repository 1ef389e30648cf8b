"""The last run of each kind of check, and the order of test runs and edits."""

import re
from functools import lru_cache
from typing import Literal, TypeAlias, cast

from msgspec import Struct, field

from ctxwatchd.events import ToolResult
from ctxwatchd.shell.commands import read_command
from ctxwatchd.text.clean import clip

_MAX_COMMAND_CHARS = 160
_CACHED_ACTIONS = 256
_TAIL_CHARS = 300  # where a check prints its totals

Kind: TypeAlias = Literal["lint", "format", "typecheck", "tests", "build"]


def _kinds(**names: str) -> dict[str, Kind]:
    return {name: cast("Kind", kind) for kind, listed in names.items() for name in listed.split()}


_PROGRAMS = _kinds(
    lint="ruff eslint flake8 pylint golangci-lint rubocop shellcheck biome oxlint",
    format="black prettier gofmt rustfmt isort clang-format",
    typecheck="mypy pyright tsc vue-tsc ty basedpyright phpstan",
    tests="pytest unittest jest vitest mocha rspec phpunit tox nox ctest bats gotestsum",
)
_GOALS = _kinds(  # of a task runner or a build tool, or the name of a script
    lint="lint clippy vet credo analyze",
    format="fmt format",
    typecheck="typecheck type-check check-types dialyzer",
    tests="test tests nextest e2e",
    build="build compile",
)
_SEPARATOR = re.compile(r"&&|\|\|| \| |[;\n]")
_WORD_END = re.compile(r"[:_.-]")
_TEST_FILE = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)[/_.-]|[a-z]Tests?\.")
_TROUBLE = re.compile(r"\b(?<!\b0 )(?<!no )(?:errors?|fail(?:ed|ures?)?|halting)\b(?![:=]? ?0|[\w./-])")
_NOT_CODE = (".md", ".txt", ".rst")


class CheckRun(Struct, array_like=True):
    command: str
    passed: bool | None  # None: no result was recorded, or several checks ran as one and one of them failed
    edits: int  # how many edits had been made by then


class Cycle(Struct):
    """A cycle runs from a change to the next passing run. It is test-first if a test failed before code changed."""

    phase: Literal["red", "green", "refactor"] | None = None
    finished: int = 0
    test_first: int = 0
    code_changed: bool = False
    test_changed: bool = False
    began_red: bool = False

    def on_edit(self, path: str) -> None:
        if _TEST_FILE.search("/".join(path.rsplit("/", 3)[-3:])):
            self.test_changed = True
        elif not path.endswith(_NOT_CODE):
            self.code_changed = True
            if self.phase == "green":
                self.phase = "refactor"

    def on_tests(self, passed: bool) -> None:
        if not passed:
            self.began_red |= not self.code_changed
            self.phase = "red"
            return
        # Changing code alone under passing tests is refactoring, which is no cycle.
        if self.code_changed and (self.test_changed or self.phase == "red"):
            self.finished += 1
            self.test_first += self.began_red
        self.phase, self.code_changed, self.test_changed, self.began_red = "green", False, False, False


class Checks(Struct):
    last: dict[Kind, CheckRun] = field(default_factory=dict)
    cycle: Cycle = field(default_factory=Cycle)

    def record(self, found: dict[Kind, str], passed: bool | None, names_tests: bool, edits: int) -> None:
        for kind, command in found.items():
            blamed = len(found) == 1 or (kind == "tests" and names_tests)
            outcome = passed if passed or blamed else None
            self.last[kind] = CheckRun(clip(command, _MAX_COMMAND_CHARS), outcome, edits)
            if kind == "tests" and outcome is not None:
                self.cycle.on_tests(outcome)


def checks_in(command: str) -> dict[Kind, str]:
    """The checks that a command line runs, each with its own part of the line."""
    found: dict[Kind, str] = {}
    for run in read_command(command).runs:
        if kind := _kind(run.action):
            parts = (part for part in _SEPARATOR.split(command) if all(word in part for word in run.action.split()))
            own = next((part for part in parts if not part.lstrip().startswith(("cd ", "echo "))), command)
            found[kind] = own.replace("2>&1", "").strip()
    return found


def verdict(command: str, result: ToolResult) -> bool | None:
    """For checks in which no failure was found: True, or None where a pipe hid the status and the text is doubtful."""
    if result.outcome != "ok":
        return None
    return None if read_command(command).masked and _TROUBLE.search(result.text[-_TAIL_CHARS:].lower()) else True


@lru_cache(_CACHED_ACTIONS)
def _kind(action: str) -> Kind | None:
    """The kind of check that an action such as "npm test:unit" is."""
    program, _, goal = action.partition(" ")
    if action == "cargo check":
        return "typecheck"
    if program in ("git", "gh", "docker", "podman"):
        return None
    for word in (goal, program):
        if kind := _GOALS.get(word) or _PROGRAMS.get(word) or _GOALS.get(_WORD_END.split(word)[0]):
            return kind
    return None
