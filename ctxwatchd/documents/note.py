"""The recovery note."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.markdown import inline, item

NOTE_CHARS = 8_000  # Claude Code cuts a hook's output at 10,000


class Account(Struct, frozen=True):
    """What the user or the agent added with `save --note`. `text` is already redacted."""

    time: str
    text: str


def render_note(
    session: Session,
    view: View,
    *,
    heading_time: str,
    depth: Literal["quick", "full"] = "full",
    accounts: Sequence[Account] = (),
    budget: int = NOTE_CHARS,
) -> str:
    ledger = session.ledger
    lines = [
        f"# Crash Context — {heading_time}",
        "## Current Role",
        inline(f"{view.agent}, {view.model}, branch {view.branch}"),
        "## Current Task",
        f"- User: {inline(ledger.first_prompt)}",
        *(f"- Saved at {account.time}: {inline(account.text)}" for account in accounts),
        "## Unfinished",
        *(f"- {item(task.text)}" for task in ledger.open_tasks()),
        "## Key Decisions",
        *(f"- User: {inline(decision.text)}" for decision in ledger.decisions() if depth == "full"),
        "## User's Last Question",
        f"- User: {inline(ledger.last_prompt)}",
        "## Suggested Next Steps",
        *(f"- {item(task.text)}" for task in ledger.open_tasks()[:1]),
    ]
    return "\n".join(lines)[: budget - 1] + "\n"
