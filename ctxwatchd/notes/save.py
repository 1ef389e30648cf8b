"""Writes a session's note and its companion documents into the state directory. The project comes after, elsewhere."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.memory.stored import record_session, recurrence
from ctxwatchd.notes import shelf as shelves
from ctxwatchd.notes.inbox import leave_word
from ctxwatchd.notes.index import SHELVED_NOTE_CHARS, NoteEntry, Shelf, take_back_offer
from ctxwatchd.notes.render.checkpoint import render_checkpoint
from ctxwatchd.notes.render.companions import render_current, render_finished_tasks, render_journal_entry, render_tasks
from ctxwatchd.notes.render.export import Dialogue, export_name
from ctxwatchd.notes.render.note import Account, render_note
from ctxwatchd.notes.render.state_dump import render_state_dump
from ctxwatchd.policy import Write
from ctxwatchd.project.documents import Copy, add_to_journal, archive_tasks, document_name, keep_document
from ctxwatchd.project.worktree import look_at
from ctxwatchd.reading.reader import Reader
from ctxwatchd.reading.survey import Survey
from ctxwatchd.session.worktree import Worktree, inside
from ctxwatchd.storage.files import write_private
from ctxwatchd.storage.layout import QUICK_NOTE, WORKTREE
from ctxwatchd.storage.paths import project_folder, session_key
from ctxwatchd.storage.projects import project_of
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
    left: Collection[str] = ()  # projects that the session has moved away from, and whose files still show its note


def note_text(
    survey: Survey, entry: NoteEntry, worktree: Worktree | None, budget: int, depth: Literal["quick", "full"] = "full"
) -> str:
    return render_note(
        survey.session,
        survey.view,
        heading_time=local_time(epoch_of(survey.view.updated) or survey.modified),
        depth=depth,
        accounts=entry.accounts,
        paused=bool(entry.accounts) and entry.handed_off == survey.view.turns,
        worktree=worktree,
        budget=budget,
    )


def take_snapshot(
    survey: Survey,
    writes: Collection[Write],
    now: float,
    *,
    born: float = 0.0,
    request: Request | None = None,
    handoff: str = "",
    watched: bool = False,
) -> Snapshot:
    """`born` is when the transcript was seen to appear, if it was. `handoff` is why the session is passed on.

    `watched` is whether its last lines were read as they came, so that the worktree is still as it left it.
    """
    session, view, settings, *_ = survey
    project, moment = view.project, datetime.fromtimestamp(now).astimezone()
    fresh, copies, left = False, [], _earlier_entries(survey) if "note" in writes else {}
    if {"note", "unlisted note", "standing"} & set(writes):
        worktree = _worktree(survey, look="note" in writes and (watched or request is not None), again=bool(request))
        key = session_key(view.agent, view.id)
        with shelves.changing(project) as shelf:
            if request or not _is_overtaken(survey, shelf.entries.get(key)):
                if "note" in writes or "unlisted note" in writes:
                    for moved in left.values():
                        shelf.entries.setdefault(key, replace(moved, export="", steps=-1))
                    fresh = _shelve(shelf, survey, worktree, now, born, request)
                    shelf.entries[key].unlisted = "note" not in writes
                _update_standing(shelf, survey)
            shelves.tidy(shelf, settings, now)
    for old in left:  # only now that the new note is safe
        with shelves.changing(old) as shelf:
            shelves.discard(shelf, session_key(view.agent, view.id))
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
    if {"dump", "solved", "reminder"} & set(writes):
        leave_word(session, view, writes)
    if "memory" in writes:
        handoff = handoff or ("saved on request" if request else "crashed" if "export" in writes else "")
        with suppress(NewerFormatError):  # `status` says so, and the note need not suffer
            for name, text in record_session(project, session, view, now=moment, handoff=handoff).items():
                copies += keep_document(project, name, text, settings)
    return Snapshot(copies, fresh or "export" in writes, left)


def export_dialogue(survey: Survey, now: float) -> list[Copy]:
    """Reads the whole transcript again, since state holds only excerpts."""
    _, view, settings, *_ = survey
    dialogue, day = Dialogue(), datetime.fromtimestamp(now).astimezone().date()
    Reader(AGENTS[view.agent], Path(view.transcript), settings, dialogue.listen).read_to_end()
    with shelves.changing(view.project) as shelf:
        entry = shelf.entries.get(session_key(view.agent, view.id))
        number = 1 + sum(1 for _ in (project_folder(view.project) / "export").glob(f"{day:%y%m%d}/*.md"))
        name = entry.export if entry and entry.export else export_name(view, day=day, number=number)
        if entry:
            entry.export = name
        return keep_document(view.project, "export", dialogue.render(view), settings, file=name)


def edited_files(survey: Survey) -> list[str]:
    """As git would name them."""
    session = survey.session
    return [inside(survey.view.project or "", session.on_this_machine(path)) for path in session.ledger.work.files]


def _is_overtaken(survey: Survey, entry: NoteEntry | None) -> bool:
    """A hook or a command can shelve later lines while the daemon's snapshot waits. A rewritten transcript is newer."""
    return entry is not None and survey.session.steps < entry.steps and survey.modified < entry.active


def _earlier_entries(survey: Survey) -> dict[str, NoteEntry]:
    """The session's notes in projects where it no longer is."""
    session, view = survey.session, survey.view
    folders = {*map(survey.settings.watch.on_this_machine, session.left), *session.left, session.cwd} - {session.folder}
    key, projects = session_key(view.agent, view.id), {project_of(folder) for folder in folders} - {view.project}
    return {old: entry for old in projects if old and (entry := shelves.read_shelf(old).entries.get(key))}


def _worktree(survey: Survey, *, look: bool, again: bool) -> Worktree | None:
    """As git saw it after the session's last step. A later look would take in what others have done since."""
    view, steps = survey.view, survey.session.steps
    key = session_key(view.agent, view.id)
    known = shelves.recorded_worktree(view.project, key)
    is_current = known is not None and known.steps == steps
    # A call that was in flight at the last look may have changed files since.
    if (
        look
        and (again or not is_current or survey.session.open_calls)
        and (found := look_at(view.project, edited_files(survey)))
    ):
        found.steps = steps
        shelves.WORKTREE_FORMAT.write(shelves.session_folder(view.project, key) / WORKTREE, found)
        return found
    return known if is_current else None


def _shelve(
    shelf: Shelf, survey: Survey, worktree: Worktree | None, now: float, born: float, request: Request | None
) -> bool:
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
        entry.retired, entry.offered, entry.declined_by = False, False, []
    entry.transcript = view.transcript
    entry.steps, entry.saved = session.steps, now
    note = note_text(survey, entry, worktree, SHELVED_NOTE_CHARS)
    write_private(shelves.note_path(view.project, key), note, durable=True)
    quick = shelves.session_folder(view.project, key) / QUICK_NOTE
    if request and request.depth == "quick":
        write_private(quick, note_text(survey, entry, worktree, SHELVED_NOTE_CHARS, "quick"))
    else:
        quick.unlink(missing_ok=True)
    return fresh


def _update_standing(shelf: Shelf, survey: Survey) -> None:
    view = survey.view
    if entry := shelf.entries.get(session_key(view.agent, view.id)):
        entry.follow(view, survey.modified, survey.settings.notes.inject_minutes)
    if declined := survey.session.thread.declined:
        take_back_offer(shelf, declined, view.id)


def _keep(survey: Survey, name: str, text: str) -> list[Copy]:
    """The session keeps its own, and the project shows the newest."""
    view = survey.view
    write_private(shelves.session_folder(view.project, session_key(view.agent, view.id)) / document_name(name), text)
    return keep_document(view.project, name, text, survey.settings)
