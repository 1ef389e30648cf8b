"""Gemini CLI's hooks and skills."""

from __future__ import annotations

import os

from ctxwatchd.agents.hooks import TIMEOUT_SECONDS, HookCall, HookFormat

TYPE_CHECKING = False  # every hook call imports this module, and these imports are slow
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any, ClassVar

    from ctxwatchd.agents.base import Environment


class GeminiHooks(HookFormat):
    name, title = "gemini", "Gemini CLI"
    events = ("SessionStart", "AfterTool", "BeforeAgent")
    tool_events = ("AfterTool",)
    later_events = ("BeforeAgent",)
    starts_after_compaction = False
    folder_name, folder_variable = ".gemini", "GEMINI_CLI_HOME"
    limits: ClassVar = {"timeout": TIMEOUT_SECONDS * 1000}

    def hears(self, call: HookCall) -> bool:
        return super().hears(call) and call.source != "clear"  # it runs the hook after /clear, and drops the answer

    def folder(self, home: Path, environment: Environment) -> Path:
        return self._moved(home, environment) / self.folder_name

    def is_at_home(self, folder: Path) -> bool:
        """Antigravity keeps its own folders in there."""
        has_its_own = any(os.path.exists(folder / name) for name in (self.file_name, "tmp"))
        return folder.is_dir() and (has_its_own or not any(folder.glob("antigravity*")))

    def hindrance(self, folder: Path, settings: dict[str, Any], start_place: tuple[str | int, ...]) -> str:
        switches = settings.get("hooksConfig")
        return '"hooksConfig.enabled" is off' if isinstance(switches, dict) and switches.get("enabled") is False else ""


HOOKS = GeminiHooks()
