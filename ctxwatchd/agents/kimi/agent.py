"""Where Kimi Code keeps its sessions, and what its `config.toml` says of windows and compaction."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from ctxwatchd.agents.base import (
    Agent,
    Environment,
    Process,
    Start,
    folder_from,
    own_folders,
    read_toml,
    share_of,
)
from ctxwatchd.agents.common.records import OBJECTS, as_count, as_object, as_text
from ctxwatchd.agents.common.writers import last_lines
from ctxwatchd.agents.kimi.decoder import KimiDecoder
from ctxwatchd.agents.kimi.files import MAIN, facts_of, folders_in, sessions_in, subagents_of
from ctxwatchd.agents.kimi.process import Clients
from ctxwatchd.events import SessionInfo
from ctxwatchd.session.capacity import Trigger
from ctxwatchd.tailing.lines import Stamp

_OWN_RECORDS = ("turn.prompt", "profile.bind", "context.append_loop_event", "context.append_message")
_LARGEST_OUTPUT_CAP = 131_072


class Kimi(Agent):
    name = "kimi"
    title = "Kimi Code"
    decoder = KimiDecoder
    start = Start("kimi", None, "--session {id}")  # its --prompt runs without a screen, and approves everything
    depth = 4
    folder_variables = ("KIMI_CODE_HOME",)

    def __init__(self) -> None:
        self._clients = Clients()

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        folders = own_folders(environment, "KIMI_CODE_HOME", home / ".kimi-code", "sessions")
        return [folder / "sessions" for folder in folders]

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        return any(record.get("type") in _OWN_RECORDS for record in records)

    def is_transcript(self, path: str) -> bool:
        return path.endswith(MAIN)

    def scan(self, root: Path) -> Iterator[tuple[str, Stamp]]:
        for workspace in folders_in(str(root)):
            yield from sessions_in(workspace)

    def describe(self, path: Path) -> SessionInfo:
        return facts_of(path)

    def subagent_transcripts(self, path: Path, session_id: str) -> list[Path]:
        return subagents_of(path)

    def process(self, path: Path, session_id: str, last: Process) -> Process:
        return self._clients.of(path, last)

    def configured_window(self, path: Path, environment: Environment, model: str) -> int | None:
        alias, allowed_output = _request_for(path, model)
        models = {name: as_object(one) for name, one in as_object(_config(path, environment).get("models")).items()}
        same = (one for one in models.values() if one.get("model") == model)
        entry = models.get(alias or model) or next(same, {})
        entry = entry | as_object(entry.get("overrides"))
        # A request may put out the whole window, unless the model has a cap of its own.
        uncapped = allowed_output if allowed_output > _LARGEST_OUTPUT_CAP else None
        return as_count(entry.get("max_input_size")) or as_count(entry.get("max_context_size")) or uncapped

    def configured_trigger(self, path: Path, environment: Environment, default: Trigger) -> Trigger:
        loop = as_object(_config(path, environment).get("loop_control"))
        reserve = as_count(loop["reserved_context_size"]) if "reserved_context_size" in loop else default.reserve
        return default._replace(share=share_of(loop.get("compaction_trigger_ratio")) or default.share, reserve=reserve)


def _config(path: Path, environment: Environment) -> dict[str, Any]:
    """That of the folder which holds the session, or else the usual one."""
    usual = folder_from(environment, "KIMI_CODE_HOME", Path.home() / ".kimi-code")
    for folder in (*path.parents[5:6], usual) if str(path).endswith(MAIN) else (usual,):
        if os.path.exists(file := folder / "config.toml"):
            return read_toml(file, ("models", "loop_control"))
    return {}


@lru_cache(maxsize=64)
def _request_for(path: Path, model: str) -> tuple[str, int]:
    """The user's name for the model, and the most that a request to it may put out."""
    lines = (line for line in reversed(last_lines(path) if model else []) if b'"llm.request"' in line[:40])
    for request in (record for line in lines for record in OBJECTS.parse(line)):
        if request.get("kind") == "loop" and request.get("model") == model:
            return as_text(request.get("modelAlias")), as_count(request.get("maxTokens"))
    return "", 0
