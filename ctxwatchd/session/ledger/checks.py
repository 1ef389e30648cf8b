"""The last run of each kind of check, and the order of test runs and edits."""

from typing import Literal

from msgspec import Struct, field

from ctxwatchd.session.calls import is_test_file
from ctxwatchd.shell.programs import Kind
from ctxwatchd.text.clean import clip

_MAX_COMMAND_CHARS = 160


_NOT_CODE = (".md", ".txt", ".rst")


class CheckRun(Struct, array_like=True):
    command: str
    passed: bool | None  # None: no result was recorded, or several checks ran as one and one of them failed
    edits: int  # how many edits had been made by then
    step: int


class Cycle(Struct):
    """A cycle runs from a change to the next passing run. It is test-first if a test failed before code changed."""

    phase: Literal["red", "green", "refactor"] | None = None
    finished: int = 0
    test_first: int = 0
    code_changed: bool = False
    test_changed: bool = False
    began_red: bool = False

    def on_edit(self, path: str) -> None:
        if is_test_file(path):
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

    def record(self, found: dict[Kind, str], passed: bool | None, names_tests: bool, edits: int, step: int) -> None:
        for kind, command in found.items():
            blamed = len(found) == 1 or (kind == "tests" and names_tests)
            outcome = passed if passed or blamed else None
            if kind != "other":
                self.last[kind] = CheckRun(clip(command, _MAX_COMMAND_CHARS), outcome, edits, step)
            if kind == "tests" and outcome is not None:
                self.cycle.on_tests(outcome)
