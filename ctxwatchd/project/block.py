"""Our marked, checksummed block within a file that others may write too. No I/O."""

import re
from typing import NamedTuple
from zlib import crc32

_BEGIN = re.compile(rb"<!-- ctxwatchd:begin ?([0-9a-f]{0,8}) -->\r?\n")
_END = re.compile(rb"<!-- ctxwatchd:end -->(?:\r?\n)?")


class DamagedMarkersError(ValueError):
    pass


class Spliced(NamedTuple):
    content: bytes
    edited: bytes | None = None  # the old block, if someone had changed it


def splice(content: bytes, text: str | None) -> Spliced:
    """Replaces our block, appends one if there is none, or with None removes it."""
    block = b""
    if text is not None:
        body = text.encode("utf-8", "replace").rstrip(b"\n") + b"\n"
        block = b"<!-- ctxwatchd:begin %s -->\n%s<!-- ctxwatchd:end -->\n" % (_checksum(body), body)
    markers = content.count(b"<!-- ctxwatchd:")
    if not markers:
        return Spliced(content + (b"\n" if block and content and not content.endswith(b"\n") else b"") + block)
    begin, end = _BEGIN.search(content), _END.search(content)
    if markers != 2 or not begin or not end or end.start() < begin.end():
        raise DamagedMarkersError
    old = content[begin.end() : end.start()]
    return Spliced(content[: begin.start()] + block + content[end.end() :], None if _checksum(old) == begin[1] else old)


def _checksum(body: bytes) -> bytes:
    return b"%08x" % crc32(body.replace(b"\r\n", b"\n"))  # an editor's line endings are no edit
