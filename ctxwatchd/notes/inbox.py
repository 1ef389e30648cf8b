"""Leaves word for an agent's next hook call: advice when it is stuck, or a reminder after a compaction."""

from collections.abc import Collection
from pathlib import Path

from ctxwatchd.agents.hooks import hook_formats
from ctxwatchd.notes.render.note import render_reminder
from ctxwatchd.notes.render.state_dump import render_stuck_advice
from ctxwatchd.policy import Write
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.storage.files import read_text, write_private
from ctxwatchd.storage.layout import CLIENTS, INBOX, MAIL, session_file
from ctxwatchd.storage.paths import state_folder


def leave_word(session: Session, view: View, writes: Collection[Write]) -> None:
    if not ((hooks := hook_formats().get(view.agent)) and (inbox := session_file(INBOX, view.id))):
        return
    if "dump" in writes:
        write_private(Path(inbox), render_stuck_advice(session))
    elif "solved" in writes:
        Path(inbox).unlink(missing_ok=True)
    if "reminder" in writes and not hooks.starts_after_compaction and (reminder := render_reminder(session, view)):
        write_private(Path(inbox), f"{read_text(Path(inbox)) or ''}\n{reminder}".lstrip())
    if not Path(inbox).exists():
        return
    if hooks.tells_window and view.pid:  # without its mark, this client alone starts Python at its next call
        (state_folder() / CLIENTS / str(view.pid)).unlink(missing_ok=True)
    else:
        write_private(state_folder() / (MAIL + hooks.name), "1")
