"""What the start hook tells an agent after a compaction: facts, since an agent distrusts orders from a hook."""

from collections.abc import Sequence

from ctxwatchd.notes.render.facts import user, work
from ctxwatchd.notes.render.facts.selection import choose, lay_out
from ctxwatchd.notes.render.note import NOTE_CHARS, Account, account_facts
from ctxwatchd.notes.sections import Section, Shown, sections_shown
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View

_INTRODUCTION = (
    "From this session's transcript before the compaction, as kept by ctxwatchd. Later entries override earlier ones.\n"
)
_SECTIONS = sections_shown(Shown.REMINDER)


def render_reminder(session: Session, view: View, *, accounts: Sequence[Account] = (), budget: int = NOTE_CHARS) -> str:
    """Empty if there is nothing to say. It needs no summary, as the hook can run before that is on disk."""
    ledger = session.ledger
    if ledger.is_blank():
        return ""
    # Until the new summary is there, the list of dropped facts is the previous compaction's.
    audited = bool(ledger.summary and not ledger.summary.calls_since and ledger.summary.step >= ledger.step - 1)
    dropped = ledger.still_dropped(session.failures.open()) if audited else []
    facts = [
        *user.earlier_facts(ledger, dropped, shown=()),
        *account_facts(accounts, Section.UNFINISHED),
        *work.open_work(session, dropped),
        *work.blockers(session, view, dropped),
        *work.files(session, dropped),
    ]
    chosen = choose([fact for fact in facts if fact.section in _SECTIONS], budget - len(_INTRODUCTION))
    while chosen and len(text := _INTRODUCTION + lay_out(chosen, _SECTIONS)) > budget:
        chosen.pop()
    return text if chosen else ""
