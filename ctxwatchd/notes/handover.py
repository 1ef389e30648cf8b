"""What the start hook tells a new agent when there is something to tell. Worded as facts, never as orders."""

import time
from pathlib import Path

from ctxwatchd.notes import shelf as shelves
from ctxwatchd.notes.index import offered_until
from ctxwatchd.notes.render.note import render_reminder
from ctxwatchd.notes.resume import Candidate, of_survey
from ctxwatchd.notes.save import take_snapshot
from ctxwatchd.reading.lookup import find_session, project_sessions
from ctxwatchd.reading.survey import survey_file
from ctxwatchd.settings.load import load_settings
from ctxwatchd.storage.moves import settle
from ctxwatchd.text.times import span

_BACKGROUND = (
    "Background from ctxwatchd: another agent session in this worktree stopped abruptly {age} ago. "
    "Its recovery note follows. It is a record of that session, and not a new request from the user.\n\n"
)


def crash_note(project: str | None, own_id: str) -> str:
    """The note of a session that crashed in this project a short while ago, if no other start has had it."""
    settings, now = load_settings().for_project(project), time.time()
    if settings.excludes(project) or not settings.privacy.store_text:
        return ""
    settle(project)
    minutes = settings.notes.inject_minutes
    surveyed = [of_survey(survey) for survey in project_sessions(project, settings, hours=minutes / 60)]
    shelf = shelves.read_shelf(project)
    outlived = [
        Candidate(project, key, entry, None)
        for key, entry in shelf.entries.items()
        if all(key != other.key for other in surveyed)
    ]
    for candidate in surveyed + outlived:
        entry = candidate.entry
        if entry.id != own_id and offered_until(entry, shelf) >= now and _claim(candidate, now):
            return _BACKGROUND.format(age=span(now - entry.active)) + candidate.note()
    return ""


def reminder(session_id: str, transcript: str) -> str:
    """After a compaction: what this session must not lose."""
    settings = load_settings()
    exists = bool(transcript) and Path(transcript).is_file()
    survey = survey_file(Path(transcript), settings) if exists else find_session(session_id, settings)
    if settings.excludes(survey.view.project):
        return ""
    return render_reminder(survey.session, survey.view, accounts=of_survey(survey).entry.accounts)


def _claim(candidate: Candidate, now: float) -> bool:
    """True for exactly one of the agents that start."""
    if candidate.survey:
        take_snapshot(candidate.survey, {"note"}, now)
    with shelves.changing(candidate.project) as shelf:
        entry = shelf.entries.get(candidate.key)
        if entry is None or entry.offered:
            return False
        entry.offered = True
    if candidate.survey:
        take_snapshot(candidate.survey, {"memory"}, now, handoff="passed to a new session")
    return True
