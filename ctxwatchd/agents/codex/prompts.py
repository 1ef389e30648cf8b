"""Tells what a person typed from what Codex and its apps write as the user."""

import re
from html import unescape

from ctxwatchd.agents.common.records import as_object, as_text

INJECTED = (
    *("# AGENTS.md instructions", "<user_instructions>", "<environment_context>", "<turn_aborted>"),
    *("<user_shell_command>", "<skill>", "<subagent_notification>", "<hook_prompt", "<codex_internal_context"),
    *("<recommended_plugins>", "<goal_context>", "<heartbeat>", "<heartbeat ", "<codex_delegation>"),
)
USERS_GOAL = '<codex_internal_context source="user_goal"'
_GOAL_CONTEXTS = (
    *('<codex_internal_context source="goal"', USERS_GOAL, "<goal_context>"),
    "Continue working toward the active thread goal",
)
_SET_GOAL = re.compile(r'User set the goal: ("[^\n]{1,4000}")')
_REQUEST = re.compile(r"^#{1,2} My request(?: for [\w ]{1,20})?:", re.MULTILINE)
_COMMENTS = re.compile(r"^# \w{1,20} (?:comments|annotations):", re.MULTILINE)


def unwrapped(text: str) -> tuple[str, str]:
    """What was typed, and what an editor or the desktop app put before it: files, tabs or the selection."""
    heading = _REQUEST.search(text) if text.lstrip().startswith(("# ", "<", "## My request")) else None
    if not heading:
        return text.strip(), ""
    wrapper, typed = text[: heading.start()], text[heading.end() :].strip()
    # Comments on a diff or a page can be the whole request.
    if not typed and (comments := _COMMENTS.search(wrapper)):
        return wrapper[comments.start() :].strip(), wrapper[: comments.start()]
    return typed, wrapper


def objective_in(text: str) -> str:
    """The goal that a message to the model restates, if it does."""
    if not text.startswith(_GOAL_CONTEXTS):
        return ""
    if quoted := _SET_GOAL.search(text, 0, 4_200):
        return as_text(as_object(f'{{"goal": {quoted[1]}}}').get("goal"))
    for tag in ("objective", "untrusted_objective"):
        if inner := text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]:
            return unescape(inner)
    return ""
