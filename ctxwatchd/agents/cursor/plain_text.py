"""Turns the `.txt` of older versions into the later records. The format is known only from other tools that read it."""

import re
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec import json

from ctxwatchd.tailing.lines import Batch, Cursor, read_start

PLAIN_TEXT = "text"  # as a cursor's position
_MAX_FILE_BYTES = 32 << 20  # it is read whole
_SPEAKER = re.compile(r"^(user|assistant):\r?$", re.MULTILINE)
_MARK = re.compile(r"^\[(Tool call|Tool result|Thinking)\] ?", re.MULTILINE)
_ARGUMENT = re.compile(r"^  ([a-z_]{1,40}): ", re.MULTILINE)
_OPENING = re.compile(rb"user:\r?\n.*<user_query>", re.DOTALL)
_START_BYTES = 64 << 10


def is_plain_text(path: Path) -> bool:
    return bool(_OPENING.match(read_start(path, _START_BYTES)))


def read_plain_text(path: Path, cursor: Cursor) -> Batch:
    """Each message counts as a line. A change to one that was read means starting again."""
    pieces = _SPEAKER.split(read_start(path, _MAX_FILE_BYTES).decode("utf-8", "replace"))
    lines = [
        json.encode({"role": role, "message": {"content": text.strip() if role == "user" else _blocks(text)}})
        for role, text in zip(pieces[1::2], pieces[2::2], strict=True)
    ]
    if cursor.line and cursor.check != crc32(b"".join(lines[: cursor.line])):
        return Batch([], Cursor(), more=True, rewritten=True)
    return Batch(lines[cursor.line :], Cursor(line=len(lines), check=crc32(b"".join(lines)), position=PLAIN_TEXT))


def _blocks(text: str) -> list[dict[str, Any]]:
    said, *marked = _MARK.split(text)
    blocks: list[dict[str, Any]] = [{"type": "text", "text": said.strip()}]
    for mark, body in zip(marked[::2], marked[1::2], strict=True):
        if mark == "Tool call":
            name, *given = _ARGUMENT.split(body)
            arguments = {key: value.strip() for key, value in zip(given[::2], given[1::2], strict=True)}
            blocks.append({"type": "tool_use", "name": name.strip(), "input": arguments})
        elif mark == "Thinking":
            # Nothing marks where the thought ends; the reply is taken to start at the first blank line.
            blocks.append({"type": "text", "text": body.partition("\n\n")[2].strip()})
    return blocks
