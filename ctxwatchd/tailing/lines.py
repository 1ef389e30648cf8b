"""Reads the complete lines that a file has gained since a cursor. Holds no file open, and waits for none."""

import codecs
import errno
import os
import stat
from pathlib import Path
from typing import NamedTuple, TypeAlias
from zlib import crc32

from msgspec import Struct

from ctxwatchd.tailing.packed import MAX_UNPACKED_BYTES, Unpacker, unpacker_at

ROUND_BYTES = 1 << 20  # per file and round, so that one backlog cannot starve the live sessions
MAX_LINE_BYTES = 16 << 20  # 2 MB lines are ordinary
OVERSIZED_HEAD_BYTES = 4 << 10  # enough to tell what kind of record was too long
HUGE_FILE_BYTES = 1 << 30  # of a larger file only the first round and the end are read
HUGE_FILE_TAIL_BYTES = 256 << 20
PACKED = ".zst"
MAX_PACKED_LINES = 1_000_000
_HEAD_CHECK_BYTES = 1024
_TAIL_CHECK_BYTES = 256

Version: TypeAlias = tuple[int, int, int] | None


class Stamp(NamedTuple):
    """Differs whenever a transcript may have changed."""

    modified_ns: int
    size: int
    inode: int = 0

    @property
    def modified(self) -> float:
        return self.modified_ns / 1e9


class Oversized(bytes):
    """The first bytes of a line that was too long to read."""


class Cursor(Struct, frozen=True):
    offset: int = 0  # just after the last newline consumed
    line: int = 0  # lines consumed
    inode: int = 0
    check: int = 0  # of the file's head and of the bytes before `offset`
    fragment: int = 0  # bytes after `offset` that are known to hold no newline
    fragment_check: int = 0
    partial: bool = False  # the middle of a huge file was passed over
    position: str = ""  # for transcripts that are not files of lines


class Batch(NamedTuple):
    lines: list[bytes]  # without their newlines; the last one is line `cursor.line`
    cursor: Cursor
    more: bool = False  # another round would yield more
    rewritten: bool = False  # what was read before is void: start again with a new cursor


def stamp_of(path: str | Path) -> Stamp | None:
    """None for anything but a regular file of the user's own."""
    try:
        found = os.lstat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(found.st_mode) or found.st_uid != os.geteuid():
        return None
    return Stamp(found.st_mtime_ns, found.st_size, found.st_ino)


def version_of(path: str | Path) -> Version:
    """Differs after any change to a file or folder, even one that keeps its time. Follows links."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_ctime_ns, found.st_size, found.st_ino


def open_regular(path: Path) -> int:
    """A descriptor for reading. Refuses links, and does not wait on a FIFO."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW | os.O_CLOEXEC)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "not a regular file", str(path))
    return descriptor


def read_start(path: Path, limit: int) -> bytes:
    descriptor = open_regular(path)
    try:
        if path.name.endswith(PACKED):
            return Unpacker().read(descriptor, limit).removeprefix(codecs.BOM_UTF8)
        return os.pread(descriptor, min(limit, os.fstat(descriptor).st_size), 0).removeprefix(codecs.BOM_UTF8)
    finally:
        os.close(descriptor)


def read_lines(path: Path, cursor: Cursor, *, final: bool = False, end: int | None = None) -> Batch:
    """One round of lines. With `final`, nobody will read again, so a last line without a newline counts."""
    descriptor = open_regular(path)
    try:
        found = os.fstat(descriptor)
        if path.name.endswith(PACKED):
            return _packed_round(descriptor, cursor, found, end)
        size = found.st_size if end is None else min(end, found.st_size)
        if cursor.offset and (
            size < cursor.offset or found.st_ino != cursor.inode or _check(descriptor, cursor.offset) != cursor.check
        ):
            return Batch([], Cursor(), more=True, rewritten=True)
        return _next_round(descriptor, cursor, size, found.st_ino, final)
    finally:
        os.close(descriptor)


def _next_round(descriptor: int, cursor: Cursor, size: int, inode: int, final: bool) -> Batch:
    offset, fragment = cursor.offset, cursor.fragment
    if fragment and (offset + fragment > size or _tail_check(descriptor, offset + fragment) != cursor.fragment_check):
        fragment = 0
    chunk = os.pread(descriptor, min(ROUND_BYTES, size - offset - fragment), offset + fragment)
    scanned = offset + fragment + len(chunk)
    more = bool(chunk) and scanned < size
    if final and not more and scanned > offset and not chunk.endswith(b"\n"):
        chunk += b"\n"

    lines, rest = _split(chunk)
    if lines:
        if fragment + len(lines[0]) > MAX_LINE_BYTES:
            lines[0] = Oversized(os.pread(descriptor, OVERSIZED_HEAD_BYTES, offset))
        elif fragment:
            lines[0] = os.pread(descriptor, fragment, offset) + lines[0]
        if offset == 0 and lines[0].startswith(codecs.BOM_UTF8):
            lines[0] = type(lines[0])(lines[0].removeprefix(codecs.BOM_UTF8))
        offset = scanned - rest

    partial = cursor.partial
    if cursor.offset == 0 and size > HUGE_FILE_BYTES and not partial:
        # This lands inside a line, whose remainder is then skipped as malformed.
        offset = scanned = size - HUGE_FILE_TAIL_BYTES
        partial = True
    moved = Cursor(
        offset=offset,
        line=cursor.line + len(lines),
        inode=inode,
        check=_check(descriptor, offset),
        fragment=scanned - offset,
        fragment_check=_tail_check(descriptor, scanned) if scanned > offset else 0,
        partial=partial,
    )
    return Batch(lines, moved, more)


def _packed_round(descriptor: int, cursor: Cursor, found: os.stat_result, end: int | None) -> Batch:
    """Offsets count unpacked bytes. Such a file is written once, so any change means starting again."""
    check = crc32(f"{found.st_ino} {found.st_size}".encode()) << 32 | _tail_check(descriptor, found.st_size)
    if cursor.offset and check != cursor.check:
        return Batch([], Cursor(), more=True, rewritten=True)
    if cursor.position:
        return Batch([], cursor)
    with unpacker_at(descriptor, check, cursor.offset) as unpacker:
        stop = MAX_UNPACKED_BYTES if end is None else min(end, MAX_UNPACKED_BYTES)
        chunk = unpacker.read(descriptor, min(ROUND_BYTES, stop - unpacker.offset))
        lines, rest = _split(chunk)
        if rest:
            ending, is_whole = unpacker.read_line(descriptor, MAX_LINE_BYTES - rest, stop)
            line = chunk[-rest:] + ending
            lines.append(line if is_whole else Oversized(line[:OVERSIZED_HEAD_BYTES]))
        if lines and not cursor.offset:
            lines[0] = type(lines[0])(lines[0].removeprefix(codecs.BOM_UTF8))
        room = MAX_PACKED_LINES - cursor.line
        is_cut = len(lines) > room or unpacker.offset >= MAX_UNPACKED_BYTES or unpacker.is_damaged
        unpacker.is_done = is_cut or not chunk
    lines, position = lines[:room], "done" * unpacker.is_done
    moved = Cursor(unpacker.offset, cursor.line + len(lines), found.st_ino, check, partial=is_cut, position=position)
    return Batch(lines, moved, more=not unpacker.is_done)


def _split(chunk: bytes) -> tuple[list[bytes], int]:
    """The whole lines, and the length of what follows them. `find` is vectorised, and `split` is not."""
    lines, start = [], 0
    while (end := chunk.find(b"\n", start)) >= 0:
        lines.append(chunk[start:end])
        start = end + 1
    return lines, len(chunk) - start


def _check(descriptor: int, offset: int) -> int:
    return crc32(os.pread(descriptor, min(offset, _HEAD_CHECK_BYTES), 0)) << 32 | _tail_check(descriptor, offset)


def _tail_check(descriptor: int, offset: int) -> int:
    length = min(offset, _TAIL_CHECK_BYTES)
    return crc32(os.pread(descriptor, length, offset - length))
