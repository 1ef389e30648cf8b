"""Shows one of a shelf's notes in the project's own file."""

import os
from pathlib import Path

from ctxwatchd.notes.index import Shelf, shown, with_others
from ctxwatchd.notes.shelf import changing, holds_excluded, note_path, read_shelf, session_folder
from ctxwatchd.project import writer
from ctxwatchd.project.documents import read_text, reason_of
from ctxwatchd.project.folders import RefusedError
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.files import locked
from ctxwatchd.storage.layout import QUICK_NOTE, SESSIONS
from ctxwatchd.storage.moves import settle
from ctxwatchd.storage.paths import project_folder
from ctxwatchd.storage.projects import current_path


def publish(project: str | None, settings: Settings, fresh: str | None = None, *, asked: bool = False) -> Shelf:
    """Brings the project's file into line with the shelf. `fresh` names a note with unseen work.

    This can block on the project, so it holds the shelf's lock only briefly, and another for the whole time.
    """
    if project is None:
        return read_shelf(project)
    settle(project)
    project = current_path(project)
    with locked(project_folder(project) / SESSIONS):
        shelf = read_shelf(project)
        if shelf.published and not os.path.lexists(os.path.join(project, shelf.published)) and os.path.isdir(project):
            with changing(project) as shelf:  # deleting the file acknowledges all that it held
                deleted = _last_change(Path(project, shelf.published))
                for key, entry in shelf.entries.items():
                    entry.retired |= not (
                        key == fresh and (asked or entry.state == "crashed" or entry.active >= deleted)
                    )
                shelf.published = ""
        if excluded := [
            key for key, one in shelf.entries.items() if one.is_listed and holds_excluded(shelf, key, settings)
        ]:
            with changing(project) as shelf:
                for key in shelf.entries.keys() & excluded:
                    shelf.entries[key].retired = True
        published, problem = shelf.published, ""
        try:
            published = _write(project, shelf, settings.files.note)
        except (RefusedError, OSError) as error:
            problem = reason_of(error)
        with changing(project) as shelf:
            shelf.published, shelf.problem = published, problem
        return shelf


def _last_change(missing: Path) -> float:
    """When a file was deleted, at the latest: the time of the nearest folder above it."""
    return next(folder.stat().st_mtime for folder in missing.parents if folder.exists())


def _write(project: str, shelf: Shelf, relative: str) -> str:
    key = shown(shelf)
    note = key and (read_text(session_folder(project, key) / QUICK_NOTE) or read_text(note_path(project, key)))
    published = writer.put(project, relative, with_others(note, shelf, key)) if key and note and relative else ""
    if shelf.published and shelf.published != published:
        writer.take_out(project, shelf.published)
    return published


def whereabouts(shelf: Shelf, key: str) -> str:
    """The path at which a session's note can be read in full."""
    if shelf.project and shelf.published and not shelf.problem and shown(shelf) == key:
        return os.path.join(shelf.project, shelf.published)
    return str(note_path(shelf.project, key))
