"""Gathers the facts for the recovery note as events arrive."""

from msgspec import field

from ctxwatchd.events import Plan, Task, ToolResult
from ctxwatchd.session.observer import Call, Failure, Moment, Observer
from ctxwatchd.text.clean import clip, one_line

_MAX_FILES = 60
_MAX_TASKS = 60


class Ledger(Observer):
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

    def on_prompt(self, text: str, at: Moment) -> None:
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
