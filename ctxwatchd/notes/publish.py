"""Shows one of a shelf's notes in the project's own file."""

import os
from contextlib import suppress
from pathlib import Path

from ctxwatchd.errors import reason_of
from ctxwatchd.notes.index import Shelf, shown, with_others
from ctxwatchd.notes.shelf import changing, holds_excluded, note_path, read_shelf, session_folder
from ctxwatchd.project import writer
from ctxwatchd.project.folders import RefusedError, unfit_reason
from ctxwatchd.project.hazards import Placement, candidates, place_note
from ctxwatchd.project.ours import is_ignored_wrongly
from ctxwatchd.project.tree import Tree
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.files import locked, read_text
from ctxwatchd.storage.layout import QUICK_NOTE, SESSIONS
from ctxwatchd.storage.moves import settle
from ctxwatchd.storage.paths import project_folder
from ctxwatchd.storage.projects import current_path

_MOVING = "the note was being moved"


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
        former = shelf.published
        if former and not os.path.lexists(os.path.join(project, former)) and os.path.isdir(project):
            with changing(project) as shelf:  # deleting the file acknowledges all that it held
                deleted = _last_change(Path(project, former))
                for key, entry in shelf.entries.items():
                    entry.retired |= not (
                        key == fresh and (asked or entry.state == "crashed" or entry.active >= deleted)
                    )
                shelf.published = ""
        if excluded := _excluded(shelf, settings):
            with changing(project) as shelf:
                for key in shelf.entries.keys() & excluded:
                    shelf.entries[key].retired = True
        published, problem, detour = shelf.published, "", ""
        try:
            wanted = _wanted(project, shelf, settings, Tree())
            # Out first: on a full disk that still works, and what does harm must not stay.
            if former != wanted.path or wanted.explanation != shelf.detour or shelf.problem:
                if published and published != wanted.path and shown(shelf) and not shelf.problem:
                    with changing(project) as held:  # or after a kill, the missing file would count as acknowledged
                        held.published, held.problem = "", _MOVING
                _clear(project, former, wanted.path, settings)
                published = published if former == wanted.path else ""
            if wanted.path and (text := _text(shelf)):
                writer.put(project, wanted.path, text)
                published = wanted.path
            detour = wanted.explanation
        except (RefusedError, OSError) as error:
            problem = reason_of(error)
        with changing(project) as shelf:
            shelf.published, shelf.problem, shelf.detour = published, problem, detour
        return shelf


def is_misplaced(shelf: Shelf, settings: Settings, tree: Tree) -> bool:
    """Whether the project has changed so that `publish` is due, although the shelf has not. It writes nothing."""
    if not (project := shelf.project) or unfit_reason(project):
        return False
    if not (shelf.published or shelf.detour or shelf.problem):  # a note that was never meant for the project
        return False
    wanted = _wanted(project, shelf, settings, tree)
    if (wanted.path, wanted.explanation) != (shelf.published, shelf.detour) or _excluded(shelf, settings):
        return True
    return bool(shelf.problem or (shelf.published and is_ignored_wrongly(project, shelf.published, tree)))


def _excluded(shelf: Shelf, settings: Settings) -> list[str]:
    return [key for key, entry in shelf.entries.items() if entry.is_listed and holds_excluded(shelf, key, settings)]


def _wanted(project: str, shelf: Shelf, settings: Settings, tree: Tree) -> Placement:
    if not (shown(shelf) and settings.files.note):
        return Placement("")
    if reason := unfit_reason(project):
        raise RefusedError(reason)
    return place_note(project, settings.files, tree)


def _clear(project: str, former: str, wanted: str, settings: Settings) -> None:
    """Also where the index does not know of our file: it may have been made again, or a write was cut short."""
    usual = candidates(settings.files.note) if settings.files.note else []
    for path in usual:
        if path not in (former, wanted) and os.path.lexists(os.path.join(project, path)):
            with suppress(RefusedError):
                writer.take_out(project, path)
    if former and former != wanted:
        writer.take_out(project, former, whole=former.endswith(".json"))


def _last_change(missing: Path) -> float:
    """When a file was deleted, at the latest: the time of the nearest folder above it."""
    return next(folder.stat().st_mtime for folder in missing.parents if folder.exists())


def _text(shelf: Shelf) -> str:
    if not (key := shown(shelf)):
        return ""
    note = read_text(session_folder(shelf.project, key) / QUICK_NOTE) or read_text(note_path(shelf.project, key))
    return with_others(note, shelf, key) if note else ""


def detour_of(shelf: Shelf) -> list[str]:
    """Lines for the user, if the note is not in its usual place: where it is, and why."""
    if not (shelf.detour and (key := shown(shelf))):
        return []
    if shelf.published:
        return [f"its note is {shelf.published}, since {shelf.detour}."]
    return [f"its note stays out of the project, since {shelf.detour}. It is", str(note_path(shelf.project, key))]


def whereabouts(shelf: Shelf, key: str) -> str:
    """The path at which a session's note can be read in full."""
    if shelf.project and shelf.published and not shelf.problem and shown(shelf) == key:
        return os.path.join(shelf.project, shelf.published)
    return str(note_path(shelf.project, key))
