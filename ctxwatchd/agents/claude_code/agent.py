"""Where Claude Code keeps its files, and what its own settings do to the window."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ctxwatchd.agents import models
from ctxwatchd.agents.base import (
    Agent,
    Environment,
    Process,
    Start,
    folder_from,
    own_folders,
    profiles_beside,
    read_object,
)
from ctxwatchd.agents.claude_code.decoder import LONG_WINDOW, ClaudeCodeDecoder
from ctxwatchd.agents.claude_code.process import judge
from ctxwatchd.agents.common.records import as_count, as_object, as_text
from ctxwatchd.events import SessionInfo
from ctxwatchd.session.capacity import Trigger
from ctxwatchd.tailing.lines import Stamp, read_start
from ctxwatchd.tailing.walk import walk

_RESERVE = 33_000  # tokens kept free below the auto-compact window
_OUTPUT = 20_000  # of those, what the percent override leaves out
_SHORT_WINDOW = 200_000
_SUBAGENT_DEPTH = 3  # they can nest under workflows/
_SUBAGENT_HEADER_BYTES = 2_048
_DESKTOP = "local-agent-mode-sessions"
_DESKTOP_DEPTH = 4  # organisation, account, sometimes `agent`, and the task
_MODEL_VARIABLES = ("ANTHROPIC_MODEL", *(f"ANTHROPIC_DEFAULT_{name}_MODEL" for name in ("OPUS", "SONNET", "HAIKU")))
_MODEL_ID = re.compile(r"claude-[a-z]+(?:-\d{1,2}(?!\d))+")


class ClaudeCode(Agent):
    name = "claude-code"
    title = "Claude Code"
    decoder = ClaudeCodeDecoder
    start = Start("claude", (), "--resume {id}", private_way="stdin")
    depth = 1
    folder_variables = ("CLAUDE_CONFIG_DIR",)

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        # Some 1.0 builds used ~/.config/claude.
        older = home / ".config/claude"
        folders = own_folders(environment, "CLAUDE_CONFIG_DIR", home / ".claude", "projects")
        roots = [folder / "projects" for folder in (*folders, older, *profiles_beside(older, "projects"))]
        applications = (
            home / "Library/Application Support",
            folder_from(environment, "XDG_CONFIG_HOME", home / ".config"),
        )
        return list(dict.fromkeys((*roots, *(folder / "Claude" / _DESKTOP for folder in applications))))

    def is_watched_below(self, root: Path) -> bool:
        return root.name != _DESKTOP  # it holds the tasks' own files too

    def scan(self, root: Path) -> Iterator[tuple[str, Stamp]]:
        for folder in _desktop_roots(str(root), _DESKTOP_DEPTH) if root.name == _DESKTOP else (root,):
            yield from walk(folder, self.depth, self.is_transcript)

    def transcripts_changed_by(self, root: Path, path: str) -> list[str]:
        return [] if root.name == _DESKTOP else super().transcripts_changed_by(root, path)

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
        given = _number(variables.get("CLAUDE_CODE_MAX_CONTEXT_TOKENS"))
        if given and _is_on(variables.get("DISABLE_COMPACT")):  # only then does it hold for Claude's own models
            return given
        short = _is_on(variables.get("CLAUDE_CODE_DISABLE_1M_CONTEXT"))
        chosen = map(as_text, (settings.get("model"), *map(variables.get, _MODEL_VARIABLES)))
        if not short and any(name.endswith("[1m]") and name.removesuffix("[1m]") in model for name in chosen):
            return LONG_WINDOW
        return given if given and models.is_foreign(self.name, model) else _SHORT_WINDOW if short else None

    def trigger_for_model(self, path: Path, environment: Environment, default: Trigger, model: str) -> Trigger:
        settings, variables = _settings(path, environment)
        disabled = _is_on(variables.get("DISABLE_AUTO_COMPACT")) or _is_on(variables.get("DISABLE_COMPACT"))
        if disabled or settings.get("autoCompactEnabled") is False:
            return Trigger()
        window = _number(variables.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")) or _compact_window(settings, model)
        window = window and min(max(window, 100_000), LONG_WINDOW)
        share = _share(variables.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"))
        if not (window or share):
            return default
        if not window and default.cap and not default.reserve:  # the window that the client guesses
            window = default.cap + _RESERVE
        # Either one lifts the usual cap on a long window.
        trigger = Trigger(share or 1.0, _RESERVE, None, _OUTPUT)
        return trigger._replace(cap=trigger.at(window)) if window else trigger


@lru_cache(maxsize=256)  # asked every second for every live session, and pathlib is slow
def _root_of(path: Path) -> Path | None:
    return path.parents[2] if len(path.parents) > 2 and path.parents[1].name == "projects" else None


def _settings(path: Path, environment: Environment) -> tuple[dict[str, Any], dict[str, Any]]:
    """The user's settings beside a transcript, and the variables that the client then runs with."""
    root = _root_of(path)
    settings = read_object(root / "settings.json") if root else {}
    return settings, {**environment, **as_object(settings.get("env"))}


def _compact_window(settings: dict[str, Any], model: str) -> int:
    """/autocompact sets it for one model, by its id without a date. That beats the general key, even as "auto"."""
    by_model, bare = as_object(settings.get("modelSettings")), _MODEL_ID.search(model)
    for name in (model, bare[0] if bare else model, f"{model}[1m]"):
        if (window := as_object(by_model.get(name)).get("autoCompactWindow")) is not None:
            return _number(window)
    return _number(settings.get("autoCompactWindow"))


def _desktop_roots(folder: str, depth: int) -> Iterator[str]:
    """Claude Desktop gives each task a folder `local_ID`, with a `.claude` of its own."""
    with suppress(OSError), os.scandir(folder) as listing:
        for entry in [entry for entry in listing if entry.is_dir(follow_symlinks=False)]:
            if entry.name.startswith("local_") or entry.name == ".claude":
                yield f"{entry.path.removesuffix('/.claude')}/.claude/projects"
            elif depth and entry.name != "skills-plugin":
                yield from _desktop_roots(entry.path, depth - 1)


def _share(percent: object) -> float:
    with suppress(ValueError):
        if 0 < (number := float(str(percent))) <= 100:
            return number / 100
    return 0.0


def _mentions(path: Path, session_id: str) -> bool:
    try:
        return session_id.encode() in read_start(path, _SUBAGENT_HEADER_BYTES)
    except OSError:
        return False


def _is_on(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes", "on")


def _number(value: object) -> int:
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 10 else as_count(value)
