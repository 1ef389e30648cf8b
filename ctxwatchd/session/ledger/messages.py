"""What the user said, in the user's words."""

import re
from typing import Literal, TypeAlias

from msgspec import Struct, field

from ctxwatchd.session.ledger import cues, offers
from ctxwatchd.session.ledger.typed import Form, is_list_item
from ctxwatchd.text.sentences import is_question, length, shorten
from ctxwatchd.text.terms import share_in, subject_of, terms

_MAX_BYTES = 24_000  # three notes
_TRIMMED_BYTES = 16_000  # trimming well below the limit keeps it rare
_OVERHEAD_BYTES = 60
_MAX_MESSAGE_CHARS = 6_500  # more than a note can show of it
_OLD_MESSAGE_CHARS = 400
_ALWAYS_KEPT = 3  # the newest
_THIN_TERMS = 2  # with more, a message says something by itself
_THIN_LENGTH = 60
_NEEDS_CONTEXT_LENGTH = 100  # a longer prompt explains itself
_PICKING_TERMS = 8  # in a longer message, a number is no choice of an option
_COMMAND = re.compile(r"/[\w:.-]{2,80}+(?: |$)")
_WORK_CALLS = 6  # a turn with more has done something, though it edited no file
_RESENT = 0.8  # of a prompt's terms, found again in the next

Occasion: TypeAlias = Literal[
    "request",  # typed while the agent waited
    "aside",  # typed while it worked
    "interruption",  # typed after stopping it
    "refusal",  # the reason for turning down a call
    "answer",  # to a question that it asked with a tool
]


class Message(Struct, array_like=True):
    text: str  # the typed part
    occasion: Occasion
    step: int
    line: int
    form: Form = "typed"
    pasted: str = ""
    cut_items: int = 0  # list items that were too many to keep
    rest_at: str = ""  # where it stands whole, if that is in an earlier session
    context: str = ""  # what it answers, or the call that it refuses
    picks_option: bool = False  # `context` is the option that it names by number
    amends_plan: bool = False  # it is the user's answer to a plan that awaits approval
    complains: bool = False  # that the last turn's work did not help
    # What followed, up to the next message.
    calls: int = 0
    edits: int = 0
    answered: bool = False  # the agent finished a turn

    @property
    def thin(self) -> bool:
        """Whether it means nothing by itself: "2", "yes please", "fix them all", "you good there?"."""
        if self.pasted or self.is_a_procedure or length(self.text) > _THIN_LENGTH:
            return False
        found = subject_of(self.text)
        if cues.ASSENT(self.text) or self.goes_on or self.picks_option:
            return len(found if self.goes_on else terms(self.text)) <= 2 * _THIN_TERMS
        if cues.ORDER(self.text):
            return len(found) <= cues.POINTS_BACK(self.text)
        # A remark in mid-turn follows no question that it could answer.
        is_named = len(found) > 1 and (any(found.values()) or self.occasion == "aside" or cues.PLEASE(self.text))
        return len(found) <= _THIN_TERMS + cues.POINTS_BACK(self.text) and not is_named

    @property
    def led_to_work(self) -> bool:
        return self.edits > 0 or self.calls > _WORK_CALLS

    @property
    def goes_on(self) -> bool:
        """Whether it only tells the agent to continue, perhaps with why it can."""
        if length(self.text) > _THIN_LENGTH:
            return False
        clauses = re.split(r"[.,!] ", self.text)
        return any(map(cues.GO_ON, clauses)) and not any(map(cues.ORDER, clauses))

    @property
    def is_a_procedure(self) -> bool:
        """A slash command or a long brief. Its steps may each wait for the user's word."""
        return self.form != "typed" or _COMMAND.match(self.text) is not None

    @property
    def names_a_subject(self) -> bool:
        """Whether it says what it is about without the dialogue before it."""
        found = subject_of(f"{self.text} {self.pasted}")
        weight = len(found) + sum(found.values()) + cues.ORDER(self.text)
        return not self.thin and (weight > _THIN_TERMS or self.is_a_procedure)

    @property
    def decides(self) -> bool:
        """Of an answer: whether it settles anything, as a question or "you decide" does not."""
        return not (self.asks or cues.PASSES(self.text.rpartition(" → ")[2]))

    @property
    def asks(self) -> bool:
        return is_question(self.text)

    def give_context(self, reply: str) -> None:
        """A short message is kept with what it answers. A new request answers nothing, though it follows a question."""
        if length(self.text) >= _NEEDS_CONTEXT_LENGTH or self.pasted or self.text.startswith("/"):
            return
        if len(terms(self.text)) <= _PICKING_TERMS and (options := offers.options_named(reply, self.text)):
            if not cues.EXCEPTS(self.text):
                self.context, self.picks_option = options, True
        elif cues.ASSENT(self.text):
            self.context = offers.proposal(reply)
        elif (self.thin or cues.OBJECTION(self.text)) and not self.asks:
            self.context = offers.closing_question(reply)

    def resends(self, last: "Message") -> bool:
        """The user stopped the agent before it did anything, and sent the prompt again, perhaps with more in it."""
        if last.calls or last.answered or {last.occasion, self.occasion} & {"answer", "refusal"}:
            return False
        is_slip = last.text.startswith("/") and " " not in last.text and self.occasion == "interruption"
        return is_slip or (not self.thin and share_in(terms(last.text), terms(self.text)) >= _RESENT)


class Messages(Struct):
    kept: list[Message] = field(default_factory=list)
    size: int = 0

    def add(self, message: Message) -> None:
        message.text, message.cut_items = cut(message.text, _MAX_MESSAGE_CHARS)
        self.kept.append(message)
        self.size += _size(message)

    def since(self, step: int) -> list[Message]:
        return [message for message in self.kept if message.step >= step]

    def last_typed(self) -> Message | None:
        return next((message for message in reversed(self.kept) if message.occasion != "answer"), None)

    def withdraw(self, step: int) -> None:
        self.kept = [message for message in self.kept if message.step < step]
        self.size = sum(map(_size, self.kept))

    def is_full(self) -> bool:
        return self.size > _MAX_BYTES

    def trim(self, needed: list[Message]) -> None:
        """Old messages are cut short, and then the oldest go. The `needed` ones stay whole."""
        old = [message for message in self.kept[:-_ALWAYS_KEPT] if all(message is not one for one in needed)]
        for message in old:
            message.text = shorten(message.text, _OLD_MESSAGE_CHARS)
            message.context = shorten(message.context, _OLD_MESSAGE_CHARS // 2)
        self.size = sum(map(_size, self.kept))
        for message in old:
            if self.size <= _TRIMMED_BYTES:
                break
            self.kept.remove(message)
            self.size -= _size(message)


def cut(text: str, limit: int) -> tuple[str, int]:
    """The text up to a line's end within the limit, and how many list items that leaves out."""
    if len(text) <= limit:
        return text, 0
    head = text[:limit].rpartition("\n")[0]
    if len(head) < limit // 2:
        head = shorten(text, limit).removesuffix("…")
    return f"{head.rstrip()} …", sum(map(is_list_item, text[len(head) :].split("\n")[1:]))


def _size(message: Message) -> int:
    return length(message.text) + length(message.context) + len(message.pasted) + _OVERHEAD_BYTES
