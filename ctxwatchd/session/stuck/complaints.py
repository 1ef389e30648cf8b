"""Stuck as only the user can see: after each fix they come back with the same trouble."""

import re
from typing import Literal

from msgspec import Struct, field

from ctxwatchd.session.failures.trail import Trail
from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.replies import gist
from ctxwatchd.session.ledger.typed import parts_of
from ctxwatchd.session.moment import Moment
from ctxwatchd.session.stuck.episodes import Attempt
from ctxwatchd.session.stuck.strikes import edited_in
from ctxwatchd.text.sentences import is_question, pieces, shorten
from ctxwatchd.text.terms import share_in, subject_of

_READ_CHARS = 300  # of the typed words; a report says at once what is wrong
_PROMPT_CHARS = 4_000
_QUOTED_CHARS = 140
_REPLY_CHARS = 600
_WORD_CHARS = 12
_MAX_TERMS = 60
_MAX_ATTEMPTS = 5
_FEW_TERMS = 3  # with no more, "still broken" can only mean the last trouble
_SHARED_TERMS = 2
_SHARED = 0.25  # of a long report's terms
_RESTATED = 0.6  # of a paste's terms, or of a prompt's where no cue word is known
_ACRONYM = re.compile(r"\b(?!OK)[A-Z]{2}\b")  # such as CI or UI, which are too short to be terms
_ASKS_FOR_AN_ERROR = cues.Cue(
    r"(?:(?:please|now|also|and|.{0,80} (?:should|must)) )?(?:return|respond with|raise|throw|show|display|log)"
    r"(?: an?| the| http| status)* (?:[45]\d\d|(?:\w+ )?\w*(?:error|exception)s?)(?!.* (?:but|instead)\b)",
    opening=True,
)


class Report(Struct):
    """One prompt, as far as it may speak of trouble."""

    words: str
    terms: list[str]
    pasted: list[str]  # the terms of the error in it
    tone: Literal["", "trouble", "complaint", "praise"]


class Complaints(Struct):
    """The reports of one trouble, with the fixes between them."""

    count: int = 0
    terms: list[str] = field(default_factory=list)
    last: Report | None = None
    turn: int = 0  # of the last report
    call: int = 0
    first: str = ""
    files: list[str] = field(default_factory=list)  # edited for it
    attempts: list[Attempt] = field(default_factory=list)
    alert: int = 0  # the line of its episode
    reply: str = ""  # how the agent's latest words begin

    def hear(self, reply: str) -> None:
        self.reply = reply[:_REPLY_CHARS]

    def on_prompt(self, text: str, trail: Trail, at: Moment) -> Literal["", "again", "solved", "moved on"]:
        report = _report_in(text)
        is_recent = self.last is not None and at.turn - self.turn <= at.settings.stuck.moved_on_turns
        edited = edited_in(moves := trail.since(self.call, ""))
        if is_recent and self._is_repeated_by(report, edited):
            if not moves:  # nothing was tried in between
                return ""
            self.count, self.files = self.count + 1, [*dict.fromkeys([*self.files, *edited])][-_MAX_ATTEMPTS:]
            self.attempts.append(Attempt(at.line, "", report.words, gist(self.reply, _QUOTED_CHARS), edited))
            del self.attempts[:-_MAX_ATTEMPTS]
            self._note(report, trail, at)
            return "again"
        if report.tone == "praise":
            self.last = None
            return "solved"
        # Without a word of trouble, a prompt may only turn out to have been a report. It displaces no real one.
        if report.tone or (report.terms and not (is_recent and self.last and self.last.tone)):
            self.count, self.first, self.terms, self.files, self.attempts = 1, report.words, [], [], []
            self._note(report, trail, at)
        return "moved on" if len(report.terms) > _FEW_TERMS or _is_order(report.words) else ""

    def _is_repeated_by(self, report: Report, edited: tuple[str, ...]) -> bool:
        last = self.last or report
        if report.pasted and last.pasted:  # another error is progress, whatever is said of it
            return share_in(report.pasted, last.pasted) >= _RESTATED
        shared = sum(term in self.terms for term in report.terms)
        if report.tone == "complaint":
            return bool(shared) or len(report.terms) <= _FEW_TERMS
        if _is_order(report.words):  # it can be about errors, and is still the next piece of work
            return False
        if report.tone == "trouble":
            return shared >= max(_SHARED_TERMS, _SHARED * len(report.terms)) and bool(last.tone)
        # In any language: a fix to the same files, and then much the same words again.
        is_restated = len(report.terms) > _FEW_TERMS and share_in(report.terms, last.terms) >= _RESTATED
        is_same_place = bool(edited) and (not self.files or not set(edited).isdisjoint(self.files))
        if not (is_restated and is_same_place) or report.tone or cues.ENGLISH(report.words):
            return False
        return report.words[0] != "/" and not _is_next_order(report.words, self.first)

    def _note(self, report: Report, trail: Trail, at: Moment) -> None:
        self.terms = [*dict.fromkeys([*self.terms, *report.terms, *report.pasted])][:_MAX_TERMS]
        self.last, self.turn, self.call = report, at.turn, trail.calls


def _is_order(words: str) -> bool:
    return cues.ORDER(words) or _ASKS_FOR_AN_ERROR(words)


def _is_next_order(words: str, first: str) -> bool:
    """The very same words again, or with one put in place of another, as in "do task 2" or "make it green"."""
    start = _shared_start(words, first)
    end = _shared_start(words[start:][::-1], first[start:][::-1])
    new, old = len(words) - start - end, len(first) - start - end
    return words == first or (0 < new <= _WORD_CHARS and 0 < old <= _WORD_CHARS)


def _shared_start(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)


def _is_chat(words: str) -> bool:
    """A question or an answer with a complaint's word in it: "is it still running?" or "nope, green"."""
    return (is_question(words) and "why" not in words) or not cues.COMPLAINT(words.removeprefix("nope,"))


def _report_in(text: str) -> Report:
    typed, form, pasted = parts_of(text[:_PROMPT_CHARS])
    if form != "typed":
        return Report("", [], [], "")
    words = typed[:_READ_CHARS]
    is_trouble = bool(pasted and cues.TROUBLE(pasted)) or cues.TROUBLE(words) or cues.LACK(words)
    is_praise, is_order = cues.PRAISE(words), _is_order(words)
    tone: Literal["", "trouble", "complaint", "praise"] = "praise" if is_praise else "trouble" if is_trouble else ""
    if cues.COMPLAINT(words) and (is_trouble or not (is_praise or is_order or _is_chat(words.lower()))):
        tone = "complaint"
    # A complaint often comes with a request about something else.
    about = " ".join(filter(cues.COMPLAINT, pieces(words.replace("...", ".")))) if tone == "complaint" else words
    said = [term for term in (*subject_of(about), *_ACRONYM.findall(about)) if not cues.TROUBLE(term)]
    shown = shorten(f"{words} {pasted}".strip(), _QUOTED_CHARS)
    return Report(shown, said[:_MAX_TERMS], [*subject_of(pasted)][:_MAX_TERMS] * cues.TROUBLE(pasted), tone)
