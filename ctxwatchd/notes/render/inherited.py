"""What an earlier session's note hands on, beside the user's words."""

from collections.abc import Iterator, Sequence

from ctxwatchd.notes.render.page import AFTER_STEPS, Claim, Item, Quoted, bullet
from ctxwatchd.notes.sections import EARLIER_TODOS, Section
from ctxwatchd.session.ledger.audit import OpenFact
from ctxwatchd.session.ledger.ledger import Ledger
from ctxwatchd.session.ledger.takeover import inherited_todos

_BRIEF_LINES = 3
_PLACES = {
    "goal": (Section.TASK, Claim.RULES),
    "pending": (Section.UNFINISHED, Claim.OPEN_WORK),
    "present": (Section.UNFINISHED, Claim.OPEN_WORK),
    "findings": (Section.DECISIONS, Claim.DECISIONS),
    "errors": (Section.DETOURS, Claim.DECISIONS),
    "files": (Section.FILES, Claim.DECISIONS),
    "other": (Section.PROGRESS, Claim.DECISIONS),
}


def inherited_items(ledger: Ledger, quoted: Quoted, dropped: Sequence[OpenFact] = ()) -> Iterator[Item]:
    """Ways round the machine outlast the task. What was in flight or failing holds until the work has moved on."""
    if not (note := ledger.notes.inherited):
        return
    remark = "still open" if ledger.notes.is_untouched or not note.calls_since else "may be done since"
    if todos := [*filter(quoted.is_new, inherited_todos(ledger))]:
        section = Section.DROPPED if any(OpenFact("task", todo) in dropped for todo in todos) else Section.UNFINISHED
        yield _item(section, Claim.OPEN_WORK, f"{EARLIER_TODOS}, {remark}: ", todos)
    for part in note.parts:
        is_spent = note.overtaken or (part.topic == "present" and not note.is_fresh)
        if part.topic not in _PLACES or (note.step < ledger.task.step and part.topic != "errors"):
            continue
        section, claim = _PLACES[part.topic]
        is_open = section == Section.UNFINISHED
        if not (is_open and is_spent) and (lines := [*filter(quoted.is_new, part.text.split("\n"))]):
            yield _item(section, claim, f"Earlier note, {remark}: " if is_open else "Earlier note: ", lines)


def _item(section: Section, claim: Claim, label: str, lines: list[str]) -> Item:
    is_single = len(lines) == 1 and not label.startswith(EARLIER_TODOS)
    more = [f"({len(lines) - _BRIEF_LINES} more, for which there is no room)"] * (len(lines) > _BRIEF_LINES)
    text = bullet(label, lines[0]) if is_single else bullet(label, "", lines)
    order = 0 if section == Section.PROGRESS else AFTER_STEPS
    return Item(section, text, claim, order, bullet(label, "", [*lines[:_BRIEF_LINES], *more]))
