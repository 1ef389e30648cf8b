"""Finds the session that a command's SESSION argument means. Works whether or not the daemon ever ran."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from ctxwatchd.agents.base import Process
from ctxwatchd.agents.common.processes import ancestors
from ctxwatchd.errors import UserError
from ctxwatchd.reading.discovery import existing_roots, transcripts
from ctxwatchd.reading.heads import last_move
from ctxwatchd.reading.place import project_of_session
from ctxwatchd.reading.reader import Reader
from ctxwatchd.reading.survey import Survey, linked, survey_file, survey_to_end
from ctxwatchd.session.state import Session
from ctxwatchd.settings.exclusion import is_excluded, refuse_excluded
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.database import PROCESS, SavedState, decode_record, stored_states
from ctxwatchd.storage.paths import session_key
from ctxwatchd.storage.projects import filed_under, project_of
from ctxwatchd.tailing.lines import Stamp

# The newest are opened. Of each only the start is read, unless it is wanted.
_MAX_OPENED = 500
_MAX_RECENT_OPENED = 5_000  # a batch of scripted runs must not hide a session
_MAX_PROJECT_SESSIONS = 12
_CALL_SECONDS = 120  # from a call on disk to its command running, a permission prompt included


class NoSessionError(UserError):
    pass


def is_path(session: str | None) -> bool:
    return session is not None and ("/" in session or "." in session or os.path.isfile(session))


def this_project() -> str | None:
    try:
        return project_of(os.getcwd())
    except FileNotFoundError:
        raise UserError("the working directory no longer exists") from None


def watched_project(settings: Settings) -> str | None:
    """This project, for a command that would show or store something of it."""
    project = this_project()
    refuse_excluded(settings.watch.exclude, project, os.getcwd())
    return project


def find_session(session: str | None, settings: Settings) -> Survey:
    """By path, by id prefix, or with None this project's: the one that runs this command, else the newest."""
    found = _find_session(session, settings)
    refuse_excluded(settings.watch.exclude, found.view.project, *found.session.folders)
    return found


def _find_session(session: str | None, settings: Settings) -> Survey:
    if session is None:
        project = watched_project(settings)
        if found := project_sessions(project, settings, hours=settings.sessions.recent_hours):
            return next(filter(is_caller, found), found[0])
        raise NoSessionError(f"no session found for {project}; give an id or a transcript's path")
    if is_path(session):
        return survey_file(Path(session), settings)
    if not session:
        raise UserError("SESSION is empty")
    # Most agents put the id into the path, which saves opening the others.
    matches = list(_surveys(settings, lambda read: read.id.startswith(session), named=session[:8]))
    matches = matches or list(_surveys(settings, lambda read: read.id.startswith(session)))
    matches = [match for match in matches if match.view.id == session] or matches
    if len(matches) > 1:
        raise UserError(f"{session} could mean {', '.join(match.view.id for match in matches[:5])}")
    if not matches:
        raise NoSessionError(f"no session's id starts with {session}; `ctxwatchd status` lists the recent ones")
    return matches[0]


def project_sessions(project: str | None, settings: Settings, *, hours: float) -> list[Survey]:
    """Newest first: the newest there is, and those that changed at most `hours` before it."""
    found: list[Survey] = []
    paths = (project, project and filed_under(project))
    wanted = _surveys(
        settings,
        lambda read: project_of_session(read) in paths and _is_watched(read, settings),
        since=lambda: found[0].modified - hours * 3600 if found else 0.0,
    )
    for survey in islice(wanted, _MAX_PROJECT_SESSIONS):
        found.append(survey)  # noqa: PERF402 - `since` reads the list as it grows
    return linked(found)


def recent_sessions(settings: Settings, *, hours: float) -> list[Survey]:
    oldest = time.time() - hours * 3600
    found = _surveys(settings, lambda read: _is_watched(read, settings), since=lambda: oldest)
    return linked(list(found))


def in_its_thread(survey: Survey, settings: Settings) -> Survey:
    """With `continued_by` and a fork's parent, which only the project's other sessions show."""
    others = project_sessions(survey.view.project, settings, hours=settings.sessions.recent_hours)
    return linked([survey, *(other for other in others if other.view.id != survey.view.id)])[0]


def is_caller(survey: Survey) -> bool:
    """Whether this session's agent is the one that runs the present command."""
    if survey.view.pid and survey.view.pid in ancestors():
        return True
    # An agent in a sandbox is no ancestor that we can see, but its transcript shows the call.
    just_called = survey.view.state == "working" and time.time() - survey.modified < _CALL_SECONDS
    calls = survey.session.open_calls.values()
    return just_called and any(call.kind == "shell" and "ctxwatchd" in call.target for call in calls)


def _is_watched(session: Session, settings: Settings) -> bool:
    patterns = settings.watch.exclude
    return not (patterns and is_excluded(patterns, *session.folders, project_of_session(session)))


def _at_a_glance(reader: Reader, row: SavedState | None, stamp: Stamp, settings: Settings) -> Session:
    """Enough of a session to tell whose it is: its start or its stored state, in the folder that it is in now."""
    if row and reader.restore(row.state) and row.caught_up and row.stamp == stamp:
        return reader.session
    # Commits wait, so the stored state may be of the first line alone, which names no folder.
    if not reader.session.folder and reader.advance() and reader.rewritten:
        reader.advance()
    moved_to = last_move(reader.agent, reader.path)
    return replace(reader.session, folder=settings.watch.on_this_machine(moved_to)) if moved_to else reader.session


def _surveys(
    settings: Settings, wanted: Callable[[Session], bool], *, since: Callable[[], float] = float, named: str = ""
) -> Iterator[Survey]:
    """Sessions, newest first. `wanted` sees a session of which only the start has been read."""
    files = [found for found in transcripts(existing_roots(settings)) if named in found.path]
    files.sort(key=lambda found: found.stamp.modified_ns, reverse=True)
    seen: set[tuple[str, str]] = set()
    recent = time.time() - settings.sessions.recent_hours * 3600
    with stored_states(settings.privacy.store_text) as store:
        for number, found in enumerate(files[:_MAX_RECENT_OPENED]):
            if found.stamp.modified < (since() or (recent if number >= _MAX_OPENED else 0)):
                return
            row, reader = store.load(found.path), Reader(found.agent, Path(found.path), settings)
            with suppress(OSError):
                session = _at_a_glance(reader, row, found.stamp, settings)
                if session.is_subagent or not wanted(session):
                    continue
                last = store.recorded(session_key(found.agent.name, reader.session.id), PROCESS)
                survey = survey_to_end(reader, settings, decode_record(last, Process))
                key, session = (survey.view.agent, survey.view.id), survey.session
                if key not in seen and session.is_its_own and (session.turns or session.gauge.requests):
                    seen.add(key)
                    yield survey
