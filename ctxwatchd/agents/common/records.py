"""Decodes JSON quickly, and salvages what a strict decoder refuses."""

import json
import re
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

import msgspec

RecordT = TypeVar("RecordT")

_MAX_RECORDS_PER_LINE = 8  # racing writers can join two records; a line with many more is no transcript's
_MAX_DROPPED_FIELDS = 6
_MAX_RESTARTS = 32  # places tried in a torn line, each of which can cost a pass over it
_LOCATION = re.compile(r"at `\$(.+)`$")
_STEP = re.compile(r"\.([^.\[]+)|\[(\d+)\]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ENCODED = (msgspec.Raw, bytes)
_MAX_COUNT = 10**12
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


class Shape(Generic[RecordT]):
    """A decoder for one type of record: a msgspec Struct, or `dict[str, Any]`."""

    def __init__(self, record_type: type[RecordT]) -> None:
        self._decode = msgspec.json.Decoder(record_type).decode

    def parse(self, line: bytes | msgspec.Raw) -> list[RecordT]:
        """The records on a line: usually one, and none if it is malformed."""
        try:
            return [self._decode(line)]
        except (ValueError, RecursionError):
            pass
        try:
            return [record for value in _salvage(bytes(line)) if (record := self._fit(value)) is not None]
        except RecursionError:
            return []

    def _fit(self, value: dict[str, Any]) -> RecordT | None:
        """Drops fields of an unexpected type, so that one changed field does not cost the whole record."""
        for _ in range(_MAX_DROPPED_FIELDS):
            try:
                return self._decode(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
            except ValueError as error:
                if not _drop(value, str(error)):
                    break
        return None


def _salvage(line: bytes) -> list[dict[str, Any]]:
    """Survives bad UTF-8, lone surrogates, NUL runs, joined records, and a whole record after a torn one."""
    text = line.decode("utf-8", "replace").replace("\0", "").strip().lstrip("\ufeff")
    values: list[dict[str, Any]] = []
    while text.startswith("{") and len(values) < _MAX_RECORDS_PER_LINE:
        try:
            value, end = _LENIENT.raw_decode(text)
        except ValueError:
            return values + _after_tear(text)
        values.append(value)
        text = text[end:].lstrip()
    return values


def _after_tear(text: str) -> list[dict[str, Any]]:
    """A record that starts with the same key as the torn one, and ends where the line does."""
    opening, position = text[: text.find(":") + 1], 0
    for _ in range(_MAX_RESTARTS):
        position = text.find(opening, position + 1)
        if not opening or position < 0:
            break
        try:
            value, end = _LENIENT.raw_decode(text, position)
        except ValueError:
            continue
        # After a colon or a bracket it is more likely a part of the torn record.
        if end == len(text) and text[position - 1] not in ":[":
            return [value]
    return []


def _drop(value: Any, error: str) -> bool:
    location = _LOCATION.search(error)
    steps = [key or int(index) for key, index in _STEP.findall(location[1])] if location else []
    try:
        for step in steps[:-1]:
            value = value[step]
        del value[steps[-1]]
    except (LookupError, TypeError):
        return False
    return True


OBJECTS: Shape[dict[str, Any]] = Shape(dict[str, Any])


def as_object(value: object) -> dict[str, Any]:
    """The value as a dict, decoding it first if it is JSON; empty if it is anything else."""
    if isinstance(value, str):
        value = value.encode("utf-8", "replace")
    if isinstance(value, _ENCODED):
        found = OBJECTS.parse(value) if len(value) else None
        return found[0] if found else {}
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: object) -> int:
    """A token count or the like; 0 for anything that cannot be one."""
    if type(value) is int:
        return value if 0 < value < _MAX_COUNT else 0
    return int(value) if type(value) is float and 0 < value < _MAX_COUNT else 0


def text_of(content: object) -> str:
    """Message content, which agents write as a string or as a list of parts with `text`."""
    if isinstance(content, str):
        return content
    return "\n".join(text for part in as_objects(content) if (text := as_text(part.get("text"))))


def as_milliseconds(value: object) -> int:
    """A time in milliseconds since the epoch; 0 for anything that cannot be one."""
    return int(value) if isinstance(value, int | float) and 0 < value < 1e14 else 0


def iso_of(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
