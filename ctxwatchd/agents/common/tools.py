"""Classifies tool calls. Agents name their tools differently, but pass edits, questions and task lists much alike."""

from collections.abc import Mapping
from typing import Any, TypeAlias, TypeVar

import msgspec

from ctxwatchd.agents.common.patches import PATCH_START, changes_in
from ctxwatchd.agents.common.records import as_object, as_objects, as_text
from ctxwatchd.events import MAX_ID_CHARS, Change, Event, Plan, Todo, TodoStatus, ToolCall, ToolKind

# Each tool's kind, and the arguments that may say what it acts on, separated by spaces.
Tools: TypeAlias = Mapping[str, tuple[ToolKind, str]]
ValueT = TypeVar("ValueT")

APPROVAL = "Approve the plan?"
_MAX_REMEMBERED = 64  # calls awaiting a result; more are never in flight at once
_OLD = "old_string oldString old_str oldText"
_NEW = "new_string newString new_str newText content contents file_text new_source"
_STATUSES: dict[str, TodoStatus] = {
    "pending": "pending",
    "open": "pending",
    "blocked": "pending",
    "in_progress": "in_progress",
    "completed": "completed",
    "done": "completed",
    "closed": "completed",
    "cancelled": "dropped",
    "deleted": "dropped",
}


def call_events(tools: Tools, call_id: str, name: str, given: object, *, subagent: bool = False) -> list[Event]:
    """The call, and the plan in it if there is one. `given` is an object, its JSON, or the text of a patch."""
    kind, keys = tools.get(name, ("other", ""))
    raw = given if isinstance(given, str) else "" if given is None else msgspec.json.encode(given).decode()
    if kind == "other" and not keys:  # nothing in its arguments is needed, and they can be large
        return [ToolCall(call_id, name, kind, "", raw, subagent=subagent)]
    arguments = {"patch": raw} if kind == "edit" and not raw.startswith("{") else as_object(given)
    target = first_of(arguments, keys)
    changes = _changes(target, arguments) if kind == "edit" else ()
    if kind == "ask":
        target = "\n".join(map(_question, as_objects(arguments.get("questions")) or [arguments])) or APPROVAL
    call = ToolCall(call_id, name, kind, target, raw, changes, subagent)
    plan = _plan(arguments) if kind in ("plan", "ask") and not subagent else None
    return [call, plan] if plan else [call]


def kind_of(tools: Tools, name: str) -> ToolKind:
    return tools[name][0] if name in tools else "other"


def first_of(arguments: dict[str, Any], keys: str) -> str:
    for key in keys.split():
        value = arguments.get(key)
        if value and isinstance(value, str):
            return value
        if type(value) is int:
            return str(value)
    return ""


def status_of(value: object) -> TodoStatus | None:
    return _STATUSES.get(as_text(value).lower().removeprefix("todo_status_"))


def exit_code_of(value: object) -> int | None:
    """From a number or its digits. Windows has ten-digit codes, and some clients write -1 for a signal."""
    if isinstance(value, str) and value.removeprefix("-").isdecimal() and len(value) < 12:
        return int(value)
    return value if type(value) is int and abs(value) < 1 << 40 else None


def remember(calls: dict[str, ValueT], call_id: str, value: ValueT) -> None:
    calls[call_id[:MAX_ID_CHARS]] = value
    if len(calls) > _MAX_REMEMBERED:
        del calls[next(iter(calls))]


def _changes(path: str, arguments: dict[str, Any]) -> tuple[Change, ...]:
    if not path:
        patches = (value for value in arguments.values() if isinstance(value, str) and PATCH_START in value)
        return changes_in(next(patches, ""))
    edits = as_objects(arguments.get("edits")) or [arguments]
    return tuple(Change(path, first_of(edit, _OLD), first_of(edit, _NEW)) for edit in edits)


def _question(question: dict[str, Any]) -> str:
    options = question.get("options") or question.get("choices")
    labels = [
        as_text(option.get("label") if isinstance(option, dict) else option)
        for option in (options if isinstance(options, list) else ())
    ]
    return first_of(question, "question prompt message") + (f" ({' / '.join(labels)})" if labels else "")


def _plan(arguments: dict[str, Any]) -> Plan | None:
    listed = arguments.get("todos", arguments.get("plan"))
    if isinstance(listed, list):
        tasks = tuple(
            Todo(first_of(task, "id") or str(number), first_of(task, "content step description"), status)
            for number, task in enumerate(as_objects(listed), 1)
            for status in [status_of(task.get("status"))]
        )
        return Plan(tasks, merge=arguments.get("merge") is True)
    return Plan(text=text) if (text := as_text(arguments.get("plan"))) else None
