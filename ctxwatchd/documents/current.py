"""What is being worked on, small enough to load at every start."""

from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.markdown import inline


def render_current(session: Session, view: View) -> str:
    return f"# Current\n\n- Task: {inline(view.task)}\n"
