"""Kimi Code's hooks and skills."""

from __future__ import annotations

import json

from ctxwatchd.agents.hooks import HookCall, HookFormat


class KimiHooks(HookFormat):
    name, title = "kimi", "Kimi Code"
    events = ("SessionStart", "UserPromptSubmit")  # it drops the answer to every event but the second
    hears_start = False
    starts_after_compaction = False
    folder_name, folder_variable = ".kimi-code", "KIMI_CODE_HOME"
    file_name = "config.toml"
    session_word = "${KIMI_SESSION_ID}"
    skill_prefix = "/skill:"

    def answer(self, call: HookCall, text: str, shown: str = "") -> str:
        return json.dumps({"message": text})  # which the user is shown too


HOOKS = KimiHooks()
