"""The task list with progress markers. Finished tasks move to an archive, so that the list stays cheap to load."""

from ctxwatchd.documents.facts.wording import call_phrase, counted, in_flight
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.markdown import code, inline

MAX_BYTES = 3_000

_REMAINDER_BYTES = 30  # for the line that counts what did not fit


def render_tasks(session: Session, view: View) -> str:
    ledger = session.ledger
    tasks, done = ledger.open_tasks(), len(ledger.finished_tasks())
    progress = f"{done} of {counted(done + len(tasks), 'task')} done" if done or tasks else "No task list"
    text = f"# Tasks\n\n{progress}; session {code(view.id[:8])}, context at {view.percent:.0f}%.\n\n"
    lines = [
        f"- [>] {inline(task.text)} (in progress)" if task.status == "in_progress" else f"- [ ] {inline(task.text)}"
        for task in sorted(tasks, key=lambda task: task.status != "in_progress")
    ]
    if not lines and view.unfinished and view.task:
        lines = [f"- [>] {inline(view.task)} (in progress)"]
    if lines:
        lines[1:1] = [f"  - In flight: {inline(call_phrase(call, session, 120))}" for call in in_flight(session)[-1:]]
    for shown, line in enumerate(lines):
        if len(f"{text}{line}\n".encode()) > MAX_BYTES - _REMAINDER_BYTES:
            return f"{text}- … and {len(lines) - shown} more\n"
        text += f"{line}\n"
    return text if lines else f"{text}Nothing is open.\n"


def render_finished_tasks(session: Session) -> list[str]:
    """Lines for the archive, oldest first, without line ends."""
    return [f"- [x] {inline(text)}" for text in session.ledger.plans.all_finished()]
