"""Edits JSON as text, so that every byte outside the edit stays. Removing what was added gives the original back."""

import json
import re
from typing import Any, NamedTuple, TypeAlias

Place: TypeAlias = tuple[str | int, ...]  # keys and indexes, from the top

_SPACE = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r"\n([ \t]+)\S")
_DECODER = json.JSONDecoder()
_BOM = "\ufeff"


class _Item(NamedTuple):
    key: str | int
    start: int  # of the key, in an object
    value: int
    end: int


class JsonText:
    def __init__(self, text: str) -> None:
        """Raises `ValueError` or `RecursionError` unless the text is JSON."""
        self.text = text
        self.value = json.loads(text.removeprefix(_BOM))

    def get(self, place: Place) -> Any:
        """None if there is nothing."""
        value = self.value
        for step in place:
            if isinstance(value, dict):
                value = value.get(step)
            elif isinstance(value, list) and isinstance(step, int):
                value = value[step]
            else:
                return None
        return value

    def add(self, place: Place, value: object, key: str | None = None) -> None:
        """Appends to the array at `place`, or with `key` to the object."""
        opening = self._find(place).value
        items, closing = self._items(opening)
        newline = "\r\n" if "\r\n" in self.text else "\n"
        unit = found[1] if (found := _INDENT.search(self.text)) else "  "
        if items:
            lead = self.text[opening + 1 : items[0].start]
            spread, margin = "\n" in lead, lead.rpartition("\n")[2]
        else:
            spread = "\n" in self.text.strip() or not place
            margin = self._margin(opening) + unit
        body = json.dumps(value, indent=unit if spread else None)
        body = body if key is None else f"{json.dumps(key)}: {body}"
        body = f"\n{body}".replace("\n", newline + margin) if spread else body
        if items:
            self._splice(items[-1].end, items[-1].end, f",{body}" if spread else f", {body}")
        else:
            self._splice(opening + 1, closing, body + newline + self._margin(opening) if spread else body)

    def replace(self, place: Place, value: object) -> None:
        item = self._find(place)
        self._splice(item.value, item.end, json.dumps(value))

    def remove(self, place: Place) -> None:
        opening = self._find(place[:-1]).value
        items, closing = self._items(opening)
        index = items.index(self._find(place))
        if index:
            self._splice(items[index - 1].end, items[index].end, "")
        elif len(items) > 1:
            self._splice(items[0].start, items[1].start, "")
        else:
            self._splice(opening + 1, closing, "")

    def _splice(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]
        self.value = json.loads(self.text.removeprefix(_BOM))

    def _find(self, place: Place) -> _Item:
        start = self._skip(int(self.text.startswith(_BOM)))
        item = _Item("", start, start, len(self.text))
        for step in place:
            # Of two equal keys the last one counts, for the agents too.
            item = next(found for found in reversed(self._items(item.value)[0]) if found.key == step)
        return item

    def _items(self, opening: int) -> tuple[list[_Item], int]:
        """The members of the object or array that opens here, and where it closes."""
        items: list[_Item] = []
        position = self._skip(opening + 1)
        while self.text[position] not in "]}":
            key, value = len(items), position
            if self.text[opening] == "{":
                key, after_key = _DECODER.raw_decode(self.text, position)
                value = self._skip(self._skip(after_key) + 1)
            items.append(_Item(key, position, value, _DECODER.raw_decode(self.text, value)[1]))
            position = self._skip(items[-1].end)
            if self.text[position] == ",":
                position = self._skip(position + 1)
        return items, position

    def _skip(self, position: int) -> int:
        space = _SPACE.match(self.text, position)
        return space.end() if space else position

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]
