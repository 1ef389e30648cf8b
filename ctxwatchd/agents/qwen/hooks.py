"""Qwen Code's hooks and skills."""

from __future__ import annotations

from ctxwatchd.agents.hooks import TIMEOUT_SECONDS, HookFormat

TYPE_CHECKING = False  # every hook call imports this module, and these imports are slow
if TYPE_CHECKING:
    from typing import ClassVar


class QwenHooks(HookFormat):
    name, title = "qwen", "Qwen Code"
    # Its UserPromptSubmit fires after every tool too.
    events = ("SessionStart", "PostToolUse", "PostToolUseFailure", "PreCompact")
    later_events = ("PreCompact",)
    records_answers = False
    folder_name, folder_variable = ".qwen", "QWEN_HOME"
    # Old versions read milliseconds; new ones read seconds, but milliseconds from 1,000 up.
    limits: ClassVar = {"timeout": TIMEOUT_SECONDS * 1000}
    session_word = "$QWEN_CODE_SESSION_ID"


HOOKS = QwenHooks()
