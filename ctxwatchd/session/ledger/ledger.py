"""Gathers the facts for the recovery note as events arrive."""

from typing import Literal

from msgspec import Struct, field

from ctxwatchd.events import Plan, Task, ToolResult
from ctxwatchd.session.observer import Call, Failure, Moment, Observer
from ctxwatchd.text.clean import clip, one_line

_MAX_FILES = 60
_MAX_TASKS = 60


class Audit(Struct, frozen=True):
    """How many of the facts that were open at a compaction its summary still mentions."""

    line: int
    total: int
    kept: int


class Decision(Struct, frozen=True):
    text: str
    line: int
    by: Literal["user", "agent"]


class Correction(Struct, frozen=True):
    """Something that the user had to say again."""

    text: str
    lines: tuple[int, ...]


class Ledger(Observer):
    audits: list[Audit] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    answers: list[Decision] = field(default_factory=list)
    said: dict[str, list[int]] = field(default_factory=dict)
    first_prompt: str = ""
    last_prompt: str = ""
    tasks: dict[str, Task] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)

    def headline(self) -> str:
        """The current task in one line."""
        return clip(one_line(self.first_prompt), 120)

    def open_tasks(self) -> list[Task]:
        return [task for task in self.tasks.values() if task.status in ("pending", "in_progress")]

    def finished_tasks(self) -> list[Task]:
        return [task for task in self.tasks.values() if task.status == "completed"]

    def dropped_facts(self) -> list[str]:
        """The facts that the last summary lost, a short line each."""
        return self.dropped

    def decisions(self) -> list[Decision]:
        """Best first."""
        return self.answers[::-1]

    def repeated_corrections(self) -> list[Correction]:
        return [Correction(text, tuple(lines)) for text, lines in self.said.items() if len(lines) > 1]

    def on_summary(self, text: str, at: Moment) -> None:
        facts = [*(task.text for task in self.open_tasks()), *(path.rpartition("/")[2] for path in self.files)]
        self.dropped = [fact for fact in facts if fact not in text]
        self.audits = [*self.audits[-49:], Audit(at.line, len(facts), len(facts) - len(self.dropped))]

    def on_prompt(self, text: str, at: Moment) -> None:
        if 40 < len(text) < 200 and len(self.said) < _MAX_TASKS:
            self.said[text] = [*self.said.get(text, [])[-9:], at.line]
        self.last_prompt = clip(text, 1_000)
        self.first_prompt = self.first_prompt or self.last_prompt

    def on_plan(self, plan: Plan, at: Moment) -> None:
        if plan.tasks is not None and not plan.merge:
            self.tasks = {}
        for task in (plan.tasks or ())[:_MAX_TASKS]:
            old = self.tasks.get(task.id, task)
            self.tasks[task.id] = Task(task.id, task.text or old.text, task.status or old.status)

    def on_result(self, call: Call, result: ToolResult, failure: Failure | None, at: Moment) -> None:
        if result.outcome in ("ok", "unknown"):
            self.files = list(dict.fromkeys([*self.files, *(edit.path for edit in call.edits)]))[-_MAX_FILES:]
        if result.user_text:
            self.answers = [*self.answers[-19:], Decision(clip(one_line(result.user_text), 300), at.line, "user")]
