"""What the start hook tells an agent after a compaction."""

from collections.abc import Sequence

from ctxwatchd.documents.note import NOTE_CHARS, Account
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.markdown import inline


def render_reminder(session: Session, view: View, *, accounts: Sequence[Account] = (), budget: int = NOTE_CHARS) -> str:
    ledger = session.ledger
    lines = [
        *(f"- Not in the summary: {inline(fact)}" for fact in ledger.dropped_facts()),
        *(f"- Saved: {inline(account.text)}" for account in accounts),
        *(f"- Open: {inline(task.text)}" for task in ledger.open_tasks()),
    ]
    return "".join(f"{line}\n" for line in lines)[:budget]
