"""The start hook. A few small files tell whether anything is worth saying; only then is the rest imported."""

import os
import re
import time

from ctxwatchd.agents.hooks import NOTE_VARIABLE, HookCall, HookFormat
from ctxwatchd.quick.exclusion import is_excluded
from ctxwatchd.quick.state import is_alive, parsed, read_bytes, take_from_inbox
from ctxwatchd.storage.layout import GREETING, INBOX, PROJECTS, SHELF, STATUS, TOLD, session_file
from ctxwatchd.storage.projects import filed_under, folder_name, project_of, repository_of

TYPE_CHECKING = False  # importing typing is slow
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_NEIGHBOUR_SECONDS = 5 * 3600  # as long as a usage limit commonly lasts
_MAX_NEIGHBOURS = 5_000
_END_BYTES = 32 << 10


def greet(form: HookFormat, call: HookCall) -> tuple[str, str]:
    """For the model, and for the user."""
    if call.source == "compact":
        from ctxwatchd.notes.handover import reminder

        return reminder(call.session_id, call.transcript_path), ""
    project = project_of(call.cwd)
    if project is None or call.source in ("resume", "fork"):  # these bring their own context
        return "", ""
    now, shelf = time.time(), _shelf(project)
    # `resume --with` names the file that it left for the agent that it started.
    note, shown = take_from_inbox(os.environ.get(NOTE_VARIABLE, "")), "ctxwatchd passed on the note."
    if not note and _may_have_stopped(form, call, project, shelf, now) and not is_excluded(call.cwd):
        from ctxwatchd.notes.handover import waiting_note

        note, shown = waiting_note(project, call.session_id, after_clear=call.source == "clear")
        shelf = _shelf(project)
    if note:
        if not form.records_answers:
            _keep(TOLD, call.session_id, note)
        return note, shown
    unclaimed = any(session != call.session_id for session in shelf.get("unclaimed", ()))
    line = _one_line(unclaimed, _load(repository_of(project), GREETING), now)
    return "" if line and is_excluded(call.cwd) else line, ""


def greet_later(form: HookFormat, call: HookCall) -> tuple[str, str]:
    """Leaves the greeting for the session's next hook call."""
    if text := greet(form, call)[0]:
        _keep(INBOX, call.session_id, text)
    return "", ""


def _keep(folder: str, session_id: str, note: str) -> None:
    from pathlib import Path

    from ctxwatchd.storage.files import write_private

    if path := session_file(folder, session_id):
        write_private(Path(path), note)


def _shelf(project: str) -> "dict[str, Any]":
    shelf = _load(project, SHELF)
    if shelf and "offers" not in shelf:  # an older release wrote it, without saying which notes to offer
        import msgspec

        from ctxwatchd.notes.index import decide
        from ctxwatchd.notes.shelf import read_shelf

        decide(whole := read_shelf(filed_under(project)))
        shelf = msgspec.to_builtins(whole)
    return shelf


def _may_have_stopped(form: HookFormat, call: HookCall, project: str, shelf: "dict[str, Any]", now: float) -> bool:
    if any(until > now and session != call.session_id for session, until in shelf.get("offers", {}).items()):
        return True
    notes = shelf.get("entries", {}).values()
    lent = (note for note in notes if note.get("receiver_pid") and note["offer_until"] > now and not note["retired"])
    if any(note["offered"] and not is_alive(note["receiver_pid"]) for note in lent):
        return True
    status: dict[str, Any] = parsed(read_bytes(STATUS))
    if not is_alive(status.get("pid")) and _has_stopped_neighbour(form, call.transcript_path, notes, now):
        return True
    # The daemon may not have seen it yet, or may have gone down with the agent.
    shelved = {note.get("id") for note in notes if note.get("state") == "crashed" or note.get("cut_off_by")}
    return any(
        session["state"] == "crashed"
        or (session.get("needs") in ("limit", "error") and session["tool_calls"])
        or (session["state"] != "ended" and session["pid"] and not is_alive(session["pid"]))
        for session in status.get("sessions", ())
        if session["project"] == project and session["id"] not in (call.session_id, *shelved)
        if not session.get("continued_by")
    )


def _has_stopped_neighbour(form: HookFormat, transcript: str, notes: "Iterable[dict[str, Any]]", now: float) -> bool:
    """Without the daemon: a transcript beside this one whose client is gone, or that ends on an error."""
    expired = {note.get("transcript"): note.get("saved", 0) for note in notes if 0 < note.get("offer_until", 0) < now}
    try:
        lost = [f"{session}.jsonl" for session, pid in form.clients(transcript) if not is_alive(pid)]
        with os.scandir(os.path.dirname(transcript)) as entries:
            return any(
                entry.name in lost or re.search(form.error_mark, _end_of(entry.path))
                for _, entry in zip(range(_MAX_NEIGHBOURS), entries, strict=False)
                if entry.path != transcript and entry.is_file()
                if entry.stat().st_mtime > max(now - _NEIGHBOUR_SECONDS, expired.get(entry.path, 0))
            )
    except (OSError, ValueError):
        return False


def _end_of(path: str) -> bytes:
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _END_BYTES))
        return file.read(_END_BYTES)


def _one_line(unclaimed: bool, greeting: "dict[str, Any]", now: float) -> str:
    parts = []
    if unclaimed:
        parts.append("An earlier session here stopped unfinished; `ctxwatchd resume` prints its note.")
    if greeting.get("warning_until", 0) > now:
        parts.append(greeting["warning"])
    if lessons := greeting.get("lessons"):
        parts.append("Lessons that the user keeps for this project: " + " | ".join(lessons))
    return " ".join(f"ctxwatchd: {' '.join(parts)}".split()) if parts else ""


def _load(project: str, name: str) -> "dict[str, Any]":
    return parsed(read_bytes(PROJECTS, folder_name(filed_under(project)), name))
