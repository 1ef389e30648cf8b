"""Claude Code's hooks and skills."""

from __future__ import annotations

import json
import os

from ctxwatchd.agents.hooks import HookCall, HookFormat

TYPE_CHECKING = False  # every hook call imports this module, and these imports are slow
if TYPE_CHECKING:
    from pathlib import Path

_MAX_CLIENTS = 1_024
_MAX_CLIENT_BYTES = 64 << 10


class ClaudeCodeHooks(HookFormat):
    name, title = "claude-code", "Claude Code"
    events = ("SessionStart", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "PreCompact")
    later_events = ("PreCompact",)
    tells_window = True
    error_mark = rb'"isApiErrorMessage": ?true'
    folder_name, folder_variable = ".claude", "CLAUDE_CONFIG_DIR"
    status_line_key = "statusLine"
    session_word = "${CLAUDE_SESSION_ID}"  # filled in by the client, so the command needs no expansion
    skills_allow_commands = True

    def answer(self, call: HookCall, text: str, shown: str = "") -> str:
        """What is printed before a compaction goes into the summariser's prompt as it is."""
        return text if call.is_before_compaction else super().answer(call, text, shown)

    def clients(self, transcript: str) -> list[tuple[object, object]]:
        folder, found = os.path.normpath(f"{transcript}/../../../sessions"), []
        for name in os.listdir(folder)[:_MAX_CLIENTS] if os.path.isdir(folder) else ():
            if name.endswith(".json") and os.path.isfile(path := f"{folder}/{name}"):
                try:
                    with open(path, "rb") as file:
                        client = json.loads(file.read(_MAX_CLIENT_BYTES))
                    found.append((client["sessionId"], client["pid"]))
                except (OSError, ValueError, LookupError, TypeError):
                    continue
        return found

    def rivals(self, home: Path, folder: Path, skill: str) -> list[Path]:
        return [folder / f"commands/{skill}.md"]


HOOKS = ClaudeCodeHooks()
