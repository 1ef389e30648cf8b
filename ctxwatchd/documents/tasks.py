"""The task list with progress markers."""

from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.markdown import inline


def render_tasks(session: Session, view: View) -> str:
    return "# Tasks\n\n" + "".join(f"- [ ] {inline(task.text)}\n" for task in session.ledger.open_tasks()[:9])


def render_finished_tasks(session: Session) -> list[str]:
    """Lines for the archive."""
    return [f"- [x] {inline(task.text)}" for task in session.ledger.finished_tasks()]
