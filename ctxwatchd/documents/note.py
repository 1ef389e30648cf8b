"""The recovery note."""

from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View

NOTE_CHARS = 8_000  # Claude Code cuts a hook's output at 10,000


def render_note(session: Session, view: View, *, heading_time: str, budget: int = NOTE_CHARS) -> str:
    ledger = session.ledger
    lines = [
        f"# Crash Context — {heading_time}",
        "## Current Role",
        f"{view.agent}, {view.model}",
        "## Current Task",
        ledger.headline(),
        "## Unfinished",
        *(f"- {task.text}" for task in ledger.open_tasks()),
    ]
    return "\n".join(lines)[: budget - 1] + "\n"
