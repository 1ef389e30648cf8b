"""Gets what can be had out of a damaged file of ours. No I/O."""

import json
import re
from contextlib import suppress
from typing import Any, TypeVar, get_args, get_origin

import msgspec

ValueT = TypeVar("ValueT")

_LOST: Any = object()
_DECODER = json.JSONDecoder(strict=False)
_MAX_OBJECTS = 5_000  # several times what a file holds


def salvage(plain: object, kind: type[ValueT]) -> tuple[ValueT | None, bool]:
    """As much as fits the type, and whether that is all. A bad field takes its default, or else costs its entry."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert(plain, kind), True
    value = _fitted(plain, kind)
    return None if value is _LOST else value, False


def scavenge(data: bytes, kind: type[msgspec.Struct]) -> dict[str, Any]:
    """From text that is no longer JSON: each field that still parses, and of a broken list each whole entry."""
    text, found = data.decode("utf-8", "replace"), {}
    for field in msgspec.structs.fields(kind):
        if not (key := re.search(rf'"{field.encode_name}"\s*:\s*', text)):
            continue
        try:
            found[field.encode_name] = _DECODER.raw_decode(text, key.end())[0]
        except (ValueError, RecursionError):
            if get_origin(field.type) is list:
                found[field.encode_name] = _objects_in(text, key.end())  # `salvage` drops those of later lists
    return found


def _objects_in(text: str, start: int) -> list[object]:
    objects = []
    for _, opening in zip(range(_MAX_OBJECTS), re.compile("{").finditer(text, start), strict=False):
        with suppress(ValueError, RecursionError):
            objects.append(_DECODER.raw_decode(text, opening.start())[0])
    return objects


def _fitted(plain: object, kind: Any) -> Any:
    with suppress(msgspec.ValidationError):
        return msgspec.convert(plain, kind)
    container, parts = get_origin(kind), get_args(kind)
    if isinstance(plain, list) and (container is list or (container is tuple and parts[-1] is ...)):
        return container(entry for item in plain if (entry := _fitted(item, parts[0])) is not _LOST)
    if isinstance(plain, dict) and container is dict:
        return {key: entry for key, item in plain.items() if (entry := _fitted(item, parts[1])) is not _LOST}
    if isinstance(plain, dict) and isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        given = (field for field in msgspec.structs.fields(kind) if field.encode_name in plain)
        fields = {field.name: _fitted(plain[field.encode_name], field.type) for field in given}
        with suppress(TypeError):  # a required field is lost
            return kind(**{name: value for name, value in fields.items() if value is not _LOST})
    return _LOST
