"""A session's project, and the one setting that is ever read from a project."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.session.state import Session
from ctxwatchd.storage.projects import project_of
from ctxwatchd.tailing.lines import read_start
from ctxwatchd.text.times import epoch_of

_MAX_USER_FILE_BYTES = 64 << 10
_PREFERENCE = re.compile(r"(?i)model[ _-]preference[*_` \t]{0,8}[:=|：][*_`\"' \t]{0,8}([^\r\n|]{1,80})")


class Place(NamedTuple):
    project: str | None
    preferred_model: str = ""  # only ever matched against the model table


def project_of_session(session: Session) -> str | None:
    return project_of(session.folder, epoch_of(session.started))


def place_of(cwd: str, started: str, names_model: bool) -> Place:
    """Touches the project's file system, so it can block."""
    project = project_of(cwd, epoch_of(started))
    if project and not names_model:
        with suppress(OSError):
            text = read_start(Path(project, "USER.md"), _MAX_USER_FILE_BYTES).decode("utf-8", "replace")
            if found := _PREFERENCE.search(text):
                return Place(project, found[1].strip("*_`\"' \t"))
    return Place(project)
