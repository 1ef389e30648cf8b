"""Where Cursor keeps its transcripts, and how to tail a file whose last line gets overwritten."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ctxwatchd.agents.base import Agent, Environment, Start, own_folders, read_object, scan_below
from ctxwatchd.agents.common.records import as_object, as_text
from ctxwatchd.agents.cursor.decoder import CursorDecoder
from ctxwatchd.agents.cursor.plain_text import PLAIN_TEXT, is_plain_text, read_plain_text
from ctxwatchd.agents.cursor.project import project_named
from ctxwatchd.events import SessionInfo
from ctxwatchd.tailing.lines import Batch, Cursor, Stamp, open_regular, read_lines, read_start
from ctxwatchd.tailing.walk import walk

_FOLDER = "agent-transcripts"
_TAIL_BYTES = 64 << 10  # a closing line may quote an error
_START_BYTES = 256 << 10


class CursorAgent(Agent):
    name = "cursor"
    title = "Cursor"
    decoder = CursorDecoder
    start = Start("cursor-agent", (), "--resume {id}")
    depth = 3
    folder_variables = ("CURSOR_DATA_DIR",)
    reports_usage = False

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        folders = own_folders(environment, "CURSOR_DATA_DIR", home / ".cursor", "projects")
        return [folder / "projects" for folder in folders]

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        if not records:
            return path.is_file() and is_plain_text(path)
        return any(
            record.get("role") in ("user", "assistant")
            and "content" not in record
            and "content" in as_object(record.get("message"))
            for record in records
        )

    def is_transcript(self, path: str) -> bool:
        folders = path.rsplit("/", 3)[-3:-1]
        return path.endswith((".jsonl", ".txt")) and _FOLDER in folders and "subagents" not in folders

    def scan(self, root: Path) -> Iterator[tuple[str, Stamp]]:
        return scan_below(root, _FOLDER, 1, self.is_transcript)

    def read(self, path: Path, cursor: Cursor, *, final: bool) -> Batch:
        """The cursor stays before a final `turn_ended`, since the next prompt overwrites that line.

        `position` is set once that line has been returned and counted.
        """
        if cursor.position == PLAIN_TEXT or (not cursor.line and is_plain_text(path)):
            return read_plain_text(path, cursor)
        start, size, last_line = _last_line(path)
        last = as_object(last_line)
        closed = last.get("type") == "turn_ended"
        before = replace(cursor, line=cursor.line - 1, position="") if cursor.position else cursor
        # The last line often has no newline, so a whole record counts without one.
        batch = read_lines(path, before, final=final or bool(last), end=start if closed else size)
        if before.offset and batch.lines[:1] == [b""]:  # the late newline of a record that was already read
            batch = batch._replace(lines=batch.lines[1:], cursor=replace(batch.cursor, line=batch.cursor.line - 1))
        if batch.rewritten or batch.more or not closed:
            return batch
        moved = replace(batch.cursor, line=batch.cursor.line + 1, position="closed")
        return Batch([] if moved == cursor else [*batch.lines, last_line], moved)

    def describe(self, path: Path) -> SessionInfo:
        folder = next((parent for parent in path.parents[:3] if parent.name == _FOLDER), None)
        if folder is None:
            return SessionInfo()
        try:
            start = read_start(path, _START_BYTES)
        except OSError:
            start = b""
        # The command-line client leaves the path in its trust marker; the editor does not.
        trusted = as_text(read_object(folder.with_name(".workspace-trusted")).get("workspacePath"))
        cwd = trusted or project_named(folder.parent.name, start)
        return SessionInfo(cwd=cwd, is_subagent=path.parent.name == "subagents")

    def subagent_transcripts(self, path: Path, session_id: str) -> list[Path]:
        if path.parent.name != path.stem:
            return []
        return [Path(found) for found, _ in walk(path.parent / "subagents", 0, lambda name: name.endswith(".jsonl"))]


def _last_line(path: Path) -> tuple[int, int, bytes]:
    """Where it starts, the file's size, and the line; empty if it is long."""
    descriptor = open_regular(path)
    try:
        size = os.fstat(descriptor).st_size
        offset = max(0, size - _TAIL_BYTES)
        earlier, newline, line = os.pread(descriptor, size - offset, offset).rstrip().rpartition(b"\n")
    finally:
        os.close(descriptor)
    return offset + len(earlier) + len(newline), size, line if newline or not offset else b""
