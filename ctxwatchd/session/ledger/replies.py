"""What the agent said. It is kept whole while there is room, and split into sentences only when a note is written."""

import re
from functools import reduce

from msgspec import Struct, field

from ctxwatchd.session.ledger import cues
from ctxwatchd.text.sentences import Sentence, join, length, sentences, shorten, without_code
from ctxwatchd.text.terms import terms

_MAX_BYTES = 30_000
_TRIMMED_BYTES = 22_000  # trimming well below the limit keeps it rare
_OVERHEAD_BYTES = 20
_MAX_REPLY_CHARS = 5_000
_OLD_REPLY_CHARS = 1_000
_ALWAYS_KEPT = 4  # the newest
_HALF_LIFE_STEPS = 60
_ENDING_CHARS = 600
_MAX_PROPOSAL_CHARS = 420
_CLEAR_CHARS = 70  # a question this long says what it is about
_MAX_CHOICES = 4

_OPTION = re.compile(r"^[#*| ]{0,8}+(?:[^\W\d]{1,12}+ )?(\d{1,2})(?:[.):]| \|)[^\n]++", re.MULTILINE)
_NUMBER = re.compile(r"(?<![\w.])\d{1,2}(?!\w|\.\d)")


class Reply(Struct, array_like=True):
    text: str
    step: int
    line: int
    closing: bool = True  # no call has followed it, so it is a result and not a commentary
    before_edit: bool = False
    explains: bool | None = None  # whether it seems to give a cause; worked out when first needed


class Replies(Struct):
    kept: list[Reply] = field(default_factory=list)
    size: int = 0

    def add(self, text: str, step: int, line: int) -> None:
        text = _ends(text, _MAX_REPLY_CHARS)
        self.kept.append(Reply(text, step, line))
        self.size += length(text) + _OVERHEAD_BYTES
        if self.size > _MAX_BYTES:
            self._trim(step)

    def withdraw(self, step: int) -> None:
        self.kept = [reply for reply in self.kept if reply.step < step]
        self.size = sum(length(reply.text) + _OVERHEAD_BYTES for reply in self.kept)

    def _trim(self, now: int) -> None:
        old = self.kept[:-_ALWAYS_KEPT]
        for reply in old[: len(old) * 2 // 3]:
            reply.text = _ends(reply.text, _OLD_REPLY_CHARS)
        self.withdraw(now + 1)

        def worth(reply: Reply) -> float:
            if reply.explains is None:
                reply.explains = len(reply.text) > 60 and cues.CAUSE.within(reply.text[:200].lower())
            substance = 0.3 + reply.closing + 2 * reply.explains + 0.5 * ("`" in reply.text)
            return substance / (1 + (now - reply.step) / _HALF_LIFE_STEPS)

        for reply in sorted(old, key=worth):
            if self.size <= _TRIMMED_BYTES:
                break
            self.size -= length(reply.text) + _OVERHEAD_BYTES
            reply.text = ""
        self.kept = [reply for reply in self.kept if reply.text]


def substance(reply: Reply, sentence: Sentence, is_last: bool) -> float:
    """How much a sentence tells someone who comes later, whatever its age. About 1 for a plain statement."""
    text = sentence.text.lower()
    # The end of a commentary announces the next call, in any language.
    announces = is_last and not reply.closing
    if cues.NARRATION.begins(text):
        return 0.45 if reply.before_edit or cues.CAUSE.within(text) else 0.15
    if sentence.asks:
        return 0.2
    cause = cues.CAUSE.within(text)
    worth = 0.6 if announces and not (reply.before_edit or cause) else 1.0
    worth *= 1 + 0.8 * cause + 0.3 * cues.SETBACK.within(text)
    worth *= 1 + 0.15 * cues.CONSEQUENCE.within(text)
    worth *= 1 + 0.4 * cues.OUTCOME.within(text) + 0.3 * cues.LEFT_OPEN.within(text)
    return worth * (0.6 if cues.HEDGE.within(text) else 1.0)


def explains(reply: Reply, sentence: Sentence) -> bool:
    """Whether it reads as a cause or a choice. Without a cue: a finding, with names in it, that led to an edit."""
    text = sentence.text.lower()
    if sentence.asks or sentence.introduces or cues.HEDGE.within(text) or cues.NARRATION.begins(text):
        return False
    if cues.CAUSE.within(text):
        return True
    return reply.before_edit and not reply.text.endswith(sentence.text) and sum(terms(sentence.text).values()) >= 2


def options_named(reply: str, answer: str) -> str:
    """The items of a reply that an answer picks by number, as in "2" or "do 1 and 3"."""
    chosen = []
    for number in _NUMBER.findall(answer)[:_MAX_CHOICES]:
        lines = [found[0] for found in _OPTION.finditer(reply) if found[1] == number]
        chosen += [part.text for line in lines[-1:] for part in sentences(line)[:2]]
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
    head, tail = text[: limit * 2 // 3], text[-(limit // 3 - 2) :]
    return (head.rpartition("\n")[0] or shorten(head, len(head) - 1)) + "\n\n" + tail.partition("\n")[2]
