"""What the user said, in the user's words. Losing an instruction costs most, so those are the last to go."""

from itertools import chain, islice
from typing import Literal, TypeAlias

from msgspec import Struct, field

from ctxwatchd.session.ledger import cues
from ctxwatchd.text.sentences import is_question, length, pieces, shorten, without_code
from ctxwatchd.text.terms import share_in, terms

WHOLE_CHARS = 330  # a message up to this long is quoted whole or not at all

_MAX_BYTES = 20_000  # over twice a note
_TRIMMED_BYTES = 13_000  # trimming well below the limit keeps it rare
_OVERHEAD_BYTES = 40
_MAX_MESSAGE_CHARS = 4_000
_OLD_MESSAGE_CHARS = 600
_ALWAYS_KEPT = 3  # the newest
_LIVE_CORRECTIONS = 6
_FIRST_CORRECTIONS = 3  # ground rules tend to come at the start
_RULE_WORDS = cues.FIRM_RULE | cues.COMMAND | cues.MILD_RULE | cues.PROHIBITION
_SENTENCE_WORDS = 6  # with fewer, English can lack all of its commonest words too
_ASKING = ("？", "؟", "か。", "吗", "吗。")
_THIN_LENGTH = 22  # a longer message says something by itself
_WORD_LENGTH = 4  # shorter words are mostly grammar
_MAX_RETYPED_CHARS = 150  # longer text that recurs to the letter is a template or a replay
_MAX_RULES_CHARS = 600
_SAME_POINT = 0.7  # of the terms of both messages
_SAME_TOPIC = 0.4  # enough where the user also says that it is a repeat

Occasion: TypeAlias = Literal[
    "request",  # typed while the agent waited
    "aside",  # typed while it worked
    "interruption",  # typed after stopping it
    "refusal",  # the reason for turning down a call
    "answer",  # to a question that it asked with a tool
    "rule",  # a standing instruction from an earlier note
]


class Message(Struct, array_like=True):
    text: str
    occasion: Occasion
    step: int
    line: int
    context: str = ""  # the end of the reply that it answers, or the call that it refuses
    picks_option: bool = False  # `context` is the option that it names by number
    calls: int = 0  # made before the next message
    acknowledged: bool = False  # the agent did nothing but reply briefly
    found_rules: str | None = None  # worked out when first needed

    @property
    def thin(self) -> bool:
        """Whether it means nothing without what came before: "2", "yes please", "fix them all"."""
        if length(self.text) >= _THIN_LENGTH:
            return False
        answers = self.picks_option or "?" in self.context[-_THIN_LENGTH:] or cues.opens_with("assent", self.text)
        return answers or sum(length(word) >= _WORD_LENGTH for word in self.text.split()) < 2

    @property
    def corrects(self) -> bool:
        return self.occasion in ("aside", "interruption", "refusal")

    def rules(self) -> str:
        """The part that is worded as a rule: all of a short message, some sentences of a long one, or nothing."""
        if self.found_rules is None:
            self.found_rules = _rules_in(self.text)
        return self.found_rules if len(self.text) > WHOLE_CHARS else self.found_rules and self.text

    def is_instruction(self) -> bool:
        """Whether it may still bind: it is worded as a rule, or gave the reason for turning a call down."""
        if self.occasion == "refusal":
            # "Can you use pnpm instead?" is a request. "Do we need that?" is none.
            return not is_question(self.text) or self.is_foreign() or bool(cues.marks(self.text) & _RULE_WORDS)
        return self.occasion == "rule" or (self.occasion != "answer" and bool(self.rules()))

    def is_correction(self) -> bool:
        """Whether its occasion marks it as a constraint, whatever its words. It may be about that moment alone.

        The user stopped the agent to state it. Or, in a language whose rules we cannot tell by their wording, typed it
        while the agent worked, or got no work for it but an acknowledgement.
        """
        if not (self.acknowledged or self.occasion in ("interruption", "aside")) or self.occasion == "answer":
            return False
        if self.thin or len(self.text) > WHOLE_CHARS or "?" in self.text or self.text.endswith(_ASKING):
            return False
        if self.is_foreign():
            return True
        return self.occasion == "interruption" and not cues.opens_with("remark", self.text)

    def is_foreign(self) -> bool:
        """Whether it is a sentence, and not an English one."""
        words = sum(map(str.isalpha, self.text.rstrip(".!").split()))
        accented = not self.text.isascii() and any(letter > "z" and letter.isalpha() for letter in self.text)
        is_sentence = accented or words >= _SENTENCE_WORDS
        return is_sentence and self.text[0] != "/" and not cues.marks(self.text) & cues.ENGLISH

    def weight(self) -> int:
        if self.occasion == "answer" or self.is_instruction() or self.is_correction():
            return 3 + (self.occasion in ("rule", "refusal") or (self.corrects and bool(self.rules())))
        return 0 if self.thin else 1 if is_question(self.text) or len(self.text) > WHOLE_CHARS else 2


class Correction(Struct, frozen=True):
    """Something that the user had to say again."""

    text: str
    lines: tuple[int, ...]


class Messages(Struct):
    kept: list[Message] = field(default_factory=list)
    size: int = 0

    def add(self, message: Message) -> None:
        message.text = condensed(message.text.strip(), _MAX_MESSAGE_CHARS)
        self.kept.append(message)
        self.size += _size(message)
        if self.size > _MAX_BYTES:
            self._trim()

    def withdraw(self, step: int) -> None:
        self.kept = [message for message in self.kept if message.step < step]
        self.size = sum(map(_size, self.kept))

    def last_typed(self) -> Message | None:
        return next((m for m in reversed(self.kept) if m.occasion not in ("answer", "rule")), None)

    def request(self) -> Message | None:
        """The message that set the present work going: the newest that says something by itself, or the first."""
        first = None
        for message in reversed(self.kept):
            if message.occasion in ("request", "interruption") and message.text:
                if not message.thin:
                    return message
                first = message
        return first

    def follow_ups(self) -> list[Message]:
        """Short prompts since the request: the last one, and those that led to work, each once."""
        request, last = self.request(), self.last_typed()
        later = [
            m for m in self.kept if request and m.step > request.step and m.occasion in ("request", "interruption")
        ]
        return list({(m.text, m.picks_option and m.step): m for m in later if m is last or m.calls}.values())

    def instructions(self) -> list[Message]:
        """Rules, and corrections. One that is plainly not worded as a rule soon lapses."""
        corrections = [
            message.step
            for index, message in enumerate(self.kept, -len(self.kept))
            if message.is_correction() and not message.is_instruction()
            if index >= -_LIVE_CORRECTIONS or message.is_foreign()
        ]
        del corrections[_FIRST_CORRECTIONS:-_LIVE_CORRECTIONS]
        return [message for message in self.kept if message.is_instruction() or message.step in corrections]

    def repeated(self) -> list[Correction]:
        groups: list[tuple[dict[str, bool], list[Message]]] = []
        for message in self.kept:
            if (
                len(message.text) > WHOLE_CHARS
                or message.thin
                or message.text[0] == "/"
                or message.occasion == "answer"
            ):
                continue
            words, again = terms(message.text), cues.marks(message.text) & cues.SAID_BEFORE
            is_correction = again or bool(message.rules()) or message.occasion == "refusal"
            for earlier, said in groups if is_correction else ():
                shares = share_in(words, earlier), share_in(earlier, words)
                same = max(shares) >= _SAME_TOPIC if again else min(shares) >= _SAME_POINT
                same &= len(message.text) <= _MAX_RETYPED_CHARS or message.text != said[-1].text
                # Sending a prompt again before the agent has acted on it corrects nothing.
                if same and any(m.calls for m in self.kept if said[-1].step <= m.step < message.step):
                    said.append(message)
                    break
            else:
                groups.append((words, [message]))
        return [Correction(said[-1].text, tuple(m.line for m in said)) for _, said in groups if len(said) > 1]

    def _trim(self) -> None:
        first, request, old = self.kept[0], self.request(), self.kept[:-_ALWAYS_KEPT]
        for message in old:
            limit = _OLD_MESSAGE_CHARS * (3 if message is first else 1)
            if message is not request and len(message.text) > limit:
                message.text, message.found_rules = condensed(message.text, limit), None
            if message.occasion == "request" and not (message.thin or message.picks_option):
                message.context = ""
        self.size = sum(map(_size, self.kept))
        if self.size <= _TRIMMED_BYTES:
            return
        spare = [message for message in old if message is not first and message is not request]
        newest = {message.text: message for message in self.kept}

        def rank(message: Message) -> tuple[int, int]:
            weight = message.weight() if newest[message.text] is message else 0
            # An instruction does not weaken with age, so among those the longest give way.
            return weight, -len(message.text) // 100 if weight >= 3 else 0

        gone = []
        for message in sorted(spare, key=rank):
            if self.size <= _TRIMMED_BYTES:
                break
            gone.append(message.step)
            self.size -= _size(message)
        self.kept = [message for message in self.kept if message.step not in gone]


def is_rule(sentence: str, *, in_long_text: bool = False, found: int | None = None) -> bool:
    """`found` is the sentence's marks, if they are known."""
    found = cues.marks(sentence) if found is None else found
    if not found & _RULE_WORDS:
        return False
    if is_question(sentence) and sentence.isascii():
        return not in_long_text and bool(
            found & cues.PROHIBITION and cues.prescribing_marks(sentence) & cues.PROHIBITION
        )
    if found & cues.FIRM_RULE or (found & cues.COMMAND and cues.commands(sentence)):
        return True
    return not in_long_text and bool(found & cues.MILD_RULE and cues.prescribing_marks(sentence) & cues.MILD_RULE)


def _rules_in(text: str) -> str:
    """Of a short message, any text that is not empty says that it has some."""
    if len(text) <= WHOLE_CHARS:
        several_words = " " in text or not text.isascii()
        return "+" if several_words and any(is_rule(piece) for piece in pieces(text)) else ""
    found = [piece for piece in pieces(without_code(text)) if is_rule(piece[:WHOLE_CHARS], in_long_text=True)]
    return shorten(" ".join(found), _MAX_RULES_CHARS)


def condensed(text: str, limit: int) -> str:
    """Long text as its start, its end, and between them the sentences that give rules or name errors."""
    if len(text) <= limit or len(text := without_code(text)) <= limit:
        return text
    parts = [shorten(part, min(limit // 2, WHOLE_CHARS)) for part in pieces(text)]
    last = len(parts) - 1
    rules = (index for index, part in enumerate(parts) if is_rule(part, in_long_text=True))
    errors = (index for index, part in enumerate(parts) if "rror" in part or "fail" in part.lower())
    ends = (index for number in range(len(parts)) for index in (2 * number, 2 * number + 1, last - number))
    chosen: dict[int, str] = {}
    for index in chain((0, last, 1), rules, islice(errors, 3), ends):
        if 0 <= index <= last and index not in chosen and len(parts[index]) + 3 <= limit:
            chosen[index] = parts[index]
            limit -= len(parts[index]) + 3
    return "\n".join(part + " …" * (index < last and index + 1 not in chosen) for index, part in sorted(chosen.items()))


def _size(message: Message) -> int:
    return length(message.text) + length(message.context) + _OVERHEAD_BYTES
