"""Picks the note that `resume` should print, among transcripts and notes that have outlived theirs."""

from contextlib import suppress
from typing import NamedTuple

from ctxwatchd.errors import UserError
from ctxwatchd.notes import shelf as shelves
from ctxwatchd.notes.index import STOPPED, NoteEntry, Shelf, need_of
from ctxwatchd.notes.publish import publish
from ctxwatchd.notes.render.note import NOTE_CHARS
from ctxwatchd.notes.save import note_text, take_snapshot
from ctxwatchd.project.documents import read_text
from ctxwatchd.reading.lookup import NoSessionError, find_session, is_caller, project_sessions
from ctxwatchd.reading.survey import Survey
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.moves import settle
from ctxwatchd.storage.paths import session_key
from ctxwatchd.storage.projects import filed_under
from ctxwatchd.storage.records import NewerFormatError


class Candidate(NamedTuple):
    project: str | None
    key: str
    entry: NoteEntry  # up to date with the transcript, where there is one
    survey: Survey | None

    def note(self) -> str:
        if self.survey:
            return note_text(self.survey, self.entry, NOTE_CHARS)
        text = read_text(shelves.note_path(self.project, self.key))
        if text is None:
            raise UserError(f"neither the transcript nor the note of {self.entry.id} is left")
        return text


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
        kept = [Candidate(shelf.project, key, shelf.entries[key], None) for shelf, key in shelves.with_id(prefix)]
        if len(kept) > 1:
            raise UserError(f"{prefix} could mean {', '.join(found.entry.id for found in kept[:5])}") from None
        if not kept:
            raise
        return kept[0]


def of_project(project: str | None, settings: Settings) -> list[Candidate]:
    """The one most in need of a successor comes first."""
    hours = settings.sessions.recent_hours
    found = {candidate.key: candidate for candidate in map(of_survey, project_sessions(project, settings, hours=hours))}
    shelf = _shelf_of(project)
    for key, entry in shelf.entries.items():
        if key not in found and (not entry.retired or not found):
            if entry.state != "crashed":
                entry.state = "ended"
            found[key] = Candidate(shelf.project, key, entry, None)
    shelf.entries |= {key: found[key].entry for key in shelf.entries.keys() & found.keys()}
    recent = max((candidate.entry.active for candidate in found.values()), default=0.0) - hours * 3600
    return sorted(found.values(), key=lambda candidate: _rank(candidate, shelf, recent), reverse=True)


def _rank(candidate: Candidate, shelf: Shelf, recent: float) -> tuple[bool | float, ...]:
    entry, survey = candidate.entry, candidate.survey
    need = need_of(entry, shelf) if entry.active >= recent else "none"
    # A session whose agent is known to be running still has its context.
    view = survey.view if survey else None
    running = view is not None and view.pid is not None and not view.cut_short and entry.handed_off != view.turns
    return (
        not (survey and is_caller(survey)),
        not entry.retired,
        need != "none" and (entry.state == "crashed" or not running),
        need != "none" and entry.state in STOPPED,
        need != "none",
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
    return publish(candidate.project, settings.for_project(candidate.project)).problem if shelf.published else ""
