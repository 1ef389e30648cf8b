"""Unpacks a Zstandard file piece by piece, so that a small file cannot fill the memory."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

MAX_UNPACKED_BYTES = 256 << 20
_MAX_WINDOW_LOG = 25  # 32 MiB of memory; Codex's level of compression needs 2
_PACKED_BYTES = 64 << 10
_PIECE_BYTES = 1 << 20

# By file and offset. Without it, each round would unpack all that came before.
_paused: dict[tuple[int, int], "Unpacker"] = {}


class Unpacker:
    def __init__(self) -> None:
        if sys.version_info >= (3, 14):  # imported here, since few people have such files
            from compression import zstd
        else:
            from backports import zstd

        options = {int(zstd.DecompressionParameter.window_log_max): _MAX_WINDOW_LOG}
        self._new_frame, self._error = partial(zstd.ZstdDecompressor, options=options), zstd.ZstdError
        self._frame, self._position, self._ahead = self._new_frame(), 0, b""
        self.offset = 0  # unpacked bytes handed out
        self.is_damaged = self.is_done = False

    def read(self, descriptor: int, size: int) -> bytes:
        """Fewer than `size` bytes only at the end, or where the damage begins."""
        pieces = [self._ahead[:size]]
        self._ahead, missing = self._ahead[size:], size - len(pieces[0])
        while missing > 0 and (piece := self._next(descriptor, min(missing, _PIECE_BYTES))) is not None:
            pieces.append(piece)
            missing -= len(piece)
        data = b"".join(pieces)
        if self.is_damaged and size and not (data or self.offset):
            raise OSError(errno.EINVAL, "not a whole Zstandard file, or one that needs over 32 MiB to unpack")
        self.offset += len(data)
        return data

    def read_line(self, descriptor: int, limit: int, stop: int) -> tuple[bytes, bool]:
        """Up to the next newline or the offset `stop`, and whether all of that was kept: it is not past `limit`."""
        kept, length = [], 0
        while piece := self.read(descriptor, min(_PACKED_BYTES, stop - self.offset)):
            text, newline, rest = piece.partition(b"\n")
            self._ahead, self.offset, length = rest + self._ahead, self.offset - len(rest), length + len(text)
            if length <= limit:
                kept.append(text)
            if newline:
                break
        return b"".join(kept), length <= limit

    def _next(self, descriptor: int, size: int) -> bytes | None:
        if self.is_damaged:
            return None
        packed = b""
        if self._frame.eof or self._frame.needs_input:
            packed = self._frame.unused_data if self._frame.eof else b""
            if not packed:
                packed = os.pread(descriptor, _PACKED_BYTES, self._position)
                self._position += len(packed)
            if not packed:
                self.is_damaged = not self._frame.eof and self._position > 0
                return None
            self._frame = self._new_frame() if self._frame.eof else self._frame
        try:
            return self._frame.decompress(packed, size)
        except self._error:
            self.is_damaged = True
            return None


@contextmanager
def unpacker_at(descriptor: int, file: int, offset: int) -> Iterator[Unpacker]:
    """`file` tells one file from another. Only the last one used is kept, and none that `is_done`."""
    unpacker = _paused.pop((file, offset), None) or Unpacker()
    while unpacker.offset < offset and unpacker.read(descriptor, min(_PIECE_BYTES, offset - unpacker.offset)):
        pass
    yield unpacker
    _paused.clear()
    if not unpacker.is_done:
        _paused[file, unpacker.offset] = unpacker
