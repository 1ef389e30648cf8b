"""A secret whose label is in another message: the agent asks for a password, and the user answers with the value."""

import re
from collections.abc import Iterator
from zlib import crc32

from msgspec import Struct, field

from ctxwatchd.text.clean import safe
from ctxwatchd.text.secrets import blanked, labels_of
from ctxwatchd.text.secrets.labels import Kind, Label
from ctxwatchd.text.secrets.nearby import SIGN
from ctxwatchd.text.secrets.values import SPACED, Look, Value, is_common_word, is_public, look_of, value_at

_QUESTION_CHARS = 400  # of the end of a reply
_ANSWER_CHARS = 1_000
_SHORT_ANSWER_CHARS = 200
_MARGIN_CHARS = 2_000  # more than `safe` reads past its limit
_MAX_REMEMBERED = 8
_REMEMBERED_CHARS = range(6, 200)
_MARK_BITS = 20  # enough to know a word again, and too few to tell what it was
_ARROW = " → "  # between a question tool's question and its answer

_SENTENCE = re.compile(r"(?:[^.?!\n。？！]|\.(?=\w))*[.?!。？！]?")
_REQUEST = re.compile(
    r"(?i)\b(?:what(?:'s)?|which|provide(?: me with)?|paste|send|share|give|enter|type|tell|need|have|know)"
    r"(?: use (?:for|as)| (?!(?:for|of|with|about|to)\b)[^\s,]++){0,6} [`*]{0,2}\Z"
)
_REQUEST_ABROAD = re.compile(
    r"(?i)\b(?:lautet|welches|gib|quel(?:le)?|donne\w*|cuál|dame|qual|informe|wat|jakie|podaj)\b"
    r"|\b(?:како|укажи|введи|пришли)|什么|多少|提供|输入|告诉|教えて|何|入力|알려|무엇|입력"
)
# "The password for the shop" asks for a password, and "the password policy" does not.
_NO_NOUN = re.compile(
    r"""(?i)["'`*]{0,3}(?:\s*+(?:[^\w\s-]|\Z)| (?:for|of|to|on|in|is|so|and|or|that|you|should|do|does|did|here"""
    r"""|please|would|will|can|shall|again|first|before|from|with|if)\b)"""
)
_LEAD = re.compile(
    r"(?i)\s*+(?:(?:sure|ok(?:ay)?|yes|yeah|sorry|oops|oh|no)[,.!]? )?(?:(?:it'?s|it is|use|try|here(?: it is)?):? )?"
)
_REFUSALS = (
    "skip",
    "cancel",
    "stop",
    "nope",
    "yeah",
    "sure",
    "wait",
    "retry",
    "proceed",
    "generate",
    "thanks",
    "dunno",
)
_RUN = re.compile(rf"[{SPACED}]++")


class Answers(Struct):
    """Follows one conversation. It holds the agent's last words as they were given to it, and no secret."""

    question: str = ""
    marks: list[tuple[int, int]] = field(default_factory=list)  # of each secret given: its length and a short checksum

    def hear(self, reply: str) -> None:
        self.question = reply[-_QUESTION_CHARS:] if reply and not reply.isspace() else self.question

    def to_prompt(self, text: str) -> str:
        """The user's message without any secret that answers the agent's last words."""
        return self._answer(self.question, text)

    def to_tool(self, text: str) -> str:
        """Likewise for a question tool, whose result may pair several questions with their answers."""
        lines = [line.rpartition(_ARROW) for line in text.split("\n")]
        return "\n".join(
            asked + arrow + self._answer(f"{asked or self.question}?"[-_QUESTION_CHARS - 1 :], answer)
            for asked, arrow, answer in lines
        )

    def safe(self, text: str, limit: int) -> str:
        """As `clean.safe`, and without the secrets given so far: the agent goes on to use them, label or no label."""
        return safe(self._without_echoes(text[: limit + _MARGIN_CHARS]) if self.marks else text, limit)

    def _without_echoes(self, text: str) -> str:
        spans = [
            word.span(1)
            for length, mark in self.marks
            for word in re.finditer(rf"(?<![A-Za-z0-9])(?=(\S{{{length}}})(?![A-Za-z0-9]))", text)
            if _mark(word[1]) == mark
        ]
        return blanked(text, spans) if spans else text

    def _answer(self, question: str, text: str) -> str:
        values = list(_secrets(question, text))
        for value in values:
            mark = len(value.text), _mark(value.text)
            is_name = value.text.isalpha() and value.text.istitle()  # perhaps an option that the user picked
            if len(value.text) in _REMEMBERED_CHARS and not is_name and mark not in self.marks:
                self.marks = [*self.marks[1 - _MAX_REMEMBERED :], mark]
        return blanked(text, [value.span for value in values]) if values else text


def _mark(word: str) -> int:
    return crc32(word.encode("utf-8", "replace")) >> (32 - _MARK_BITS)


def _secrets(question: str, answer: str) -> Iterator[Value]:
    alone = _only_value(answer)
    if alone and look_of(alone) is Look.ODD:  # whatever was asked
        yield alone
        return
    is_short = len(answer) <= _SHORT_ANSWER_CHARS
    if not (alone or ((is_short or "?" in question) and SIGN.search(answer, 0, _ANSWER_CHARS))):
        return
    asked, is_requested = _asked_for(question)
    if asked is None:
        return
    if alone:
        is_choice = alone.text.lower() in question.lower()
        if not is_choice and _is_bare_secret(alone, asked, is_requested):
            yield alone
        return
    least = Look.MIXED if is_requested and is_short else Look.ODD
    for run in _RUN.finditer(answer, 0, _ANSWER_CHARS):
        value = value_at(answer, run.start())
        if value and look_of(value) >= least and not is_public(value.text):
            yield value


def _only_value(answer: str) -> Value | None:
    lead = _LEAD.match(answer) if len(answer) <= _SHORT_ANSWER_CHARS and answer.count(" ") < 8 else None
    if not lead or answer[lead.end() :].strip().count(" ") > answer.count('"'):
        return None
    value = value_at(answer, lead.end())
    return value if value and not answer[value.end :].strip("\"'`.,;:)]} \n") else None


def _is_bare_secret(value: Value, asked: Label, is_requested: bool) -> bool:
    look, word = look_of(value), value.text
    if look is not Look.PLAIN:
        return look >= Look.RANDOM or (look >= Look.MIXED and is_requested)
    is_decision = is_common_word(word) or word.lower().rstrip("!") in _REFUSALS or len(word) < 4 or word[0] in "/~."
    return is_requested and not is_decision and (asked.kind is Kind.PASSWORD or word.isdigit())


def _asked_for(question: str) -> tuple[Label | None, bool]:
    """The secret that the agent's last words speak of, and whether they ask for its value."""
    labels = [label for label in labels_of(question) if label.is_strong or _is_login(label)]
    requested = [label for label in labels if _is_requested(label, question)]
    if not requested and "?" not in question and "？" not in question:
        return None, False
    return max(requested or labels, key=lambda label: label.kind, default=None), bool(requested)


def _is_login(label: Label) -> bool:
    return label.name.lower() in ("credentials", "creds", "pin", "clave") or label.name.endswith("_KEY")


def _is_requested(label: Label, question: str) -> bool:
    sentence = next(found for found in _SENTENCE.finditer(question) if found.end() > label.start)
    words = sentence[0].strip()
    if label.is_english and not _NO_NOUN.match(question, label.end):
        return False
    if len(words.split()) <= 3 and words.isascii() and words.endswith(("?", ":")):  # "Database password?"
        return True
    return bool(_REQUEST.search(question, sentence.start(), label.start) or _REQUEST_ABROAD.search(words))
