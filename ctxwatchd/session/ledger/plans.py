"""The task list, and the plan in prose."""

import re

from msgspec import Struct, field

from ctxwatchd.events import Plan, Todo
from ctxwatchd.text.clean import clip
from ctxwatchd.text.sentences import sentences, shorten, without_code

_MAX_TASKS = 60
_MAX_FINISHED = 30
_MAX_TASK_CHARS = 200
_MAX_PLAN_CHARS = 7_000
_MAX_TITLE_CHARS = 120
_MAX_CRITERIA = 12

_HEADING = re.compile(r"^(?:#{1,4} |\*\*)([^\n]{1,120}+)$", re.MULTILINE)
_CRITERIA = ("acceptance", "success criteria", "definition of done", "done when", "verification", "验收", "受け入れ")


class Proposal(Struct):
    title: str
    text: str
    criteria: list[str]
    step: int
    line: int
    approved: bool = False


class Plans(Struct):
    tasks: dict[str, Todo] = field(default_factory=dict)
    changed: int = 0  # the step at which the list last changed
    added: dict[str, int] = field(default_factory=dict)  # by task id, the step at which it first appeared
    archive: list[str] = field(default_factory=list)  # finished tasks that have left the list
    prose: Proposal | None = None

    def open(self) -> list[Todo]:
        return [task for task in self.tasks.values() if task.status in ("pending", "in_progress")]

    def finished(self) -> list[Todo]:
        return [task for task in self.tasks.values() if task.status == "completed"]

    def all_finished(self) -> list[str]:
        return [*self.archive, *(task.text for task in self.finished())]

    def update(self, plan: Plan, step: int, line: int) -> None:
        if plan.tasks is not None:
            self._update_tasks(plan.tasks, plan.merge, step)
        if plan.text:
            text = without_code(plan.text)
            heading = _HEADING.search(text, 0, 400)
            title = shorten((heading[1] if heading else text).strip("*# \n"), _MAX_TITLE_CHARS) or "(untitled)"
            head = text if len(text) <= _MAX_PLAN_CHARS else _outline(text)
            self.prose = Proposal(title, head, _criteria(text), step, line)
        if plan.approved and self.prose:
            self.prose.approved = True

    def withdraw(self, step: int) -> None:
        self.tasks = {key: task for key, task in self.tasks.items() if self.added.get(key, 0) < step}
        if self.prose and self.prose.step >= step:
            self.prose = None

    def _update_tasks(self, tasks: tuple[Todo, ...], merge: bool, step: int) -> None:
        before, self.changed = self.tasks, step
        self.tasks = dict(before) if merge else {}
        for task in tasks:
            old = before.get(task.id) if merge else None
            if text := clip(task.text, _MAX_TASK_CHARS) or (old.text if old else ""):
                self.tasks[task.id] = Todo(task.id, text, task.status or (old.status if old else "pending"))
        if len(self.tasks) > _MAX_TASKS:
            closed = [key for key, task in self.tasks.items() if task.status in ("completed", "dropped")]
            for key in list(dict.fromkeys([*closed, *reversed(self.tasks)]))[: len(self.tasks) - _MAX_TASKS]:
                del self.tasks[key]
        since = {task.text: self.added.get(key, step) for key, task in before.items()}
        self.added = {key: since.get(task.text, step) for key, task in self.tasks.items()}
        listed = {task.text: None for task in self.tasks.values()}
        gone = [task.text for task in before.values() if task.status == "completed" and task.text not in listed]
        self.archive = [text for text in self.archive if text not in listed and text not in gone] + gone
        del self.archive[:-_MAX_FINISHED]


def _criteria(plan: str) -> list[str]:
    pieces = _HEADING.split(plan)
    for title, body in zip(pieces[1::2], pieces[2::2], strict=True):
        if any(word in title.lower() for word in _CRITERIA):
            items = [part.text.removeprefix("[ ] ") for part in sentences(body) if part.listed]
            return [shorten(item, _MAX_TASK_CHARS) for item in items[:_MAX_CRITERIA]]
    return []


def _outline(plan: str) -> str:
    """The start of a long plan, and the headings of the rest."""
    head = plan[: _MAX_PLAN_CHARS * 3 // 4].rpartition("\n")[0]
    headings = (line for line in plan[len(head) :].split("\n") if line.startswith("#"))
    return "\n".join([head, *headings])[:_MAX_PLAN_CHARS]
