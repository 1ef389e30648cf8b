"""Our JSON files, by version. Reading changes nothing; writing never destroys what it could not read.

An older file is migrated, and its original kept. A newer one is read as far as it is understood, and never written.
Of a damaged one the entries that decode are used, and the whole is kept under a name of its own.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, TypeAlias, TypeVar
from zlib import crc32

import msgspec

from ctxwatchd.errors import UserError
from ctxwatchd.storage.files import write_private
from ctxwatchd.storage.salvage import salvage, scavenge

ValueT = TypeVar("ValueT", bound=msgspec.Struct)
Condition: TypeAlias = Literal["missing", "whole", "older", "newer", "damaged"]

NEWER = "is from a newer ctxwatchd and is left untouched; upgrade to change it"

_SET_ASIDE = ".damaged"


class NewerFormatError(UserError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} {NEWER}")
        self.path = path


@dataclass(frozen=True)
class Stored(Generic[ValueT]):
    value: ValueT | None
    condition: Condition
    original: bytes = b""  # of a file that is not whole
    version: int = 0  # of an older one


@dataclass(frozen=True)
class Format(Generic[ValueT]):
    """`kind` has a `version` field, and should forbid unknown ones: a misspelt key would otherwise be dropped unseen.

    Migration n takes the plain JSON of version n + 1 to the next, in place.
    """

    kind: type[ValueT]
    migrations: tuple[Callable[[dict[str, Any]], None], ...] = ()
    indented: bool = True  # for people to read
    cache: bool = False  # it can be made again, so one that is not whole is simply replaced

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def read(self, path: Path) -> Stored[ValueT]:
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            return Stored(None, "missing")
        with suppress(ValueError, RecursionError):
            value = msgspec.json.decode(data, type=self.kind)
            if getattr(value, "version", None) == self.version and b'"version"' in data:
                return Stored(value, "whole")
        return Stored(None, "missing") if self.cache else self._interpreted(data)

    def write(self, path: Path, value: ValueT, over: Stored[ValueT] | None = None, *, durable: bool = True) -> None:
        """`over` is what `read` gave under the same lock; without it the file is read now."""
        data = msgspec.json.encode(value)
        if self.cache:
            write_private(path, data + b"\n")
            return
        over = over or self.read(path)
        if over.condition == "newer":
            raise NewerFormatError(path)
        if over.condition == "damaged" and over.original.strip():
            write_private(Path(f"{path}{_SET_ASIDE}-{crc32(over.original):08x}"), over.original, durable=True)
        if over.condition == "older" and not (kept := Path(f"{path}.v{over.version}")).exists():
            write_private(kept, over.original, durable=True)
        write_private(path, (msgspec.json.format(data, indent=1) if self.indented else data) + b"\n", durable=durable)

    def _interpreted(self, data: bytes) -> Stored[ValueT]:
        try:
            plain, whole = json.loads(data), True  # which takes a BOM or UTF-16 too, as an editor may have left it
        except (ValueError, RecursionError):
            plain, whole = scavenge(data, self.kind), False
        if not isinstance(plain, dict):
            return Stored(None, "damaged", data)
        version = plain.get("version")
        if type(version) is not int or version < 1:
            version, whole = self.version, False
        try:
            for migrate in self.migrations[version - 1 :]:
                migrate(plain)
        except (LookupError, TypeError, AttributeError):
            whole = False
        value, intact = salvage(plain | {"version": self.version}, self.kind)
        if version > self.version:
            return Stored(value, "newer", data)
        if not (whole and intact):
            return Stored(value, "damaged", data)
        return Stored(value, "older", data, version) if version < self.version else Stored(value, "whole")


def set_aside_in(folder: Path) -> Iterator[Path]:
    """The damaged files that were kept when they were replaced."""
    return iter(sorted(folder.glob(f"[!.]*{_SET_ASIDE}*")))
