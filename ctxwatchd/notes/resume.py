"""Picks the note that `resume` should print, among transcripts and notes that have outlived theirs."""

from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from ctxwatchd.errors import UserError
from ctxwatchd.notes import shelf as shelves
from ctxwatchd.notes.index import STOPPED, NoteEntry, Shelf, standing_of
from ctxwatchd.notes.publish import publish
from ctxwatchd.notes.render.moved import render_moved, with_moved
from ctxwatchd.notes.render.note import NOTE_CHARS
from ctxwatchd.notes.save import edited_files, note_text, take_snapshot
from ctxwatchd.notes.sections import CARRY_ON
from ctxwatchd.project.worktree import history_since, look_at
from ctxwatchd.reading.lookup import NoSessionError, find_session, is_caller, project_sessions
from ctxwatchd.reading.survey import Survey
from ctxwatchd.session.worktree import Worktree
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.files import read_text
from ctxwatchd.storage.moves import settle
from ctxwatchd.storage.paths import session_key
from ctxwatchd.storage.projects import filed_under
from ctxwatchd.storage.records import NewerFormatError


class Candidate(NamedTuple):
    project: str | None
    key: str
    entry: NoteEntry  # up to date with the transcript, where there is one
    survey: Survey | None

    @property
    def is_planned(self) -> bool:
        """Whether it was saved by hand in its last turn."""
        return self.survey is not None and self.entry.handed_off == self.survey.view.turns

    def note(self, *, titled: bool = False) -> str:
        """With what has moved in the repository since. `titled` adds a first line that names the task."""
        then = shelves.recorded_worktree(self.project, self.key)
        now = look_at(
            self.project, {*(then.changed if then else ()), *(edited_files(self.survey) if self.survey else ())}
        )
        moved = self._moved(then, now) if now else ""
        title = f"{CARRY_ON}{self.entry.task}\n\n" * bool(titled and self.entry.task)
        if self.survey:
            is_current = then and then.steps == self.survey.session.steps
            worktree = then if is_current else now and replace(now, branch=self.survey.view.branch or now.branch)
            text = note_text(self.survey, self.entry, worktree, NOTE_CHARS - len(title + moved))
        elif not (text := read_text(shelves.note_path(self.project, self.key)) or ""):
            raise UserError(f"neither the transcript nor the note of {self.entry.id} is left")
        return title + with_moved(text, moved)

    def _moved(self, then: Worktree | None, now: Worktree) -> str:
        if self.survey and then and then.steps != self.survey.session.steps:
            then = None  # the session worked on, so the difference is partly its own
        history = history_since(now, then.head if then else "", then.seen if then else self.entry.active)
        return render_moved(then, now, history, self.survey.view.branch if self.survey else None)


def _shelf_of(project: str | None) -> Shelf:
    with suppress(OSError):  # the transcript alone is enough for a note
        return shelves.read_shelf(project and filed_under(project))
    return Shelf(project=project)


def of_survey(survey: Survey) -> Candidate:
    view = survey.view
    key = session_key(view.agent, view.id)
    entry = _shelf_of(view.project).entries.get(key) or NoteEntry(agent=view.agent, id=view.id)
    entry.retired &= entry.steps == survey.session.steps
    entry.follow(view, survey.modified, survey.settings.notes.inject_minutes)
    return Candidate(view.project, key, entry, survey)


def by_id(prefix: str, settings: Settings) -> Candidate:
    try:
        return of_survey(find_session(prefix, settings))
    except NoSessionError:
        stored = shelves.with_id(prefix, settings)
        kept = [Candidate(shelf.project, key, shelf.entries[key], None) for shelf, key in stored]
        if len(kept) > 1:
            raise UserError(f"{prefix} could mean {', '.join(found.entry.id for found in kept[:5])}") from None
        if not kept:
            raise
        return kept[0]


def of_project(project: str | None, settings: Settings) -> list[Candidate]:
    """The one most in need of a successor comes first. The session that asks is left out, unless it is alone."""
    hours = settings.sessions.recent_hours
    found = {candidate.key: candidate for candidate in map(of_survey, project_sessions(project, settings, hours=hours))}
    shelf = _shelf_of(project)
    for key, entry in shelf.entries.items():
        if key not in found and (not entry.retired or not found) and not shelves.holds_excluded(shelf, key, settings):
            if entry.state != "crashed":
                entry.state = "ended"
            found[key] = Candidate(shelf.project, key, entry, None)
    shelf.entries |= {key: found[key].entry for key in shelf.entries.keys() & found.keys()}
    recent = max((candidate.entry.active for candidate in found.values()), default=0.0) - hours * 3600
    callers = [
        candidate.survey.view for candidate in found.values() if candidate.survey and is_caller(candidate.survey)
    ]
    others = [one for one in found.values() if not (one.survey and one.survey.view in callers)] or [*found.values()]
    # A hook may have passed a note to the caller a moment ago. Asking for it then means that same one.
    passed = [view.continues for view in callers if view.turns <= 1]
    return sorted(others, key=lambda one: (one.entry.id in passed, *_rank(one, shelf, recent)), reverse=True)


def _rank(candidate: Candidate, shelf: Shelf, recent: float) -> tuple[bool | float, ...]:
    entry, survey = candidate.entry, candidate.survey
    standing = standing_of(entry, shelf) if entry.active >= recent else "none"
    # A session whose agent is known to be running still has its context.
    view = survey.view if survey else None
    running = view is not None and view.pid is not None and not (entry.cut_off_by or candidate.is_planned)
    return (
        not entry.retired,
        standing != "none" and (entry.state == "crashed" or not running),
        standing != "none" and (entry.state in STOPPED or bool(entry.cut_off_by)),
        standing != "none",
        entry.active,
    )


def retire(candidate: Candidate, settings: Settings, now: float) -> str:
    """Takes the note out of the project's file; the state directory keeps it. Returns why that failed, if it did."""
    settle(candidate.project)
    try:
        if candidate.survey and settings.privacy.store_text:
            take_snapshot(candidate.survey, {"note", "memory"}, now, handoff="resumed")
        with shelves.changing(candidate.project) as shelf:
            if entry := shelf.entries.get(candidate.key):
                entry.retired = True
    except NewerFormatError as error:
        return str(error)
    return (
        publish(candidate.project, settings.for_project(candidate.project)).problem
        if shelf.published or shelf.detour
        else ""
    )
