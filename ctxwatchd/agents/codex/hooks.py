"""Codex's hooks and skills."""

from __future__ import annotations

from ctxwatchd.agents.hooks import HookFormat

TYPE_CHECKING = False  # every hook call imports this module, and these imports are slow
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any


class CodexHooks(HookFormat):
    name, title = "codex", "Codex"
    events = ("SessionStart", "PostToolUse", "UserPromptSubmit")
    folder_name, folder_variable = ".codex", "CODEX_HOME"
    runs_sh = False
    file_name = "hooks.json"
    session_word = "$CODEX_THREAD_ID"
    skill_prefix = "$"
    approval = "Codex runs a new or changed hook only after you approve it: start codex and open /hooks."

    def handler(self, event: str, command: str) -> dict[str, Any]:
        # In tokens of four bytes. The default of 2,500 would cut the middle out of a note in Chinese or Russian.
        room = {"additionalContextLimit": 8_000} if event == self.events[0] else {}
        return super().handler(event, command) | room

    def hindrance(self, folder: Path, settings: dict[str, Any], start_place: tuple[str | int, ...]) -> str:
        """Codex files an approval under the hook's position. Only Codex can tell whether the approved hash matches."""
        from ctxwatchd.agents.base import read_toml
        from ctxwatchd.agents.common.records import as_object

        config = read_toml(folder / "config.toml", ("features", "hooks"))
        if as_object(config.get("features")).get("hooks") is False:
            return "features.hooks is off in config.toml"
        group, index = (key for key in start_place if isinstance(key, int))
        states = as_object(as_object(config.get("hooks")).get("state"))
        for place in (folder, folder.resolve()):
            if state := as_object(states.get(f"{place / self.file_name}:session_start:{group}:{index}")):
                return "it is switched off in /hooks" if state.get("enabled") is False else ""
        return "it is not approved yet; start codex and open /hooks"


HOOKS = CodexHooks()
