"""The short documents that go with a note: `current`, `tasks` and the journal."""

from ctxwatchd.notes.render.wording import call_phrase, in_flight, status_lines
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.figures import counted, short_id
from ctxwatchd.text.markdown import code, inline

MAX_CURRENT_BYTES = 1_000  # small enough to load at every start
MAX_TASKS_BYTES = 3_000  # finished tasks move to an archive
_REMAINDER_BYTES = 30  # for the line that counts what did not fit
_MAX_PER_KIND = 3


def render_current(session: Session, view: View) -> str:
    text = "# Current\n\n"
    for line in status_lines(session, view, limit=110):
        if len(f"{text}{line}\n".encode()) <= MAX_CURRENT_BYTES:
            text += f"{line}\n"
    return text


def render_tasks(session: Session, view: View) -> str:
    ledger = session.ledger
    tasks, done = ledger.open_tasks(), len(ledger.finished_tasks())
    progress = f"{done} of {counted(done + len(tasks), 'task')} done" if done or tasks else "No task list"
    text = f"# Tasks\n\n{progress}; session {code(short_id(view.id))}, context at {view.fill}.\n\n"
    lines = [
        f"- [>] {inline(task.text)} (in progress)" if task.status == "in_progress" else f"- [ ] {inline(task.text)}"
        for task in sorted(tasks, key=lambda task: task.status != "in_progress")
    ]
    if not lines and view.unfinished and view.task:
        lines = [f"- [>] {inline(view.task)} (in progress)"]
    if lines:
        lines[1:1] = [f"  - In flight: {inline(call_phrase(call, session, 120))}" for call in in_flight(session)[-1:]]
    for shown, line in enumerate(lines):
        if len(f"{text}{line}\n".encode()) > MAX_TASKS_BYTES - _REMAINDER_BYTES:
            return f"{text}- … and {len(lines) - shown} more\n"
        text += f"{line}\n"
    return text if lines else f"{text}Nothing is open.\n"


def render_finished_tasks(session: Session) -> list[str]:
    """Lines for the archive, oldest first, without line ends."""
    return [f"- [x] {inline(text)}" for text in session.ledger.plans.all_finished()]


def render_journal_entry(session: Session, view: View, *, time: str, reason: str) -> str:
    ledger = session.ledger
    lines = [
        *status_lines(session, view, limit=200),
        *(f"- Done: {inline(text)}" for text in ledger.plans.all_finished()[-_MAX_PER_KIND:]),
        *(f"- Committed: {inline(f'{one.id} {one.subject}')}" for one in ledger.work.commits[-_MAX_PER_KIND:]),
        *(f"- Decided ({one.by}): {inline(one.text)}" for one in ledger.decisions()[:_MAX_PER_KIND]),
    ]
    return f"## {inline(time)} — {inline(reason)}\n\n" + "".join(f"{line}\n" for line in lines)
