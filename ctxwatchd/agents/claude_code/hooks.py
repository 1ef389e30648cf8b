"""Claude Code's hooks and skills."""

from __future__ import annotations

from ctxwatchd.agents.hooks import HookCall, HookFormat

TYPE_CHECKING = False  # every hook call imports this module, and these imports are slow
if TYPE_CHECKING:
    from pathlib import Path


class ClaudeCodeHooks(HookFormat):
    name, title = "claude-code", "Claude Code"
    events = ("SessionStart", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "PreCompact")
    later_events = ("PreCompact",)
    folder_name, folder_variable = ".claude", "CLAUDE_CONFIG_DIR"
    status_line_key = "statusLine"
    session_word = "${CLAUDE_SESSION_ID}"  # filled in by the client, so the command needs no expansion
    skills_allow_commands = True

    def answer(self, call: HookCall, text: str, shown: str = "") -> str:
        """What is printed before a compaction goes into the summariser's prompt as it is."""
        return text if call.is_before_compaction else super().answer(call, text, shown)

    def rivals(self, home: Path, folder: Path, skill: str) -> list[Path]:
        return [folder / f"commands/{skill}.md"]


HOOKS = ClaudeCodeHooks()
