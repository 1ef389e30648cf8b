"""Cursor's records as events."""

import re
from collections.abc import Sequence
from typing import Any

from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.errors import failure_events
from ctxwatchd.agents.common.records import as_object, as_objects, as_text, text_of
from ctxwatchd.events import Change, Event, Injected, Plan, Prompt, Reply, ToolCall, ToolResult, TurnEnd, Usage

_TOOLS: tools.Tools = {
    "Shell": ("shell", "command"),
    "Await": ("poll", "task_id"),
    "AwaitShell": ("poll", "task_id shell_id"),
    "Read": ("read", "path"),
    "ReadFile": ("read", "path"),
    "Grep": ("search", "pattern"),
    "rg": ("search", "pattern"),
    "Glob": ("search", "glob_pattern"),
    "LS": ("search", "target_directory"),
    "SemanticSearch": ("search", "query"),
    "WebSearch": ("fetch", "search_term"),
    "WebFetch": ("fetch", "url"),
    "Write": ("edit", "path"),
    "StrReplace": ("edit", "path"),
    "EditNotebook": ("edit", "target_notebook"),
    "ApplyPatch": ("edit", ""),
    "TodoWrite": ("plan", ""),
    "CreatePlan": ("plan", "name"),
    "AskQuestion": ("ask", ""),
    "Task": ("delegate", "description"),
    "Subagent": ("delegate", "description"),
}

# Cursor wakes the agent with a query of its own when a background command or a subagent ends.
_WAKE_UPS = (
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions in response to",
    "The beginning of the above subagent result is already visible",
)
_ABOUT_A_RESULT = re.compile(r"follow-up action|(?:task|subagent) (?:result|completion)|notification")
_OPENING_TAG = re.compile(r"\s*<([a-z_]{1,40})[ >]")
_MAX_ELEMENTS = 20


class CursorDecoder(Decoder):
    calls: int = 0
    in_turn: bool = False

    def feed(self, record: dict[str, Any]) -> Sequence[Event] | None:
        content = as_object(record.get("message")).get("content")
        if record.get("role") == "user":
            return self._user(text_of(content))
        if record.get("role") == "assistant":
            return self._assistant(content)
        if record.get("type") == "turn_ended":
            self.in_turn = False
            if record.get("status") == "error":
                return failure_events(as_text(record.get("error")))
            return [TurnEnd(interrupted=record.get("status") == "aborted")]
        return None

    def _user(self, text: str) -> list[Event]:
        # This prompt has overwritten the line that ended the last turn.
        events: list[Event] = [TurnEnd()] if self.in_turn else []
        self.in_turn = True
        before, tagged, rest = text.partition("<user_query>")
        if not tagged:
            return [*events, Injected(text) if _is_only_markup(text) else Prompt(text)]
        typed, _, after = rest.rpartition("</user_query>") if "</user_query>" in rest else (rest, "", "")
        if typed.lstrip().startswith(_WAKE_UPS) or (
            "<system_notification>" in before and _ABOUT_A_RESULT.search(typed)
        ):
            return [*events, Injected(text)]
        events.append(Prompt(typed.strip()))
        return [*events, Injected(added)] if (added := (before + after).strip()) else events

    def _assistant(self, content: object) -> list[Event]:
        self.in_turn = True
        events: list[Event] = [Usage(None)]
        if text := text_of(content).replace("[REDACTED]", "").strip():
            events.append(Reply(text))
        for block in as_objects(content):
            if block.get("type") == "tool_use":
                self.calls += 1
                events += _call(str(self.calls), as_text(block.get("name")), block.get("input"))
        return events


def _is_only_markup(text: str) -> bool:
    """Such as a timestamp, or a list of tools, with no query after it."""
    for _ in range(_MAX_ELEMENTS):
        if not (opening := _OPENING_TAG.match(text)):
            return False
        _, closed, text = text.partition(f"</{opening[1]}>")
        if not text.strip():
            return bool(closed)
    return False


def _call(call_id: str, name: str, given: object) -> list[Event]:
    events = tools.call_events(_TOOLS, call_id, name, given)
    arguments = as_object(given)
    if name == "Delete" and (path := as_text(arguments.get("path"))):
        events = [ToolCall(call_id, name, "edit", path, changes=(Change(path, deletes=True),))]
    elif name == "CreatePlan" and "todos" in arguments:  # beside its task list
        events.append(Plan(text=as_text(arguments.get("plan"))))
    # No result is ever written. A question stays open, as the agent does wait for the answer.
    return events if tools.kind_of(_TOOLS, name) == "ask" else [*events, ToolResult(call_id, outcome="unknown")]
