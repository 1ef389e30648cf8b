"""Before 0.39 a session was one JSON object, rewritten each time. This reads it as if it were the later log."""

from pathlib import Path
from zlib import crc32

from msgspec import json

from ctxwatchd.agents.common.records import as_object, as_objects, as_text
from ctxwatchd.tailing.lines import Batch, Cursor, read_start

_MAX_FILE_BYTES = 64 << 20  # it is decoded whole
_START_BYTES = 512


def is_whole_file(path: Path) -> bool:
    start = read_start(path, _START_BYTES)
    return start.startswith((b"{\n", b"{\r\n")) and b'"sessionId"' in start and b'"projectHash"' in start


def read_whole_file(path: Path, cursor: Cursor) -> Batch:
    """Line 1 is the header, and each message a further line. The one read last comes again, as it may have grown."""
    session = as_object(read_start(path, _MAX_FILE_BYTES))
    if not session:  # caught half written
        return Batch([], cursor)
    messages = as_objects(session.pop("messages", None))
    records = [{**session, "wholeFile": True}, *messages]
    ids = [as_text(record.get("id") or record.get("sessionId")) for record in records]
    if cursor.line and cursor.position != _mark(ids[: cursor.line]):
        return Batch([], Cursor(), more=True, rewritten=True)
    lines = [json.encode(record) for record in records[max(0, cursor.line - 1) :]]
    return Batch(lines, Cursor(line=len(records), position=_mark(ids)))


def _mark(ids: list[str]) -> str:
    return str(crc32(" ".join(ids).encode()))
