"""An entry for the day's journal."""

from ctxwatchd.documents.facts.wording import status_lines
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.markdown import inline

_MAX_PER_KIND = 3


def render_journal_entry(session: Session, view: View, *, time: str, reason: str) -> str:
    ledger = session.ledger
    lines = [
        *status_lines(session, view, limit=200),
        *(f"- Done: {inline(text)}" for text in ledger.plans.all_finished()[-_MAX_PER_KIND:]),
        *(f"- Committed: {inline(f'{one.id} {one.subject}')}" for one in ledger.work.commits[-_MAX_PER_KIND:]),
        *(f"- Decided ({one.by}): {inline(one.text)}" for one in ledger.decisions()[:_MAX_PER_KIND]),
    ]
    return f"## {inline(time)} — {inline(reason)}\n\n" + "".join(f"{line}\n" for line in lines)
