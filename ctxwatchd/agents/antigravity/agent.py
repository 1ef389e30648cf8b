"""Where Antigravity CLI keeps its conversations, and the files that say whose they are: a transcript does not."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import psutil

from ctxwatchd.agents.antigravity.decoder import AntigravityDecoder
from ctxwatchd.agents.base import Agent, Environment, Process, Start, read_object
from ctxwatchd.agents.common import processes
from ctxwatchd.agents.common.databases import database_version, read_only
from ctxwatchd.agents.common.records import OBJECTS, as_object, as_text
from ctxwatchd.agents.common.writers import Fate, follow, last_lines, turn_is_open
from ctxwatchd.events import SessionInfo
from ctxwatchd.tailing.lines import Stamp, stamp_of

_LOGS = "/.system_generated/logs/"
_FULL, _SHORT = "transcript_full.jsonl", "transcript.jsonl"  # the same steps; the second cuts long ones
_SUMMARIES = "conversation_summaries"


class Antigravity(Agent):
    name = "antigravity"
    title = "Antigravity CLI"
    decoder = AntigravityDecoder
    start = Start("agy", ("--prompt-interactive",), "--conversation {id}")
    depth = 3
    reports_usage = False
    is_described_late = True

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        return [home / ".gemini/antigravity-cli/brain"]

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        return any("step_index" in step and step.get("type") in ("USER_INPUT", "PLANNER_RESPONSE") for step in records)

    def is_transcript(self, path: str) -> bool:
        return path.endswith((_LOGS + _FULL, _LOGS + _SHORT))

    def scan(self, root: Path) -> Iterator[tuple[str, Stamp]]:
        with suppress(OSError), os.scandir(root) as listing:
            for entry in list(listing):
                if entry.is_dir(follow_symlinks=False) and (found := _transcript_in(entry.path)):
                    yield found

    def transcripts_changed_by(self, root: Path, path: str) -> list[str]:
        found = self.is_transcript(path) and _transcript_in(path.rpartition(_LOGS)[0])
        return [found[0]] if found else []

    def stamp(self, path: Path) -> Stamp | None:
        """The short transcript counts as gone once the full one is there."""
        return None if path.name == _SHORT and stamp_of(path.with_name(_FULL)) else stamp_of(path)

    def describe(self, path: Path) -> SessionInfo:
        if not (place := self._place(path)):
            return SessionInfo()
        home, own = place
        row = next(iter(_summaries(home, "conversation_id", own)), {})
        return SessionInfo(
            id=own,
            cwd=_workspace(row) or _remembered_folder(home, own) or _clients_folder(home, own) or None,
            title=as_text(row.get("title")) or None,
            is_subagent=bool(row.get("parent_conversation_id")),
        )

    def subagent_transcripts(self, path: Path, session_id: str) -> list[Path]:
        if not (place := self._place(path)):
            return []
        ids = (as_text(row.get("conversation_id")) for row in _summaries(place[0], "parent_conversation_id", place[1]))
        folders = (f"{path.parents[3]}/{one}" for one in ids if one.replace("-", "").isalnum())
        return [Path(found[0]) for found in map(_transcript_in, folders) if found]

    def process(self, path: Path, session_id: str, last: Process) -> Process:
        def fate(pid: int) -> Fate:
            # Esc writes nothing, so a kill and "Esc, then quit" look the same: neither is called a crash.
            return "unknown" if turn_is_open(path, AntigravityDecoder()) else "exited"

        if not (place := self._place(path)):
            return last
        return follow(path, last, find=lambda: _clients(*place), holds=lambda _: True, fate=fate)

    def _place(self, path: Path) -> tuple[Path, str] | None:
        """The client's folder, and the conversation's id."""
        is_at_home = self.is_transcript(str(path)) and len(path.parents) > 4
        return (path.parents[4], path.parents[2].name) if is_at_home else None


def _transcript_in(folder: str) -> tuple[str, Stamp] | None:
    paths = (folder + _LOGS + name for name in (_FULL, _SHORT))
    return next(((path, stamp) for path in paths if (stamp := stamp_of(path))), None)


def _summaries(home: Path, column: str, value: str) -> list[dict[str, Any]]:
    database = home / f"{_SUMMARIES}.db"
    with suppress(OSError):
        return _rows(database, column, value, database_version(database))
    return []


@lru_cache(maxsize=32)
def _rows(database: Path, column: str, value: str, _version: object) -> list[dict[str, Any]]:
    with read_only(database, Antigravity.title, _SUMMARIES.__eq__) as connection:
        found = connection.execute(f"SELECT * FROM {_SUMMARIES} WHERE {column} = ?", (value,))  # columns vary
        return [{name: cell for (name, *_), cell in zip(found.description, row, strict=True)} for row in found]


def _workspace(row: dict[str, Any]) -> str:
    listed = as_object(f'{{"all":{as_text(row.get("workspace_uris"))}}}').get("all")
    first = as_text(listed[0] if isinstance(listed, list) and listed else row.get("workspace_uris"))
    return unquote(first.removeprefix("file://")) if first.startswith("file:///") else ""


def _remembered_folder(home: Path, own: str) -> str:
    """Older versions have no summaries. Their history lacks first prompts, and the cache all but a folder's last."""
    latest = read_object(home / "cache/last_conversations.json")
    if folder := next((folder for folder, last in latest.items() if last == own), ""):
        return folder
    lines = (line for line in last_lines(home / "history.jsonl") if own.encode("utf-8", "replace") in line)
    entries = (entry for line in lines for entry in OBJECTS.parse(line) if entry.get("conversationId") == own)
    return next((as_text(entry.get("workspace")) for entry in entries), "")


def _clients(home: Path, own: str) -> Iterator[int]:
    return processes.lock_holders(home / "presence" / f"{own}.lock")


def _clients_folder(home: Path, own: str) -> str:
    with suppress(psutil.Error, OSError):
        return next((psutil.Process(pid).cwd() for pid in _clients(home, own)), "")
    return ""
