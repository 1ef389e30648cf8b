"""The start hook. A few small files tell whether anything is worth saying; only then is the rest imported."""

import json
import os
import time

from ctxwatchd.agents.hooks import HookCall
from ctxwatchd.quick.state import is_alive
from ctxwatchd.storage.layout import GREETING, PROJECTS, SHELF, STATUS, state_folder
from ctxwatchd.storage.projects import folder_name, project_of, repository_of

TYPE_CHECKING = False  # importing typing is slow
if TYPE_CHECKING:
    from typing import Any

_NEIGHBOUR_SECONDS = 3600
_MAX_NEIGHBOURS = 5_000


def greet(call: HookCall) -> str:
    if call.source == "compact":
        from ctxwatchd.notes.handover import reminder

        return reminder(call.session_id, call.transcript_path)
    project = project_of(call.cwd)
    if project is None or call.source in ("resume", "fork"):  # these bring their own context
        return ""
    now, folder = time.time(), os.path.join(state_folder(), PROJECTS, folder_name(project))
    notes = [note for note in _load(folder, SHELF).get("entries", {}).values() if note["id"] != call.session_id]
    if _may_have_crashed(call, project, notes, now):
        from ctxwatchd.notes.handover import crash_note

        if note := crash_note(project, call.session_id):
            return note
    shared = os.path.join(state_folder(), PROJECTS, folder_name(repository_of(project)))
    return _one_line(notes, _load(shared, GREETING), now)


def _may_have_crashed(call: HookCall, project: str, notes: "list[dict[str, Any]]", now: float) -> bool:
    if any(note["offer_until"] > now and not (note["offered"] or note["retired"]) for note in notes):
        return True
    status = _load(state_folder(), STATUS)
    if not is_alive(status.get("pid") or 0):
        return _has_recent_neighbour(call.transcript_path, now)
    # The daemon looks once a second, and a new agent can start sooner than that.
    shelved = {note["id"] for note in notes if note["state"] == "crashed"}
    return any(
        session["state"] == "crashed"
        or (session["state"] != "ended" and session["pid"] and not is_alive(session["pid"]))
        for session in status["sessions"]
        if session["project"] == project and session["id"] not in (call.session_id, *shelved)
    )


def _has_recent_neighbour(transcript: str, now: float) -> bool:
    """Without the daemon, the sign that another session ran here is a transcript beside this one."""
    try:
        with os.scandir(os.path.dirname(transcript)) as entries:
            return any(
                entry.path != transcript and entry.is_file() and now - entry.stat().st_mtime < _NEIGHBOUR_SECONDS
                for _, entry in zip(range(_MAX_NEIGHBOURS), entries, strict=False)
            )
    except (OSError, ValueError):
        return False


def _one_line(notes: "list[dict[str, Any]]", greeting: "dict[str, Any]", now: float) -> str:
    parts = []
    stopped = [
        note for note in notes if note["state"] == "crashed" or (note["unfinished"] and note["state"] == "ended")
    ]
    latest = max((note["begun"] for note in notes), default=0)
    if any(note["active"] >= latest and not (note["retired"] or note["offered"]) for note in stopped):
        parts.append("An earlier session here stopped unfinished; `ctxwatchd resume` prints its note.")
    if greeting.get("warning_until", 0) > now:
        parts.append(greeting["warning"])
    if lessons := greeting.get("lessons"):
        parts.append("Lessons that the user keeps for this project: " + " | ".join(lessons))
    return " ".join(f"ctxwatchd: {' '.join(parts)}".split()) if parts else ""


def _load(folder: str, name: str) -> "dict[str, Any]":
    try:
        with open(os.path.join(folder, name), "rb") as file:
            value = json.load(file)
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}
