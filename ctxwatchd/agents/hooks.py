"""What an agent's `hooks` module provides: how its entries are spelt, what it sends, and how it wants the answer."""

from __future__ import annotations

import json

TYPE_CHECKING = False  # every hook call imports this module, and these imports are slow
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any, ClassVar

    from ctxwatchd.agents.base import Environment

TIMEOUT_SECONDS = 10  # agents' defaults are up to ten minutes, and a hung disk would block the agent that long
NOTE_VARIABLE = "RESUMED_BY_CTXWATCHD"  # names a file in the inbox; the prefix CTXWATCHD_ is for settings
SHORT_NAMES = {"claude": "claude-code"}
# Agents that we install nothing for, with the folder in the home that shows them to be in use.
WITHOUT_HOOKS = {
    "pi": ("Pi", ".pi"),
    "opencode": ("OpenCode", ".local/share/opencode"),
    "antigravity": ("Antigravity", ".gemini/antigravity-cli"),
    "cursor": ("Cursor", ".cursor"),
}
AGENTS_MD_LINE = (
    "When asked to carry on with earlier work, first run `ctxwatchd resume`: "
    "it prints the recovery note of this project's unfinished session."
)
_WITH_HOOKS = ("claude-code", "codex", "gemini", "qwen", "copilot", "kimi")


class HookCall:
    """One call of a hook. What the agent did not send is empty."""

    __slots__ = (
        "carries_context",
        "cwd",
        "event",
        "in_subagent",
        "is_before_compaction",
        "is_start",
        "session_id",
        "source",
        "transcript_path",
    )

    event: str  # in the agent's own spelling
    is_start: bool
    is_before_compaction: bool
    source: str  # of a start: startup, resume, clear, compact or fork
    session_id: str
    transcript_path: str  # may not exist yet; Copilot sends none, and Gemini names a stub on resume
    cwd: str
    in_subagent: bool
    carries_context: bool  # whether an answer would reach the model


class HookFormat:
    """The defaults are Claude Code's shape, which most of the others took over."""

    name: ClassVar[str]
    title: ClassVar[str]
    events: ClassVar[tuple[str, ...]]  # those whose answer reaches the model; the session's start comes first
    later_events: ClassVar[tuple[str, ...]] = ()  # those of them that an install by the first release lacks
    tool_events: ClassVar[tuple[str, ...]] = ("PostToolUse", "PostToolUseFailure")  # they come often
    tells_window: ClassVar[bool] = False  # in its tool events
    runs_sh: ClassVar[bool] = True  # or else a hook's command goes to the user's shell, which may be of any kind
    error_mark: ClassVar[bytes] = rb'"error'  # a pattern for the end of a transcript that stops on an API error
    hears_start: ClassVar[bool] = True  # or else what is said at the start waits for the next other event
    starts_after_compaction: ClassVar[bool] = True  # or else the reminder waits for the next other event
    records_answers: ClassVar[bool] = True  # in its transcript
    folder_name: ClassVar[str]  # in the home
    folder_variable: ClassVar[str]
    file_name: ClassVar[str] = "settings.json"
    blank: ClassVar[dict[str, Any]] = {}  # the file before it has any hook
    grouped: ClassVar[bool] = True  # whether an event lists groups of handlers, or handlers
    command_key: ClassVar[str] = "command"
    limits: ClassVar[dict[str, int]] = {"timeout": TIMEOUT_SECONDS}
    status_line_key: ClassVar[str] = ""
    session_word: ClassVar[str] = ""  # what a skill's command line says to name the session that runs it
    skill_prefix: ClassVar[str] = "/"
    skills_allow_commands: ClassVar[bool] = False
    approval: ClassVar[str] = ""  # what the user must do before a new or changed hook runs

    def read(self, payload: dict[str, object]) -> HookCall:
        call = HookCall()
        call.event = self.event_of(payload)
        call.is_start = call.event.lower() == self.events[0].lower()
        call.is_before_compaction = call.event == "PreCompact"
        source = _text(payload, "source") if call.is_start else ""
        call.source = "startup" if source == "new" else source
        call.session_id = _text(payload, "session_id") or _text(payload, "sessionId")
        call.transcript_path = _text(payload, "transcript_path")
        call.cwd = _text(payload, "cwd")
        call.in_subagent = bool(_text(payload, "agent_id"))
        call.carries_context = self.hears(call)
        return call

    def event_of(self, payload: dict[str, object]) -> str:
        return _text(payload, "hook_event_name")

    def hears(self, call: HookCall) -> bool:
        return call.event in self.events

    def answer(self, call: HookCall, text: str, shown: str = "") -> str:
        """What to print so that `text` reaches the model, and `shown` the user."""
        answer = {"hookSpecificOutput": {"hookEventName": call.event, "additionalContext": text}}
        return json.dumps({**answer, "systemMessage": shown} if shown else answer)

    def folder(self, home: Path, environment: Environment) -> Path:
        return self._moved(home / self.folder_name, environment)

    def is_at_home(self, folder: Path) -> bool:
        return folder.is_dir()

    def handler(self, event: str, command: str) -> dict[str, Any]:
        return {"type": "command", self.command_key: command, **self.limits}

    def status_line(self, command: str) -> dict[str, Any]:
        return {"type": "command", self.command_key: command}

    def rivals(self, home: Path, folder: Path, skill: str) -> list[Path]:
        """Where the user may have something of the same name, which our skill would hide."""
        return [home / ".agents/skills" / skill, *(folder / f"commands/{skill}.{kind}" for kind in ("md", "toml"))]

    def clients(self, transcript: str) -> list[tuple[object, object]]:
        """The session id and pid of each client that has not signed off, by a quick look from this transcript."""
        return []

    def hindrance(self, folder: Path, settings: dict[str, Any], start_place: tuple[str | int, ...]) -> str:
        """Why the agent will not run an installed hook, as far as its files tell."""
        return '"disableAllHooks" is set' if settings.get("disableAllHooks") is True else ""

    def _moved(self, usual: Path, environment: Environment) -> Path:
        from ctxwatchd.agents.base import folder_from

        return folder_from(environment, self.folder_variable, usual)


def hook_formats() -> dict[str, HookFormat]:
    return {name: _load(name) for name in _WITH_HOOKS}


def format_of(agent: str, payload: dict[str, object]) -> HookFormat:
    """An empty or unknown `agent` is taken for Claude Code, or for Copilot if the payload has its spelling."""
    if agent not in _WITH_HOOKS:
        agent = "copilot" if "sessionId" in payload and "hook_event_name" not in payload else "claude-code"
    return _load(agent)


def _text(payload: dict[str, object], key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def _load(agent: str) -> HookFormat:
    form: HookFormat = __import__(f"ctxwatchd.agents.{agent.replace('-', '_')}.hooks", fromlist=["HOOKS"]).HOOKS
    return form
