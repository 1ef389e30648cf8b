"""Puts a session that has been read together with its circumstances: project, capacity, process and time."""

import os
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ctxwatchd.agents.base import Process
from ctxwatchd.agents.registry import recognise
from ctxwatchd.errors import UserError
from ctxwatchd.reading.limits import capacity_of, told_quota
from ctxwatchd.reading.place import Place, place_of
from ctxwatchd.reading.reader import Reader
from ctxwatchd.session.activity import state_of
from ctxwatchd.session.needs import NO_NEEDS, Needs, Signs, needs_of, signs_of
from ctxwatchd.session.state import Session
from ctxwatchd.session.threads import Link, links
from ctxwatchd.session.view import Circumstances, View, view_of, with_needs
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.projects import birth_of
from ctxwatchd.text.times import iso_time

_REMEMBERED_BIRTHS = 64  # asked only about forks


class Survey(NamedTuple):
    session: Session
    view: View
    settings: Settings  # with the project's overrides
    modified: float = 0.0  # when the transcript last changed
    last_pid: int = 0  # of the process that served it, whether or not it still does
    signs: Signs = Signs()
    needs: Needs = NO_NEEDS


def survey(
    reader: Reader, settings: Settings, *, place: Place, process: Process, modified: float, now: float
) -> Survey:
    session, agent = reader.session, reader.agent
    settings = settings.for_project(place.project)
    state, signs = state_of(session.phase, process.state, now - modified, settings.sessions), signs_of(session)
    if told := told_quota(session.id):
        signs.quota, signs.resets_at = told[0], signs.resets_at or told[1] * (told[0] >= 100 and told[1] > signs.at)
    needs = needs_of(signs, state, process, modified, now, settings.sessions)
    around = Circumstances(
        transcript=str(reader.path).encode("utf-8", "replace").decode(),
        project=place.project,
        capacity=capacity_of(agent, reader.path, session, place.preferred_model, settings.gauge),
        state=state,
        modified=iso_time(modified),
        partial=reader.cursor.partial,
        reports_usage=agent.reports_usage,
        pid=process.running_pid,
        needs=needs,
    )
    return Survey(session, view_of(session, around, settings), settings, modified, process.pid, signs, needs)


def linked(surveys: list[Survey]) -> list[Survey]:
    """The same, with which of them continues which."""
    paths = {one.view.id: one.view.transcript for one in surveys}
    found = links(((one.view.id, one.session.thread) for one in surveys), lambda own: time_of_birth(paths[own]))
    return [one._replace(view=with_link(one.view, found.get(one.view.id, Link()))) for one in surveys]


def with_link(view: View, link: Link) -> View:
    view = replace(view, continues=link.continues, continued_by=link.continued_by)
    return with_needs(view, NO_NEEDS) if link.continued_by else view


@lru_cache(_REMEMBERED_BIRTHS)
def time_of_birth(transcript: str) -> float:
    return float(birth_of(transcript).partition(" ")[2] or 0)


def survey_to_end(reader: Reader, settings: Settings, last: Process | None = None) -> Survey:
    """Reads what is left, for a command that runs once. Writes nothing."""
    reader.read_to_end()
    now, stamp = time.time(), reader.agent.stamp(reader.path)
    return survey(
        reader,
        settings,
        place=place_of(reader.session.folder, reader.session.started, bool(reader.session.model)),
        process=reader.agent.process(reader.path, reader.session.id, last or Process()),
        modified=max(stamp.modified if stamp else now, reader.subagents_modified()),
        now=now,
    )


def survey_file(given: Path, settings: Settings) -> Survey:
    """A transcript that the user named, recognised by its content."""
    try:
        path = Path(os.path.realpath(os.path.expanduser(given)))
        agent = recognise(path)
        return survey_to_end(Reader(agent, agent.newest_session(path), settings), settings)
    except OSError as error:
        raise UserError(f"cannot read {given}: {error.strerror}") from error
