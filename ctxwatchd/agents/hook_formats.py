"""Where each agent keeps its hooks and skills, and how an entry is spelt. `hook_io` has what passes at run time."""

import tomllib
from pathlib import Path
from typing import Any, ClassVar

from ctxwatchd.agents.base import Environment, folder_from
from ctxwatchd.agents.common.records import as_object
from ctxwatchd.agents.hook_io import CONTEXT_EVENTS

TIMEOUT_SECONDS = 10  # the defaults reach ten minutes, for which a hung disk would hold the agent


class HookFormat:
    """The defaults are Claude Code's shape, which most of the others took over."""

    name: ClassVar[str]
    title: ClassVar[str]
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

    @property
    def events(self) -> tuple[str, ...]:
        """The session's start comes first."""
        return CONTEXT_EVENTS[self.name]

    def folder(self, home: Path, environment: Environment) -> Path:
        return folder_from(environment, self.folder_variable, home / self.folder_name)

    def handler(self, event: str, command: str) -> dict[str, Any]:
        return {"type": "command", self.command_key: command, **self.limits}

    def status_line(self, command: str) -> dict[str, Any]:
        return {"type": "command", self.command_key: command}

    def rivals(self, home: Path, folder: Path, skill: str) -> list[Path]:
        """Where the user may have something of the same name, which our skill would hide."""
        return [home / ".agents/skills" / skill, *(folder / f"commands/{skill}.{kind}" for kind in ("md", "toml"))]

    def hindrance(self, folder: Path, settings: dict[str, Any], start_place: tuple[str | int, ...]) -> str:
        """Why the agent will not run an installed hook, as far as its files tell."""
        return '"disableAllHooks" is set' if settings.get("disableAllHooks") is True else ""


class _ClaudeCode(HookFormat):
    name, title = "claude-code", "Claude Code"
    folder_name, folder_variable = ".claude", "CLAUDE_CONFIG_DIR"
    status_line_key = "statusLine"
    session_word = "${CLAUDE_SESSION_ID}"  # filled in by the client, so the command needs no expansion
    skills_allow_commands = True

    def rivals(self, home: Path, folder: Path, skill: str) -> list[Path]:
        return [folder / f"commands/{skill}.md"]


class _Codex(HookFormat):
    name, title = "codex", "Codex"
    folder_name, folder_variable = ".codex", "CODEX_HOME"
    file_name = "hooks.json"
    session_word = "$CODEX_THREAD_ID"
    skill_prefix = "$"
    approval = "Codex runs a new or changed hook only after you approve it: start codex and open /hooks."

    def handler(self, event: str, command: str) -> dict[str, Any]:
        # In tokens of four bytes. The default of 2,500 would cut the middle out of a note in Chinese or Russian.
        room = {"additionalContextLimit": 8_000} if event == self.events[0] else {}
        return super().handler(event, command) | room

    def hindrance(self, folder: Path, settings: dict[str, Any], start_place: tuple[str | int, ...]) -> str:
        """An approval is filed under the hook's position. Whether its hash still fits, only Codex can tell."""
        try:
            config = tomllib.loads((folder / "config.toml").read_text("utf-8"))
        except (OSError, ValueError):
            config = {}
        if as_object(config.get("features")).get("hooks") is False:
            return "features.hooks is off in config.toml"
        group, index = (step for step in start_place if isinstance(step, int))
        states = as_object(as_object(config.get("hooks")).get("state"))
        for place in (folder, folder.resolve()):
            if state := as_object(states.get(f"{place / self.file_name}:session_start:{group}:{index}")):
                return "it is switched off in /hooks" if state.get("enabled") is False else ""
        return "it is not approved yet; start codex and open /hooks"


class _Gemini(HookFormat):
    name, title = "gemini", "Gemini CLI"
    folder_name, folder_variable = ".gemini", "GEMINI_CLI_HOME"
    limits: ClassVar = {"timeout": TIMEOUT_SECONDS * 1000}

    def folder(self, home: Path, environment: Environment) -> Path:
        return folder_from(environment, self.folder_variable, home) / self.folder_name

    def hindrance(self, folder: Path, settings: dict[str, Any], start_place: tuple[str | int, ...]) -> str:
        return '"hooksConfig.enabled" is off' if as_object(settings.get("hooksConfig")).get("enabled") is False else ""


class _Qwen(HookFormat):
    name, title = "qwen", "Qwen Code"
    folder_name, folder_variable = ".qwen", "QWEN_HOME"
    # Old versions read milliseconds; new ones read seconds, but milliseconds from 1,000 up.
    limits: ClassVar = {"timeout": TIMEOUT_SECONDS * 1000}
    session_word = "$QWEN_CODE_SESSION_ID"


class _Copilot(HookFormat):
    name, title = "copilot", "Copilot CLI"
    folder_name, folder_variable = ".copilot", "COPILOT_HOME"
    file_name = "hooks/ctxwatchd.json"
    blank: ClassVar = {"version": 1}
    grouped = False
    command_key = "bash"
    limits: ClassVar = {"timeoutSec": TIMEOUT_SECONDS}
    session_word = "$COPILOT_AGENT_SESSION_ID"


HOOK_FORMATS = {form.name: form for form in (_ClaudeCode(), _Codex(), _Gemini(), _Qwen(), _Copilot())}
SHORT_NAMES = {"claude": "claude-code"}

# Agents that we install nothing for, with the folder in the home that shows them to be in use.
WITHOUT_HOOKS = {
    "pi": ("Pi", ".pi"),
    "opencode": ("OpenCode", ".local/share/opencode"),
    "cursor": ("Cursor", ".cursor"),
}
AGENTS_MD_LINE = (
    "When asked to carry on with earlier work, first run `ctxwatchd resume`: "
    "it prints the recovery note of this project's unfinished session."
)
