"""Carries on from a note of ours: its requests and rules stay the user's, and the rest is earlier work."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ctxwatchd.notes.readback import Handover, read_handover
from ctxwatchd.notes.sections import CARRY_ON, TITLE
from ctxwatchd.session.calls import SKILLS
from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.cues import Cue
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.session.ledger.rules import Rule
from ctxwatchd.session.ledger.summary import KeptSummary, Part, bounded
from ctxwatchd.session.ledger.tasks import PastTask, Task
from ctxwatchd.session.moment import Moment
from ctxwatchd.text.sentences import length, pieces, shorten
from ctxwatchd.text.terms import share_in, subject_of, terms

if TYPE_CHECKING:
    from ctxwatchd.session.ledger.ledger import Ledger

_LINE_CHARS = 600
_SHARED_TERMS = 2  # a name from code counts as two
_SUMMONS_LENGTH = 250
_FEW_TERMS = 3
_LOOKING_CALLS = 8  # with no more and no edit, a successor has only found its bearings
_COVERED = 0.6  # of a todo's terms
_SKILL = re.compile(rf"[/$]({'|'.join(SKILLS)})(?: +(?:[\w-]*\d[\w-]*(?: +|$))?(.*))?", re.DOTALL)
_SUMMONS = Cue(
    r"left off|(?:previous|earlier|last|other|crashed) (?:session|agent|work|conversation|chat)|take over|pick it up"
    r"|(?:recovery|the) note|ctxwatchd resume|ctx-resume|(?:where|what) (?:were|are) we|what (?:\w+ ){1,3}(?:started"
    r"|w(?:as|ere) doing)|unfinished work|sigue con lo|donde lo dej\w+|de onde par\w+|mach(?: \w+)? weiter"
    r"|aufgehört|reprends|продолж\w+",
    "继续(?:之前|上次|刚才)|接着|続き|이어서",
)
_NEGATION = Cue(r"not|don'?t|ignore|forget|instead|nicht|не", "不要|ないで")


class Notes(Struct):
    """The notes that reached this session."""

    taken: str = ""  # the id of the session whose work it carries on
    inherited: KeptSummary | None = None  # all of that note but the user's words
    was_open: bool = False  # that work was unfinished, and no file has been edited since
    offered: str = ""  # a note that came unasked, until the user or an edit takes it up
    declined: str = ""  # the id in that note, once the user has asked for something else

    @property
    def is_untouched(self) -> bool:
        return self.was_open and self.inherited is not None and self.inherited.calls_since <= _LOOKING_CALLS


def is_note(text: str) -> bool:
    return TITLE in text


def skill_in(prompt: str) -> tuple[str, str]:
    """The skill of ours that a prompt calls, and the user's words after it and after any session's id."""
    return (found[1], found[2] or "") if (found := _SKILL.fullmatch(prompt)) else ("", prompt)


def inherited_todos(ledger: "Ledger") -> list[str]:
    """The earlier session's open list, less what this agent's own list or commits cover."""
    note, own = ledger.notes.inherited, ledger.plans
    if not note or note.step < ledger.task.step:
        return []
    has_own = own.changed >= note.step and bool(own.tasks)
    if has_own and not (own.open() or ledger.notes.was_open):
        return []  # it planned the work afresh, and has done it
    covering = [terms(todo.text) for todo in own.tasks.values() if has_own]
    covering += [terms(commit.subject) for commit in ledger.work.commits if commit.step > note.step]
    listed = (line for part in note.parts if part.topic == "todos" for line in part.text.split("\n") if line)
    return [line for line in listed if all(share_in(terms(line), one) < _COVERED for one in covering)]


def weigh_offer(ledger: "Ledger", at: Moment) -> None:
    """A note that came unasked becomes this session's task only if the user's words or the first edit are about it."""
    said, notes = ledger.said(), ledger.notes
    if not (said and notes.offered and (handover := read_handover(notes.offered))):
        return
    files = ledger.task.files
    edits_its_files = bool(files) and f"{files[0]}`" in handover.passages.get("files", "") and bool(said[-1].edits)
    has_own_work = any(message.names_a_subject or message.edits for message in said[:-1])
    if edits_its_files or _takes_up(said[-1], handover, has_own_work):
        take_over(ledger, handover, at, keeping=said[-1:])
    else:
        notes.declined = handover.session
        notes.offered *= not said[-1].edits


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
    ledger.task, ledger.notes = (
        Task(ledger.step + 1, at.line, files=files),
        Notes(handover.session, was_open=handover.is_open and not files),
    )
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
    if length(message.text) > _SUMMONS_LENGTH or message.thin:
        return False
    found = [subject_of(clause) for clause in re.split(r"[.,;!] |\n| and | but ", message.text) if not _SUMMONS(clause)]
    return _SUMMONS(message.text) and sum(map(len, found)) < _FEW_TERMS


def _takes_up(message: Message, handover: Handover, has_own_work: bool) -> bool:
    opening = pieces(message.text)[:1]
    if message.text.startswith(CARRY_ON) or any(_SUMMONS(one) and not _NEGATION(one.split(",")[0]) for one in opening):
        return True
    if has_own_work:
        return False
    if cues.GO_ON(message.text) or (message.thin and cues.ASSENT(message.text)):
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
        message.cut_items, message.rest_at = message.cut_items + said.cut_items, said.rest_at
        ledger.rules.hear(message, opens_session=said is handover.said[0] and not handover.earlier)
    if handover.title:
        ledger.on_title(handover.title)
    ledger.step += 1
    parts = bounded([Part(*passage) for passage in handover.passages.items()])
    ledger.notes.inherited = KeptSummary(parts, ledger.step, at.line)
