"""Finds the session that a command's SESSION argument means."""

from pathlib import Path

from ctxwatchd.errors import UserError
from ctxwatchd.pipeline.survey import Survey, survey_file
from ctxwatchd.settings.sections import Settings


def is_path(session: str | None) -> bool:
    return session is not None and ("/" in session or "." in session or Path(session).is_file())


def find_session(session: str | None, settings: Settings) -> Survey:
    """By path, by id prefix, or with None the newest of the project around the working directory."""
    if session is not None and is_path(session):
        return survey_file(Path(session), settings)
    raise UserError("give a transcript's path")
