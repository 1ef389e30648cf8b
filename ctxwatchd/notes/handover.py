"""What the start hook tells a new agent when there is something to tell. Worded as facts, never as orders."""

import time
from pathlib import Path

from ctxwatchd.agents.common.processes import ancestors, calling_program, is_running
from ctxwatchd.notes import shelf as shelves
from ctxwatchd.notes.index import Shelf, offered_until, take_back_offer
from ctxwatchd.notes.render.note import render_for_summariser, render_reminder
from ctxwatchd.notes.resume import Candidate, of_survey
from ctxwatchd.notes.save import take_snapshot
from ctxwatchd.policy import has_work_to_hand_over
from ctxwatchd.reading.lookup import find_session, project_sessions
from ctxwatchd.reading.survey import Survey, survey_file
from ctxwatchd.settings.exclusion import is_excluded
from ctxwatchd.settings.load import load_settings
from ctxwatchd.storage.moves import settle
from ctxwatchd.text.times import span

_BACKGROUND = (
    "Background from ctxwatchd: another agent session in this worktree {stopped} {age} ago. "
    "Its recovery note follows. It is a record of that session, and not a new request from the user.\n\n"
)
_SHOWN = "ctxwatchd passed on the note of a session that {stopped} {age} ago: {task}"
_STOPPED = {"limit": "hit a usage limit", "error": "was stopped by an API error", "": "stopped abruptly"}


def waiting_note(project: str | None, own_id: str, *, after_clear: bool) -> tuple[str, str]:
    """The note of a session that was cut off in this project, if no other start has had it; and a line for the user."""
    settings, now = load_settings().for_project(project), time.time()
    if is_excluded(settings.watch.exclude, project) or not settings.privacy.store_text:
        return "", ""
    settle(project)
    hours = max(settings.notes.inject_minutes / 60, settings.sessions.recent_hours)
    surveys = project_sessions(project, settings, hours=hours)
    surveyed, shelf = [of_survey(survey) for survey in surveys], shelves.read_shelf(project)
    outlived = [
        Candidate(project, key, entry, None)
        for key, entry in shelf.entries.items()
        if all(key != other.key for other in surveyed) and not shelves.holds_excluded(shelf, key, settings)
    ]
    for candidate in surveyed + outlived:
        entry, alone = candidate.entry, Shelf(entries={candidate.key: candidate.entry})
        decliners = [survey.view.id for survey in surveys if survey.session.thread.declined == entry.id]
        has_spoken = any(survey.view.id == entry.receiver for survey in surveys)
        if entry.offered and entry.receiver_pid and not (has_spoken or is_running(entry.receiver_pid)):
            decliners.append(entry.receiver)  # it was closed before any prompt
        for decliner in decliners:
            take_back_offer(alone, entry.id, decliner)
        if entry.id == own_id or offered_until(entry, shelf) < now or not _is_wanted(candidate, after_clear):
            continue
        if _claim(candidate, own_id, decliners, now):
            facts = {"stopped": _STOPPED[entry.cut_off_by], "age": span(now - entry.active), "task": entry.task}
            return _BACKGROUND.format(**facts) + candidate.note(), _SHOWN.format(**facts)
    return "", ""


def reminder(session_id: str, transcript: str) -> str:
    """After a compaction: what this session must not lose."""
    if survey := _own(session_id, transcript):
        return render_reminder(survey.session, survey.view, accounts=of_survey(survey).entry.accounts)
    return ""


def for_the_summariser(session_id: str, transcript: str) -> str:
    """Before a compaction: what its summary must keep."""
    return render_for_summariser(survey.session) if (survey := _own(session_id, transcript)) else ""


def _own(session_id: str, transcript: str) -> Survey | None:
    settings = load_settings()
    exists = bool(transcript) and Path(transcript).is_file()
    survey = survey_file(Path(transcript), settings) if exists else find_session(session_id, settings)
    return None if is_excluded(settings.watch.exclude, *survey.session.folders, survey.view.project) else survey


def _is_wanted(candidate: Candidate, after_clear: bool) -> bool:
    """After /clear the client was already running, so only its own last session can be meant."""
    if not (survey := candidate.survey):
        return not after_clear
    if candidate.entry.cut_off_by and not (candidate.entry.saved or has_work_to_hand_over(survey.view)):
        return False
    if not after_clear:
        return True
    return survey.last_pid in ancestors() if survey.last_pid else survey.view.phase == "overflowed"


def _claim(candidate: Candidate, own_id: str, decliners: list[str], now: float) -> bool:
    """True for exactly one of the agents that start."""
    if candidate.survey:
        take_snapshot(candidate.survey, {"note"}, now)
    with shelves.changing(candidate.project) as shelf:
        for decliner in decliners:
            take_back_offer(shelf, candidate.entry.id, decliner)
        entry = shelf.entries.get(candidate.key)
        if entry is None or entry.offered:
            return False
        entry.offered, entry.receiver, entry.receiver_pid = True, own_id, calling_program()
    if candidate.survey:
        take_snapshot(candidate.survey, {"memory"}, now, handoff="passed to a new session")
    return True
