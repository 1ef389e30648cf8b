"""What the agent said: the newest replies whole, older ones cut down. Sentences are ranked only for a note."""

import re
from functools import reduce

from msgspec import Struct, field

from ctxwatchd.session.ledger import cues
from ctxwatchd.text.sentences import GAP, join, length, sentences, shorten, without_code

_MAX_BYTES = 20_000
_TRIMMED_BYTES = 15_000  # trimming well below the limit keeps it rare
_OVERHEAD_BYTES = 20
_MAX_REPLY_CHARS = 5_000
_OLD_REPLY_CHARS = 1_200
_ANNOUNCEMENT_CHARS = 160
_ACTING_STEPS = 12  # an edit this soon after a reply is taken to follow from it
_MIN_CHOICE_LENGTH = 40
_ALWAYS_KEPT = 4  # the newest
_HALF_LIFE_STEPS = 60
_ENDING_CHARS = 600
_MAX_PROPOSAL_CHARS = 420
_CLEAR_CHARS = 70  # a question this long says what it is about
_MAX_CHOICES = 4
_ALSO_DESCRIBING = ("instead of", "rather than", "workaround", "decision", "go with", "going with")

_OPTION = re.compile(r"^[#*| ]{0,8}+(?:[^\W\d]{1,12}+ )?(\d{1,2})(?:[.):]| \|)[^\n]++", re.MULTILINE)
_BLOCK = re.compile(r"\n\n(?![-*+|\s]|\d)")  # a list stays with the line that introduces it
_NUMBER = re.compile(r"(?<![\w.])\d{1,2}(?!\w|\.\d)")


class KeptReply(Struct, array_like=True):
    text: str
    step: int
    line: int
    closing: bool = True  # no call has followed it, so it is a result and not a commentary
    before_edit: bool = False
    acted_on: bool = False  # it came shortly before an edit, or after one in the same turn
    explains: bool | None = None  # whether it seems to give a cause; worked out when first needed


class Replies(Struct):
    kept: list[KeptReply] = field(default_factory=list)
    size: int = 0

    def add(self, reply: KeptReply) -> None:
        reply.text = _ends(reply.text, _MAX_REPLY_CHARS)
        self.kept.append(reply)
        self.size += length(reply.text) + _OVERHEAD_BYTES
        if len(self.kept) > _ALWAYS_KEPT and _only_announces(aged := self.kept[-1 - _ALWAYS_KEPT]):
            del self.kept[-1 - _ALWAYS_KEPT]
            self.size -= length(aged.text) + _OVERHEAD_BYTES
        if self.size > _MAX_BYTES:
            self._trim(reply.step)

    def on_edit(self, step: int) -> None:
        for reply in reversed(self.kept):
            if reply.acted_on or step - reply.step > _ACTING_STEPS:
                break
            reply.acted_on = True
            if reply.closing:
                break

    def choices(self) -> list[tuple[str, int]]:
        """Sentences that state a choice, each with its line, newest first. A diagnosis or an offer is none."""
        return [
            (part.text, reply.line)
            for reply in reversed(self.kept)
            if cues.may_hold(cues.CHOICE, reply.text)
            for line in reply.text.split("\n")
            if line[:1] not in "-|#" and cues.may_hold(cues.CHOICE, line)
            for part in sentences(line)
            if length(part.text) >= _MIN_CHOICE_LENGTH and not (part.asks or part.introduces or part.listed)
            if _chooses(part.text)
        ]

    def withdraw(self, step: int) -> None:
        self.kept = [reply for reply in self.kept if reply.step < step]
        self.size = sum(length(reply.text) + _OVERHEAD_BYTES for reply in self.kept)

    def _trim(self, now: int) -> None:
        old = self.kept[:-_ALWAYS_KEPT]
        for reply in old[: len(old) * 2 // 3]:
            reply.text = _ends(reply.text, _OLD_REPLY_CHARS)
        self.withdraw(now + 1)

        def worth(reply: KeptReply) -> float:
            if reply.explains is None:
                reply.explains = len(reply.text) > 60 and bool(
                    cues.marks(reply.text[:200]) & (cues.CAUSE | cues.CHOICE)
                )
            substance = 0.3 + reply.closing + 2 * reply.explains + 0.5 * ("`" in reply.text)
            return substance / (1 + (now - reply.step) / _HALF_LIFE_STEPS)

        for reply in sorted(old, key=worth):
            if self.size <= _TRIMMED_BYTES:
                break
            self.size -= length(reply.text) + _OVERHEAD_BYTES
            reply.text = ""
        self.kept = [reply for reply in self.kept if reply.text]


def _only_announces(reply: KeptReply) -> bool:
    """As in "Let me read the tests." The call that followed says as much."""
    text = reply.text
    brief = not reply.closing and not reply.before_edit and len(text) <= _ANNOUNCEMENT_CHARS
    return brief and ". " not in text and cues.opens_with("narration", text)


def _chooses(sentence: str) -> bool:
    found = cues.marks(sentence)
    if not found & cues.CHOICE or found & (cues.HEDGE | cues.OFFER):
        return False
    # "It reads the cache instead of the file" can as well describe a fault. A choice has someone who makes it.
    return cues.opens_with("deed", sentence) or not any(map(sentence.lower().__contains__, _ALSO_DESCRIBING))


def options_named(reply: str, answer: str) -> str:
    """The items of a reply that an answer picks by number, as in "2" or "do 1 and 3"."""
    chosen = []
    for number in _NUMBER.findall(answer)[:_MAX_CHOICES]:
        lines = [found[0] for found in _OPTION.finditer(reply) if found[1] == number]
        chosen += [part.text for line in lines[-1:] for part in sentences(line)[:2]]
    chosen = [part.removesuffix(", or").removesuffix(", and") for part in chosen]
    return shorten(reduce(join, chosen), _MAX_PROPOSAL_CHARS) if chosen else ""


def ending(reply: str) -> str:
    """As much of a reply as `proposal` can use, starting at a line or a sentence."""
    if len(reply) <= _ENDING_CHARS or len(reply := without_code(reply)) <= _ENDING_CHARS:
        return reply
    tail = reply[-_ENDING_CHARS:]
    return tail.partition("\n")[2] or tail.partition(". ")[2] or tail


def proposal(reply: str) -> str:
    """What a short answer refers to: a reply's last question with what it points at, else its last statements."""
    parts = sentences(ending(reply))
    questions = [index for index, part in enumerate(parts) if part.asks]
    start = questions[-1] if questions else len(parts) - 1
    while start > 0 and sum(len(part.text) for part in parts[start - 1 :]) < _MAX_PROPOSAL_CHARS:
        if sum(len(part.text) for part in parts[start:]) > (_CLEAR_CHARS if questions else 4 * _CLEAR_CHARS):
            break
        start -= 1
    return shorten(reduce(join, (part.text for part in parts[start:])), _MAX_PROPOSAL_CHARS) if parts else ""


def closing_question(reply: str) -> str:
    """The question with which a reply ends, if it does."""
    statements_after = 0
    if not any(mark in reply for mark in "?？؟"):
        return ""
    for part in reversed(sentences(ending(reply))[-6:]):
        if part.asks:
            return proposal(reply)
        statements_after += not part.listed
        if statements_after > 1:
            break
    return ""


def _ends(text: str, limit: int) -> str:
    """A long reply has its verdict at the start, and what is left to do at the end."""
    if len(text) <= limit or len(text := without_code(text)) <= limit:
        return text
    head, tail = text[: limit * 2 // 3], text[-(limit // 3 - 4) :]
    # List items whose introduction is cut off would seem to belong to the head.
    ending = _BLOCK.split(tail, maxsplit=1)[1:] or [tail.partition("\n")[2]]
    return (head.rpartition("\n")[0] or shorten(head, len(head) - 1)) + f"\n{GAP}\n{ending[0]}"
