"""Remembers record ids in a few bytes each, to recognise history that is written twice."""

from hashlib import blake2b

from msgspec import Struct, field

_WIDTH = 6  # bytes per id: a false match is less likely than one in a billion lookups
_CAPACITY = 16_384  # ids; several context windows' worth
_RECENT = 256
_BLANK = blake2b(digest_size=_WIDTH)  # quicker to copy than to set up


class SeenIds(Struct):
    marks: bytearray = field(default_factory=bytearray)
    count: int = 0  # of all ids ever added

    def add(self, record_id: str, *, maybe_old: bool = True) -> bool:
        """Whether the id is new. Without `maybe_old`, only the most recent ids are searched."""
        mark = _mark(record_id)
        if self.marks.rfind(mark, 0 if maybe_old else -_RECENT * _WIDTH) >= 0:
            return False
        self.marks += mark
        self.count += 1
        if len(self.marks) > _CAPACITY * _WIDTH:
            del self.marks[:_WIDTH]
        return True

    def position(self, record_id: str) -> int | None:
        """What `count` was just after the id was added; None if it is unknown or forgotten."""
        found = self.marks.rfind(_mark(record_id))
        return None if found < 0 else self.count - (len(self.marks) - found) // _WIDTH + 1


def _mark(record_id: str) -> bytes:
    hashed = _BLANK.copy()
    hashed.update(record_id.encode())
    return hashed.digest()
