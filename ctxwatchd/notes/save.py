"""Writes a session's note and its companion documents into the state directory. The project comes after, elsewhere."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.memory.stored import record_session, recurrence
from ctxwatchd.notes import shelf as shelves
from ctxwatchd.notes.index import SHELVED_NOTE_CHARS, NoteEntry, Shelf
from ctxwatchd.notes.render.checkpoint import render_checkpoint
from ctxwatchd.notes.render.companions import render_current, render_finished_tasks, render_journal_entry, render_tasks
from ctxwatchd.notes.render.export import Dialogue, export_name
from ctxwatchd.notes.render.note import Account, render_note
from ctxwatchd.notes.render.state_dump import render_state_dump, render_stuck_advice
from ctxwatchd.policy import Write
from ctxwatchd.project.documents import Copy, add_to_journal, archive_tasks, document_name, keep_document
from ctxwatchd.reading.reader import Reader
from ctxwatchd.reading.survey import Survey
from ctxwatchd.storage.files import write_private
from ctxwatchd.storage.layout import INBOX, QUICK_NOTE, session_file
from ctxwatchd.storage.paths import project_folder, session_key
from ctxwatchd.storage.records import NewerFormatError
from ctxwatchd.text.times import epoch_of, iso_time, local_time

_MAX_ACCOUNTS = 5


class Request(NamedTuple):
    """What `save` adds to a snapshot. A note that was asked for always returns to the project."""

    depth: Literal["quick", "full"]
    account: Account | None = None


class Snapshot(NamedTuple):
    copies: list[Copy]
    fresh: bool  # the note holds something that the user has not acknowledged


def note_text(survey: Survey, entry: NoteEntry | None, budget: int, depth: Literal["quick", "full"] = "full") -> str:
    heading_time = local_time(epoch_of(survey.view.updated) or survey.modified)
    accounts = entry.accounts if entry else ()
    return render_note(
        survey.session, survey.view, heading_time=heading_time, depth=depth, accounts=accounts, budget=budget
    )


def take_snapshot(
    survey: Survey,
    writes: Collection[Write],
    now: float,
    *,
    born: float = 0.0,
    request: Request | None = None,
    handoff: str = "",
) -> Snapshot:
    """`born` is when the transcript was seen to appear, if it was. `handoff` is why the session is passed on."""
    session, view, settings, _ = survey
    project, moment = view.project, datetime.fromtimestamp(now).astimezone()
    fresh, copies = False, []
    if {"note", "unlisted note", "standing"} & set(writes):
        with shelves.changing(project) as shelf:
            if "note" in writes or "unlisted note" in writes:
                fresh = _shelve(shelf, survey, now, born, request)
                shelf.entries[session_key(view.agent, view.id)].unlisted = "note" not in writes
            _update_standing(shelf, survey)
            shelves.tidy(shelf, settings, now)
    if "note" in writes:
        copies += _keep(survey, "current", render_current(session, view))
        if view.open_tasks or view.finished_tasks or "journal" in writes:
            copies += _keep(survey, "tasks", render_tasks(session, view))
            archive_tasks(project, render_finished_tasks(session), moment.date())
    if "checkpoint" in writes:
        copies += _keep(survey, "checkpoint", render_checkpoint(session, view, now=iso_time(now)))
    if "journal" in writes:
        reason = "saved on request" if request else "crashed" if view.state == "crashed" else "context in danger"
        entry = render_journal_entry(session, view, time=local_time(survey.modified), reason=reason)
        copies += add_to_journal(project, entry, moment.date(), settings)
    if "dump" in writes:
        earlier = recurrence(project, view.id, view.alerts[-1].signature)
        copies += _keep(survey, "state", render_state_dump(session, view, time=local_time(now), recurrence=earlier))
    if ("dump" in writes or "solved" in writes) and (inbox := session_file(INBOX, view.id)):
        if "dump" in writes:
            write_private(Path(inbox), render_stuck_advice(session))
        else:
            Path(inbox).unlink(missing_ok=True)
    if "memory" in writes:
        handoff = handoff or ("saved on request" if request else "crashed" if "export" in writes else "")
        with suppress(NewerFormatError):  # `status` says so, and the note need not suffer
            for name, text in record_session(project, session, view, now=moment, handoff=handoff).items():
                copies += keep_document(project, name, text, settings)
    return Snapshot(copies, fresh or "export" in writes)


def export_dialogue(survey: Survey, now: float) -> list[Copy]:
    """Reads the whole transcript again, since state holds only excerpts."""
    _, view, settings, _ = survey
    dialogue, day = Dialogue(), datetime.fromtimestamp(now).astimezone().date()
    Reader(AGENTS[view.agent], Path(view.transcript), settings, dialogue.listen).read_to_end()
    with shelves.changing(view.project) as shelf:
        entry = shelf.entries.get(session_key(view.agent, view.id))
        number = 1 + sum(1 for _ in (project_folder(view.project) / "export").glob(f"{day:%y%m%d}/*.md"))
        name = entry.export if entry and entry.export else export_name(view, day=day, number=number)
        if entry:
            entry.export = name
        return keep_document(view.project, "export", dialogue.render(view), settings, file=name)


def _shelve(shelf: Shelf, survey: Survey, now: float, born: float, request: Request | None) -> bool:
    session, view = survey.session, survey.view
    key = session_key(view.agent, view.id)
    if key not in shelf.entries:
        begun = max(born, epoch_of(view.started)) or survey.modified
        shelf.entries[key] = NoteEntry(agent=view.agent, id=view.id, begun=min(begun, survey.modified), steps=-1)
    entry = shelf.entries[key]
    if request:
        entry.handed_off = view.turns
    if request and request.account:
        entry.accounts = [*entry.accounts[1 - _MAX_ACCOUNTS :], request.account]
    fresh = request is not None or entry.steps != session.steps
    if fresh:
        entry.retired = entry.offered = False
    entry.transcript = view.transcript
    entry.steps, entry.saved = session.steps, now
    write_private(shelves.note_path(view.project, key), note_text(survey, entry, SHELVED_NOTE_CHARS), durable=True)
    quick = shelves.session_folder(view.project, key) / QUICK_NOTE
    if request and request.depth == "quick":
        write_private(quick, note_text(survey, entry, SHELVED_NOTE_CHARS, "quick"))
    else:
        quick.unlink(missing_ok=True)
    return fresh


def _update_standing(shelf: Shelf, survey: Survey) -> None:
    view = survey.view
    if entry := shelf.entries.get(session_key(view.agent, view.id)):
        entry.follow(view, survey.modified, survey.settings.notes.inject_minutes)


def _keep(survey: Survey, name: str, text: str) -> list[Copy]:
    """The session keeps its own, and the project shows the newest."""
    view = survey.view
    write_private(shelves.session_folder(view.project, session_key(view.agent, view.id)) / document_name(name), text)
    return keep_document(view.project, name, text, survey.settings)
