"""Copilot CLI's hooks and skills."""

from __future__ import annotations

import json

from ctxwatchd.agents.hooks import TIMEOUT_SECONDS, HookCall, HookFormat

TYPE_CHECKING = False  # every hook call imports this module, and these imports are slow
if TYPE_CHECKING:
    from typing import ClassVar


class CopilotHooks(HookFormat):
    name, title = "copilot", "Copilot CLI"
    events = ("sessionStart", "postToolUse", "postToolUseFailure")
    tool_events = events[1:]
    folder_name, folder_variable = ".copilot", "COPILOT_HOME"
    file_name = "hooks/ctxwatchd.json"
    blank: ClassVar = {"version": 1}
    starts_after_compaction = False
    grouped = False
    command_key = "bash"
    limits: ClassVar = {"timeoutSec": TIMEOUT_SECONDS}
    session_word = "$COPILOT_AGENT_SESSION_ID"

    def event_of(self, payload: dict[str, object]) -> str:
        """Copilot does not name the event."""
        if named := super().event_of(payload):
            return named
        if "toolResult" in payload:
            return "postToolUse"
        if "toolName" in payload:
            return "postToolUseFailure" if "error" in payload else "preToolUse"
        return "sessionStart" if "source" in payload else ""

    def answer(self, call: HookCall, text: str, shown: str = "") -> str:
        return json.dumps({"additionalContext": text})


HOOKS = CopilotHooks()
