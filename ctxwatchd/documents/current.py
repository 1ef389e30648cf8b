"""What is being worked on, small enough to load at every start."""

from ctxwatchd.documents.facts.wording import status_lines
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View

MAX_BYTES = 1_000


def render_current(session: Session, view: View) -> str:
    text = "# Current\n\n"
    for line in status_lines(session, view, limit=110):
        if len(f"{text}{line}\n".encode()) <= MAX_BYTES:
            text += f"{line}\n"
    return text
