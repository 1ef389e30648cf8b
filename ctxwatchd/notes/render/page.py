"""Puts items under their headings, within a number of characters."""

from collections.abc import Iterable, Sequence
from enum import IntEnum, auto

from msgspec import Struct

from ctxwatchd.notes.sections import Section
from ctxwatchd.text.markdown import inline, item
from ctxwatchd.text.terms import share_in, terms

_REPEAT = 0.8  # of a text's terms, found in one that was quoted already


class Claim(IntEnum):
    """Who gets room first."""

    FRAME = auto()
    REQUEST = auto()
    OPEN_WORK = auto()
    RULES = auto()
    DECISIONS = auto()
    STATE = auto()  # of files, commits and checks
    LATEST = auto()  # of the task's dialogue and of earlier tasks
    HISTORY = auto()


AFTER_STEPS = 1e9  # the order of an item that has no step


class Item(Struct):
    section: Section
    text: str  # Markdown, one list item with any below it
    claim: Claim
    order: float = 0
    brief: str = ""  # stands in where there is no room for `text`


class Quoted:
    """What the note has said so far, so that it says each thing once."""

    def __init__(self) -> None:
        self._said: list[dict[str, bool]] = []
        self._verbatim: set[str] = set()

    def has(self, text: str) -> bool:
        if text in self._verbatim:
            return True
        found = terms(text)
        # It is also a repeat if it holds something said and little else.
        return len(found) > 2 and any(
            share_in(found, said) >= _REPEAT or (len(found) < 2 * len(said) and share_in(said, found) == 1)
            for said in self._said
        )

    def is_new(self, text: str) -> bool:
        """Also notes that it is said now."""
        if not text or self.has(text):
            return False
        self._said.append(terms(text))
        self._verbatim.add(text)
        return True


def bullet(label: str, text: str, below: Iterable[str] = ()) -> str:
    """`label` is ours. The rest may be any safe text."""
    first = f"- {label}{inline(text)}".rstrip() if label else f"- {item(text)}"
    return "".join([first, *(f"\n  - {item(line)}" for line in below), "\n"])


def lay_out(items: Sequence[Item], sections: Sequence[Section], room: int, empty: dict[Section, str]) -> str:
    """The sections in `empty` always stand, with that text if nothing else. Items of one claim get room in turn."""
    chosen: dict[Section, list[tuple[float, str]]] = {section: [] for section in sections}
    room -= sum(len(_heading(section)) + len(text) for section, text in empty.items())
    for one in sorted((one for one in items if one.section in chosen), key=lambda one: one.claim):
        is_first = not chosen[one.section]
        extra = 0 if not is_first else -len(empty[one.section]) if one.section in empty else len(_heading(one.section))
        if text := next((text for text in (one.text, one.brief) if text and len(text) + extra <= room), ""):
            chosen[one.section].append((one.order, text))
            room -= len(text) + extra
    return "".join(
        _heading(section) + ("".join(text for _, text in sorted(texts, key=lambda pair: pair[0])) or empty[section])
        for section, texts in chosen.items()
        if texts or section in empty
    )


def _heading(section: Section) -> str:
    return f"\n## {section}\n"
