"""Stores each session's note in the state directory, and shows one of them in the project.

The daemon and the commands both come here, so every change is made under a lock.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ctxwatchd.notes.index import NoteEntry, Shelf, shown, with_others
from ctxwatchd.project import writer
from ctxwatchd.project.documents import read_text, reason_of
from ctxwatchd.project.folders import RefusedError
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.files import locked, read_stored, write_stored
from ctxwatchd.storage.layout import NOTE, PROJECTS, SESSIONS, SHELF
from ctxwatchd.storage.paths import file_name, project_folder, state_folder

_MAX_ENTRIES = 200
_LISTED_SECONDS = 24 * 3600  # a finished session leaves the project file's list after this
_DAY_SECONDS = 24 * 3600


def session_folder(project: str | None, key: str) -> Path:
    return project_folder(project) / SESSIONS / file_name(key)


def note_path(project: str | None, key: str) -> Path:
    return session_folder(project, key) / NOTE


def read_shelf(project: str | None) -> Shelf:
    return read_stored(project_folder(project) / SHELF, Shelf) or Shelf(project=project)


def all_shelves() -> Iterator[Shelf]:
    for path in sorted((state_folder() / PROJECTS).glob(f"*/{SHELF}")):
        if shelf := read_stored(path, Shelf):
            yield shelf


def with_id(prefix: str) -> list[tuple[Shelf, str]]:
    """The shelf and key of each note whose session's id starts so, in any project."""
    return [
        (shelf, key) for shelf in all_shelves() for key, entry in shelf.entries.items() if entry.id.startswith(prefix)
    ]


@contextmanager
def changing(project: str | None) -> Iterator[Shelf]:
    with locked(project_folder(project)):
        shelf = read_shelf(project)
        yield shelf
        write_stored(project_folder(project) / SHELF, shelf)


def publish(project: str | None, settings: Settings, fresh: str | None = None, *, asked: bool = False) -> Shelf:
    """Brings the project's file into line with the shelf. `fresh` names a note with unseen work.

    This can block on the project, so it holds the shelf's lock only briefly, and another for the whole time.
    """
    if project is None:
        return read_shelf(project)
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
    note = read_text(note_path(project, key)) if key else None
    published = writer.put(project, relative, with_others(note, shelf, key)) if key and note and relative else ""
    if shelf.published and shelf.published != published:
        writer.take_out(project, shelf.published)
    return published


def tidy(shelf: Shelf, settings: Settings, now: float) -> None:
    """Drops notes past their time, and stops listing finished ones."""
    newest_first = sorted(shelf.entries.items(), key=lambda item: item[1].saved, reverse=True)
    for rank, (key, entry) in enumerate(newest_first):
        if rank >= _MAX_ENTRIES or is_expired(entry, settings, now):
            shutil.rmtree(session_folder(shelf.project, key), ignore_errors=True)
            if entry.export:
                (project_folder(shelf.project) / "export" / entry.export).unlink(missing_ok=True)
            del shelf.entries[key]
        elif rank and not (entry.retired or entry.stopped_unfinished) and now - entry.saved > _LISTED_SECONDS:
            entry.retired = True


def is_expired(entry: NoteEntry, settings: Settings, now: float) -> bool:
    return now - entry.saved > settings.notes.keep_days * _DAY_SECONDS


def whereabouts(shelf: Shelf, key: str) -> str:
    """The path at which a session's note can be read in full."""
    if shelf.project and shelf.published and not shelf.problem and shown(shelf) == key:
        return os.path.join(shelf.project, shelf.published)
    return str(note_path(shelf.project, key))
