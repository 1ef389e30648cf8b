"""Where Claude Code keeps its files, and what its own settings do to the window."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from ctxwatchd.agents.base import Agent, Environment, Process, Start, folder_from, read_object
from ctxwatchd.agents.claude_code.decoder import LONG_WINDOW, ClaudeCodeDecoder
from ctxwatchd.agents.claude_code.process import judge
from ctxwatchd.agents.common.records import as_count, as_object, as_text
from ctxwatchd.events import SessionInfo
from ctxwatchd.session.capacity import Trigger
from ctxwatchd.tailing.lines import read_start
from ctxwatchd.tailing.walk import walk

_RESERVE = 33_000  # tokens kept free below the auto-compact window
_SHORT_WINDOW = 200_000
_SUBAGENT_DEPTH = 3  # they can nest under workflows/
_SUBAGENT_HEADER_BYTES = 2_048


class ClaudeCode(Agent):
    name = "claude-code"
    title = "Claude Code"
    decoder = ClaudeCodeDecoder
    start = Start("claude", (), "--resume {id}", private_way="stdin")
    depth = 1
    folder_variables = ("CLAUDE_CONFIG_DIR",)

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        # Some 1.0 builds used ~/.config/claude.
        folders = (
            folder_from(environment, "CLAUDE_CONFIG_DIR", home / ".claude"),
            home / ".claude",
            home / ".config/claude",
        )
        return [folder / "projects" for folder in dict.fromkeys(folders)]

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        # Qwen Code has the same envelope around `message.parts`.
        return any(
            record.get("type") in ("user", "assistant")
            and "content" in as_object(record.get("message"))
            and ("uuid" in record or "sessionId" in record)
            for record in records
        )

    def is_transcript(self, path: str) -> bool:
        return path.endswith(".jsonl") and not path.startswith("agent-", path.rfind("/") + 1)

    def describe(self, path: Path) -> SessionInfo:
        # Records can carry the id of the session that they were copied from; the name never does.
        return SessionInfo(id=path.stem)

    def subagent_transcripts(self, path: Path, session_id: str) -> list[Path]:
        if (folder := path.with_suffix("") / "subagents").is_dir():
            return [Path(found) for found, _ in walk(folder, _SUBAGENT_DEPTH, lambda name: name.endswith(".jsonl"))]
        # Before 2.1 they lay beside all the project's sessions.
        beside = walk(path.parent, 0, lambda name: name.endswith(".jsonl") and not self.is_transcript(name))
        return [Path(found) for found, _ in beside if _mentions(Path(found), session_id)]

    def process(self, path: Path, session_id: str, last: Process) -> Process:
        root = _root_of(path)
        return judge(root / "sessions", path, session_id, last) if root and session_id else last

    def named_pane(self, path: Path, pid: int) -> str:
        root = _root_of(path)
        return as_text(read_object(root / f"sessions/{pid}.json").get("tmux")).rpartition(".")[2] if root else ""

    def configured_window(self, path: Path, environment: Environment, model: str) -> int | None:
        settings, variables = _settings(path, environment)
        if _is_on(variables.get("CLAUDE_CODE_DISABLE_1M_CONTEXT")):
            return _SHORT_WINDOW
        chosen = as_text(settings.get("model"))
        return LONG_WINDOW if chosen.endswith("[1m]") and chosen.removesuffix("[1m]") in model else None

    def configured_trigger(self, path: Path, environment: Environment, default: Trigger) -> Trigger:
        settings, variables = _settings(path, environment)
        disabled = _is_on(variables.get("DISABLE_AUTO_COMPACT")) or _is_on(variables.get("DISABLE_COMPACT"))
        if disabled or settings.get("autoCompactEnabled") is False:
            return Trigger()
        trigger = default
        if window := _number(variables.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")) or _number(
            settings.get("autoCompactWindow")
        ):
            trigger = Trigger(reserve=_RESERVE, cap=min(max(window, 100_000), LONG_WINDOW) - _RESERVE)
        if 0 < (percent := _number(variables.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"))) < 100:
            # Assumed to be a share of the auto-compact window. It can only lower the trigger.
            cap = trigger.cap and min(trigger.cap, (trigger.cap + _RESERVE) * percent // 100)
            trigger = Trigger(percent / 100, trigger.reserve, cap)
        return trigger


@lru_cache(maxsize=256)  # asked every second for every live session, and pathlib is slow
def _root_of(path: Path) -> Path | None:
    return path.parents[2] if len(path.parents) > 2 and path.parents[1].name == "projects" else None


def _settings(path: Path, environment: Environment) -> tuple[dict[str, Any], dict[str, Any]]:
    """The user's settings beside a transcript, and the variables that the client then runs with."""
    root = _root_of(path)
    settings = read_object(root / "settings.json") if root else {}
    return settings, {**environment, **as_object(settings.get("env"))}


def _mentions(path: Path, session_id: str) -> bool:
    try:
        return session_id.encode() in read_start(path, _SUBAGENT_HEADER_BYTES)
    except OSError:
        return False


def _is_on(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes", "on")


def _number(value: object) -> int:
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 10 else as_count(value)
