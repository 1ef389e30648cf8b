"""The last run of each kind of check, and the order of test runs and edits."""

import re
from typing import Literal, TypeAlias

from msgspec import Struct, field

from ctxwatchd.events import ToolResult
from ctxwatchd.text.clean import clip

_MAX_COMMAND_CHARS = 160
_TAIL_CHARS = 300  # where a check prints its totals

Kind: TypeAlias = Literal["lint", "format", "typecheck", "tests", "build"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SEPARATOR = re.compile(r"&&|\|\||[;|\n(]")
_QUOTED = re.compile(r"""'[^']*+'?|"[^"]*+"?""")
_WRAPPERS = _words(
    "sudo time timeout env nice npx bunx uvx uv poetry pdm hatch pipenv bundle exec run python python3 php"
)
_PROGRAMS: dict[str, Kind] = {
    **dict.fromkeys(_words("ruff eslint flake8 pylint golangci-lint rubocop shellcheck biome oxlint"), "lint"),
    **dict.fromkeys(_words("black prettier gofmt rustfmt isort clang-format"), "format"),
    **dict.fromkeys(_words("mypy pyright tsc vue-tsc basedpyright phpstan"), "typecheck"),
    **dict.fromkeys(_words("pytest unittest jest vitest mocha rspec phpunit tox nox ctest bats gotestsum"), "tests"),
}
_RUNNERS = _words(
    "npm pnpm yarn bun deno cargo go make just mise task mix dotnet mvn mvnw gradle gradlew swift rake rails zig "
    "flutter dart turbo nx playwright bazel sbt xcodebuild node manage.py artisan"
)
_GOALS: dict[str, Kind] = {
    **dict.fromkeys(("lint", "clippy", "vet", "credo", "analyze"), "lint"),
    **dict.fromkeys(("fmt", "format"), "format"),
    **dict.fromkeys(("typecheck", "type-check", "check-types", "types", "dialyzer"), "typecheck"),
    **dict.fromkeys(("test", "tests", "nextest", "e2e", "--test"), "tests"),
    **dict.fromkeys(("build", "compile"), "build"),
}
_NAMES = ("check", *_GOALS, *sorted(_PROGRAMS))
_HINTS = tuple(name for name in _NAMES if not any(other in name and other != name for other in _NAMES))
_LOOKING = ("git ", "cat ", "ls", "grep ", "rg ", "sed ", "find ", "gh ", "head ", "tail ", "echo ", "curl ", "nl ")
_TEST_FILE = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)[/_.-]|[a-z]Tests?\.")
_TROUBLE = re.compile(r"\b(?<!\b0 )(?<!no )(?:errors?|fail(?:ed|ures?)?|halting)\b(?![:=]? ?0|[\w./-])")
_NOT_CODE = (".md", ".txt", ".rst")


class Run(Struct, array_like=True):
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
    last: dict[Kind, Run] = field(default_factory=dict)
    cycle: Cycle = field(default_factory=Cycle)

    def record(self, found: dict[Kind, str], passed: bool | None, names_tests: bool, edits: int) -> None:
        for kind, command in found.items():
            blamed = len(found) == 1 or (kind == "tests" and names_tests)
            outcome = passed if passed or blamed else None
            self.last[kind] = Run(clip(command, _MAX_COMMAND_CHARS), outcome, edits)
            if kind == "tests" and outcome is not None:
                self.cycle.on_tests(outcome)


def checks_in(command: str) -> dict[Kind, str]:
    """The checks that a command line runs, each with its own part of the line."""
    if command.startswith(_LOOKING) and "&&" not in command:
        return {}
    command = command.partition("<<")[0]
    for hint in _HINTS:
        if hint in command:
            break
    else:
        return {}
    if "'" in command or '"' in command:
        command = _QUOTED.sub(lambda quoted: _SEPARATOR.sub("…", quoted[0]), command)
    found: dict[Kind, str] = {}
    for part in _SEPARATOR.split(command):
        if kind := _kind(part.split(None, 10)[:10]):
            found[kind] = part.replace("2>&1", "").strip()
    return found


def verdict(command: str, result: ToolResult) -> bool | None:
    """For checks in which no failure was found: True, or None where a pipe hid the status and the text is doubtful."""
    if result.outcome != "ok":
        return None
    masked = "|" in command or ";" in command
    return None if masked and _TROUBLE.search(result.text[-_TAIL_CHARS:].lower()) else True


def _kind(words: list[str]) -> Kind | None:
    if "--version" in words or "--help" in words:
        return None
    for index, word in enumerate(words):
        program = word.rpartition("/")[2]
        if program in _PROGRAMS:
            return "format" if "format" in words[index + 1 : index + 2] else _PROGRAMS[program]
        if program in _RUNNERS:
            return _goal(program, words[index + 1 :])
        if not (program in _WRAPPERS or word[0] in "-0123456789" or "=" in word):
            return None
    return None


def _goal(runner: str, words: list[str]) -> Kind | None:
    for word in words:
        if word in ("install", "add", "remove", "get", "i"):
            return None
        if kind := _GOALS.get(word) or _GOALS.get(word.partition(":")[0].partition("-")[0]) or _PROGRAMS.get(word):
            return kind
    return "typecheck" if runner == "cargo" and "check" in words else None
