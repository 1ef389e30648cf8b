"""Carries on from a note of ours: its requests and rules stay the user's, and the rest is earlier work."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ctxwatchd.notes.readback import Handover, read_handover
from ctxwatchd.notes.sections import CARRY_ON, TITLE
from ctxwatchd.session.calls import SKILLS
from ctxwatchd.session.ledger.cues import Cue
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.session.ledger.rules import Rule
from ctxwatchd.session.ledger.summary import KeptSummary, Part, bounded
from ctxwatchd.session.ledger.tasks import PastTask, Task
from ctxwatchd.session.moment import Moment
from ctxwatchd.text.sentences import length, shorten
from ctxwatchd.text.terms import subject_of

if TYPE_CHECKING:
    from ctxwatchd.session.ledger.ledger import Ledger

_LINE_CHARS = 600
_SHARED_TERMS = 2  # a name from code counts as two
_SUMMONS_LENGTH = 250
_SKILL = re.compile(rf"[/$]({'|'.join(SKILLS)})(?: .{{0,200}})?")
_SUMMONS = Cue(
    r"left off|(?:previous|earlier|last|other|crashed) (?:session|agent|work|conversation|chat)|take over"
    r"|pick (?:it )?up|(?:recovery|the) note|ctxwatchd|ctx-resume|where (?:were|are) we|carry on|continue|unfinished",
    "继续|続き|続け|이어서|계속",
)


class Notes(Struct):
    """The notes that reached this session."""

    taken: str = ""  # the id of the session whose work it carries on
    offered: str = ""  # a note that a hook brought, until the user or an edit takes it up
    declined: str = ""  # the id in that note, once the user has asked for something else


def is_note(text: str) -> bool:
    return TITLE in text


def skill_in(prompt: str) -> str:
    """The skill of ours that a prompt calls."""
    return found[1] if (found := _SKILL.fullmatch(prompt)) else ""


def weigh_offer(ledger: "Ledger", at: Moment) -> None:
    """A hook brings a note unasked. It becomes this session's task only if the first prompt or edit is about it."""
    said, notes = ledger.said(), ledger.notes
    if not (said and notes.offered and (handover := read_handover(notes.offered))):
        return
    edits_its_files = any(f"{name}`" in handover.passages.get("files", "") for name in ledger.task.files)
    if edits_its_files or _takes_up(said[-1], handover):
        take_over(ledger, handover, at, keeping=said[-1:])
    else:
        notes.declined = handover.session
        notes.offered *= not ledger.task.files


def take_over(ledger: "Ledger", handover: Handover, at: Moment, *, keeping: Sequence[Message] = ()) -> None:
    """`keeping` is the message that led to the note. What it says besides "go on" is added to the note's requests."""
    keeping = [message for message in keeping if not message.answered]
    opener = keeping[0] if keeping else Message("", "request", ledger.step + 1, at.line)
    files = ledger.task.files if opener.edits else []
    if any(message.step < opener.step for message in ledger.said()):
        ledger.retire(opener)
    ledger.messages.withdraw(opener.step)
    ledger.rules.withdraw(opener.step)
    ledger.replies.keep([])
    ledger.task, ledger.notes = Task(ledger.step + 1, at.line, files=files), Notes(handover.session)
    _carry(ledger, handover, at)
    for message in keeping:
        ledger.step += 1
        message = replace(message, occasion="aside" if handover.said else "request", step=ledger.step)
        if not message.text.startswith(CARRY_ON):
            ledger.rules.hear(message, opens_session=False)
        if ledger.rules.of(message) or not is_a_summons(message):
            ledger.messages.add(message)


def is_a_summons(message: Message) -> bool:
    """Whether it only asks to carry on, as "pick up where the last agent left off" does."""
    if message.text.startswith(CARRY_ON) and "ctxwatchd" in message.text:  # written by `resume --with`
        return True
    names_code = any(is_name for term, is_name in subject_of(message.text).items() if "-" not in term)
    return _SUMMONS(message.text) and length(message.text) <= _SUMMONS_LENGTH and not (names_code or message.thin)


def _takes_up(message: Message, handover: Handover) -> bool:
    if not message.names_a_subject or _SUMMONS(message.text):
        return True
    work = (handover.title, *(said.text for said in handover.said), *handover.passages.values())
    known = {term for text in work for term in subject_of(text)}
    return sum(1 + is_name for term, is_name in subject_of(message.text).items() if term in known) >= _SHARED_TERMS


def _carry(ledger: "Ledger", handover: Handover, at: Moment) -> None:
    for line in handover.earlier:
        ledger.earlier.add(PastTask(0, 0, "", shorten(line, _LINE_CHARS)))
    for said, lasts in handover.rules:
        ledger.step += 1
        about = (said.context.strip("`"), "") if said.occasion == "refusal" else ("", said.context)
        ledger.rules.carry(Rule(said.text, ledger.step, "lasting" if lasts else "task", *about))
    for said in handover.said:
        ledger.step += 1
        context = shorten(said.context.strip("`") if said.occasion == "refusal" else said.context, _LINE_CHARS)
        message = Message(said.text, said.occasion, ledger.step, at.line, pasted=said.pasted, context=context, calls=1)
        message.picks_option = context[:1].isdigit()
        ledger.messages.add(message)
        ledger.rules.hear(message, opens_session=said is handover.said[0] and not handover.earlier)
    if handover.title:
        ledger.on_title(handover.title)
    ledger.step += 1
    parts = bounded([Part(*passage) for passage in handover.passages.items()])
    ledger.summary = KeptSummary("note", parts, ledger.step, at.line)
