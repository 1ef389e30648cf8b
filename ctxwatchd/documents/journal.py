"""An entry for the day's journal."""

from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.markdown import inline


def render_journal_entry(session: Session, view: View, *, time: str, reason: str) -> str:
    return f"## {time} — {reason}\n\n- Task: {inline(view.task)}\n- Context: {view.percent:.0f}%\n"
