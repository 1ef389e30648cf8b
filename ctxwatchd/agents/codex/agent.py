"""Where Codex keeps its rollouts, how they refer to each other, and what its own settings do to the limit."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from ctxwatchd.agents.base import Agent, Environment, Inherited, Process, Start, own_folders, read_toml
from ctxwatchd.agents.codex.decoder import CodexDecoder, header_of
from ctxwatchd.agents.codex.records import Payload
from ctxwatchd.agents.common import processes
from ctxwatchd.agents.common.records import as_count, as_object, as_text
from ctxwatchd.agents.common.writers import Fate, follow, turn_is_open
from ctxwatchd.events import SessionInfo
from ctxwatchd.session.capacity import Trigger
from ctxwatchd.tailing.lines import PACKED, read_start, stamp_of
from ctxwatchd.tailing.walk import walk

_LIVE, _ARCHIVE = "sessions", "archived_sessions"
_ENDINGS = (".jsonl", f".jsonl{PACKED}")  # a rollout that has rested for a week may be compressed
_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
_HEADER_BYTES = (64 << 10, 2 << 20)  # the first line embeds the system prompt
_LINEAGE_BYTES = 4 << 10  # ids come before the system prompt
_MAX_BASES = 64  # each revert adds one
_SUBAGENT_DAYS = 2  # the newest date folders that are searched, besides the session's own
_USABLE_SHARE = 0.95  # of the configured window, as the client writes it


class Codex(Agent):
    name = "codex"
    title = "Codex"
    decoder = CodexDecoder
    start = Start("codex", (), "resume {id}")
    depth = 3
    folder_variables = ("CODEX_HOME",)

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        folders = own_folders(environment, "CODEX_HOME", home / ".codex", _LIVE)
        return [folder / name for folder in folders for name in (_LIVE, _ARCHIVE)]

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        return any(
            (record.get("type") in _ENVELOPES and isinstance(record.get("payload"), dict))
            or record.get("record_type") == "state"
            or record.keys() >= {"id", "timestamp", "instructions"}
            for record in records
        )

    def is_transcript(self, path: str) -> bool:
        return path.endswith(_ENDINGS)

    def describe(self, path: Path) -> SessionInfo:
        # A fork's inherited history is read first, and would otherwise give the session its parent's id.
        header = _header(path)
        return header_of(header) if header else SessionInfo()

    def inherited(self, path: Path) -> list[Inherited]:
        chain: list[Inherited] = []
        file = path
        while len(chain) < _MAX_BASES and (header := _header(file)):
            base = as_object(header.history_base)
            found = _rollout(file, as_text(base.get("thread_id")))
            if not found or found == path or any(found == link.path for link in chain):
                break
            chain.insert(0, Inherited(found, as_count(base.get("end_byte_offset"))))
            file = found
        return chain

    def subagent_transcripts(self, path: Path, session_id: str) -> list[Path]:
        home = _home_of(path)
        folders = dict.fromkeys((path.parent, *(_newest_days(home / _LIVE) if home else ())))
        return [
            Path(found)
            for folder in folders
            for found, stamp in walk(folder, 0, lambda name: name.endswith(".jsonl"))
            if found != str(path) and f'"{session_id}"'.encode() in _lineage(found, min(stamp.size, _LINEAGE_BYTES))
        ]

    def process(self, path: Path, session_id: str, last: Process) -> Process:
        if path.parent.name == _ARCHIVE or path.name.endswith(PACKED):
            return Process("exited")
        home = _home_of(path)
        return _lock_holder(home / "thread-writer-locks" / f"{session_id}.lock", path, last) if home else last

    def configured_window(self, path: Path, environment: Environment, model: str) -> int | None:
        return int(as_count(_settings(path).get("model_context_window")) * _USABLE_SHARE) or None

    def configured_trigger(self, path: Path, environment: Environment, default: Trigger) -> Trigger:
        limit = as_count(_settings(path).get("model_auto_compact_token_limit"))
        return default._replace(cap=limit) if limit else default


def _home_of(path: Path) -> Path | None:
    return next((folder.parent for folder in path.parents[:4] if folder.name in (_LIVE, _ARCHIVE)), None)


def _header(path: Path) -> Payload | None:
    for size in _HEADER_BYTES:
        try:
            line, complete, _ = read_start(path, size).partition(b"\n")
        except OSError:
            break
        if complete:
            return next((one.payload for one in CodexDecoder.shape.parse(line) if one.type == "session_meta"), None)
    return None


def _rollout(beside: Path, rollout_id: str) -> Path | None:
    """The file with this id last in its name: a thread's first file, or the one that a revert began."""
    if not rollout_id:
        return None
    home, endings = _home_of(beside), tuple(rollout_id + ending for ending in _ENDINGS)
    for folder, depth in ((beside.parent, 0), *(((home / _LIVE, 3), (home / _ARCHIVE, 0)) if home else ())):
        for found, _ in walk(folder, depth, lambda name: name.endswith(endings)):
            return Path(found)
    return None


def _newest_days(sessions: Path) -> list[Path]:
    def newest_first(folder: Path, depth: int) -> Iterator[Path]:
        if not depth:
            yield folder
            return
        try:
            names = sorted(filter(str.isdecimal, os.listdir(folder)), reverse=True)
        except OSError:
            return
        for name in names:
            yield from newest_first(folder / name, depth - 1)

    return [day for _, day in zip(range(_SUBAGENT_DAYS), newest_first(sessions, 3), strict=False)]


@lru_cache(maxsize=512)
def _lineage(path: str, size: int) -> bytes:
    """The ids at the start of a subagent's file; empty for any other file. They never change once written."""
    try:
        start = read_start(Path(path), size).partition(b'"base_instructions"')[0].partition(b"\n")[0]
    except OSError:
        return b""
    return start if b'"subagent"' in start else b""


def _settings(path: Path) -> dict[str, Any]:
    """The two settings that matter, from the default profile if it has them."""
    home = _home_of(path)
    keys = ("model_context_window", "model_auto_compact_token_limit", "profile", "profiles")
    settings = read_toml(home / "config.toml", keys) if home else {}
    return settings | as_object(as_object(settings.get("profiles")).get(as_text(settings.get("profile"))))


def _lock_holder(lock: Path, transcript: Path, last: Process) -> Process:
    def fate(pid: int) -> Fate:
        # If the process still runs, it is a server that has only unloaded the thread, which is no crash.
        dead = not processes.is_running(pid, last.started)
        return "died" if dead and turn_is_open(transcript, CodexDecoder()) else "exited"

    return follow(
        transcript, last, find=lambda: processes.lock_holders(lock), holds=lambda _: bool(stamp_of(lock)), fate=fate
    )
