"""Our marked, checksummed block within a file that others may write too. No I/O."""

import re
from codecs import BOM_UTF8
from typing import NamedTuple
from zlib import crc32

_BEGIN = re.compile(rb"<!-- ctxwatchd:begin ?([0-9a-f]{0,8}) -->\r?\n")
_END = re.compile(rb"<!-- ctxwatchd:end -->(?:\r?\n)?")
# These tools check files that git ignores, and leave no sign in a project that says they will.
_BEFORE = b"<!-- prettier-ignore-start -->\n"
_PLAIN_TITLE = re.compile("#(?: [A-Za-z0-9:-]+| —)+\\n\\n".encode())  # it offends none, and stays first
_AFTER = b"\n<!-- markdownlint-disable-file -->\n<!-- prettier-ignore-end -->\n"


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
        start = title.end() if (title := _PLAIN_TITLE.match(body)) else 0
        body = b"\n" * bool(start) + body[:start] + _BEFORE + body[start:] + _AFTER
        block = b"<!-- ctxwatchd:begin %s -->\n%s<!-- ctxwatchd:end -->\n" % (_checksum(body), body)
    markers = content.count(b"<!-- ctxwatchd:")
    if not markers:
        return Spliced(content + (b"\n" if block and content and not content.endswith(b"\n") else b"") + block)
    begin, end = _BEGIN.search(content), _END.search(content)
    if markers != 2 or not begin or not end or end.start() < begin.end():
        raise DamagedMarkersError
    old = content[begin.end() : end.start()]
    edited = None if _checksum(old) == begin[1] else _bare(old)
    return Spliced(content[: begin.start()] + block + content[end.end() :], edited)


def text_in(content: bytes) -> str | None:
    """What our block holds, if there is one."""
    begin, end = _BEGIN.search(content), _END.search(content)
    return _bare(content[begin.end() : end.start()]).decode("utf-8", "replace") if begin and end else None


def has_other_text(content: bytes) -> bool:
    """Whether anything stands outside our block. With damaged markers nobody can tell, and the answer is no."""
    try:
        return bool(splice(content, None).content.removeprefix(BOM_UTF8).strip())
    except DamagedMarkersError:
        return False


def _bare(body: bytes) -> bytes:
    return body.removeprefix(b"\n").replace(_BEFORE, b"", 1).removesuffix(_AFTER)


def _checksum(body: bytes) -> bytes:
    return b"%08x" % crc32(body.replace(b"\r\n", b"\n"))  # an editor's line endings are no edit
