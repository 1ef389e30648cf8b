"""Reduces a passage to its best sentences, each scored without regard to age, and remembers the result.

A note is written again every few calls, and by then most of its passages have been seen before.
"""

import re
from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import TypeAlias

import msgspec
from msgspec import Struct

from ctxwatchd.notes.render.facts.selection import Fact
from ctxwatchd.session.ledger import cues
from ctxwatchd.text.sentences import Sentence, sentences
from ctxwatchd.text.terms import words_and_names

_MEMO_BYTES = 1_800_000  # the passages of 50 long sessions
_ENTRY_BYTES = 160  # what Python adds to each
_FULL_CHARS = 70  # a shorter sentence is less likely to say anything
_MAX_PEERS = 4
_MAX_PEER_CHARS = 480
_DANGLING = 0.6  # for a line that introduces code or a call, which is not quoted

_SPECIFIC = re.compile(r"[`\d]")
# Ticks, crosses and warning signs stay, as they say whether something worked.
_DECORATION = re.compile("[\U0001f300-\U0001faff\u2b05-\u2b07\u2b50\u26a1\u2699\u2728]\ufe0f? ?")


class Line(Struct, array_like=True, gc=False):
    text: str
    position: int
    lead: int  # the position of the sentence without which this one misleads, or -1
    worth: float
    rank: int  # 0 for the best; a lead ranks as well as any sentence that needs it
    marks: int
    paragraph: int
    starts_item: bool
    series: int  # for the items of a short numbered list, the position of the first; else -1
    continues: bool  # a further numbered item follows
    words: frozenset[str]
    names: frozenset[str]


Scorer: TypeAlias = Callable[[Sequence[Sentence], Sequence[int], str], list[float]]


class Memo:
    """Encoded, since as objects the same lines take ten times the room. The least recently used go first."""

    def __init__(self, limit: int) -> None:
        self._limit, self.size = limit, 0
        self._entries: dict[bytes, bytes] = {}
        self._decode = msgspec.msgpack.Decoder(list[Line]).decode

    def get(self, key: bytes) -> list[Line] | None:
        if (entry := self._entries.pop(key, None)) is None:
            return None
        self._entries[key] = entry
        return self._decode(entry)

    def put(self, key: bytes, lines: list[Line]) -> None:
        entry = self._entries[key] = msgspec.msgpack.encode(lines)
        self.size += len(entry) + _ENTRY_BYTES
        while self.size > self._limit:
            self.size -= len(self._entries.pop(next(iter(self._entries)))) + _ENTRY_BYTES

    def clear(self) -> None:
        self._entries, self.size = {}, 0


MEMO = Memo(_MEMO_BYTES)


def gist(text: str, score: Scorer, kind: str, keep: int, *, verbatim: bool = False) -> list[Line]:
    """The `keep` best sentences and those that they need, in order. `score` may depend on nothing but its arguments."""
    key = blake2b(f"{score.__name__} {kind} {keep} {text}".encode("utf-8", "replace"), digest_size=12).digest()
    if (lines := MEMO.get(key)) is None:
        parts = sentences(text if verbatim or text.isascii() else _DECORATION.sub("", text))
        marks = [cues.marks(part.text) for part in parts]
        MEMO.put(key, lines := _best(parts, marks, score(parts, marks, kind), keep))
    return lines


def passage(lines: Sequence[Line], weight: float, section: str, label: str, order: float) -> list[Fact]:
    """A fact for each line. `lines` must hold every lead that they name."""
    made: dict[int, Fact] = {}
    series: dict[int, list[Fact]] = {}
    for line in lines:
        fact = Fact(section, label, line.text, order, weight * line.worth, line.position, made.get(line.lead))
        fact.starts_line, fact.continues = line.starts_item, line.continues
        fact.words, fact.names = line.words, line.names
        if line.series >= 0:
            fact.peers = peers = series.setdefault(line.series, [])
            peers.append(fact)
        made[line.position] = fact
    return list(made.values())


def _best(parts: Sequence[Sentence], marks: Sequence[int], worths: list[float], keep: int) -> list[Line]:
    promise = []
    for index, part in enumerate(parts):
        # A line that only introduces a list comes in with one of its items, or not at all.
        if (part.introduces or " " not in part.text) and index + 1 < len(parts) and parts[index + 1].lead == index:
            worths[index] = 0
        elif part.introduces and part.text[-2:-1] != "`":
            worths[index] *= _DANGLING
        specific = 1.3 if _SPECIFIC.search(part.text) else 1
        promise.append(worths[index] * specific * min(1, len(part.text.encode("utf-8", "replace")) / _FULL_CHARS))
    lists = _numbered(parts)
    short = {index: items for index, items in lists.items() if _is_short([parts[item] for item in items])}
    ranks: dict[int, int] = {}
    for rank, best in enumerate(sorted(range(len(parts)), key=promise.__getitem__, reverse=True)[:keep]):
        needed = [best] if promise[best] else []
        while needed:
            if (index := needed.pop()) >= 0 and index not in ranks:
                ranks[index] = rank
                needed += parts[index].lead, *short.get(index, ())
    return [
        Line(
            (part := parts[index]).text,
            index,
            part.lead,
            worths[index],
            rank,
            marks[index],
            part.paragraph,
            part.starts_item,
            short[index][0] if index in short else -1,
            index in lists and lists[index][-1] != index,
            *words_and_names(part.text),
        )
        for index, rank in sorted(ranks.items())
    ]


def _numbered(parts: Sequence[Sentence]) -> dict[int, list[int]]:
    """For each numbered item, all the items of its list."""
    lists: dict[int, list[int]] = {}
    items: list[int] = []
    for index, part in enumerate(parts):
        if part.listed and part.text[1:3] == ") " and part.text[0].isdigit():
            items = [] if part.text[0] == "1" else items
            items.append(index)
            lists[index] = items
    return lists


def _is_short(items: Sequence[Sentence]) -> bool:
    if any(item.introduces for item in items):  # these are headings, and say nothing by themselves
        return False
    return len(items) <= _MAX_PEERS and sum(len(item.text) for item in items) <= _MAX_PEER_CHARS
