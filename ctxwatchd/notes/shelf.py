"""Stores each session's note in the state directory, with an index that can be made again from the notes.

The daemon and the commands both come here, so every change is made under a lock.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.notes.index import STOPPED, NoteEntry, Shelf, decide, standing_of
from ctxwatchd.notes.readback import accounts_in, folder_in, task_in
from ctxwatchd.notes.render.note import Account
from ctxwatchd.session.worktree import Worktree
from ctxwatchd.settings.exclusion import is_excluded
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.files import locked, read_text
from ctxwatchd.storage.layout import CARD, NOTE, PROJECTS, SESSIONS, SHELF, WORKTREE
from ctxwatchd.storage.paths import file_name, project_folder, state_folder
from ctxwatchd.storage.projects import current_path, folder_name
from ctxwatchd.storage.records import Format, NewerFormatError, Stored
from ctxwatchd.text.sentences import shorten

_MAX_ENTRIES = 200
_DAY_SECONDS = 24 * 3600
_LISTED_SECONDS = _DAY_SECONDS  # a finished session leaves the project file's list after this
_TASK_CHARS = 120


class Card(Struct, forbid_unknown_fields=True, kw_only=True):
    """Lies beside a note, and holds what the index could not be given again from the note alone."""

    version: int = 1
    project: str | None = None
    id: str = ""
    transcript: str = ""
    begun: float = 0.0
    accounts: tuple[Account, ...] = ()


# Version 2 added `gone`, `offers` and `unclaimed`, whose defaults are right until the next change works them out.
# Version 3 added `cut_off_by` and the fields on who was given a note, likewise.
# Version 4 added `detour`, likewise.
FORMAT = Format(Shelf, migrations=(lambda _: None, lambda _: None, lambda _: None))
WORKTREE_FORMAT = Format(Worktree, cache=True)
CARD_FORMAT = Format(Card)


def session_folder(project: str | None, key: str) -> Path:
    return project_folder(project) / SESSIONS / file_name(key)


def note_path(project: str | None, key: str) -> Path:
    return session_folder(project, key) / NOTE


def recorded_worktree(project: str | None, key: str) -> Worktree | None:
    with suppress(OSError):
        return WORKTREE_FORMAT.read(session_folder(project, key) / WORKTREE).value
    return None


def read_shelf(project: str | None) -> Shelf:
    return _completed(project, FORMAT.read(project_folder(project) / SHELF))


def all_shelves() -> Iterator[Shelf]:
    for folder in sorted((state_folder() / PROJECTS).glob("*/")):
        stored = FORMAT.read(folder / SHELF)
        for project in _possible_projects(folder, stored.value):
            if folder_name(project) == folder.name:
                yield _completed(project, stored)
                break


def with_id(prefix: str, settings: Settings) -> list[tuple[Shelf, str]]:
    """The shelf and key of each note whose session's id starts so, in any project that is not excluded."""
    return [
        (shelf, key)
        for shelf in all_shelves()
        for key, entry in shelf.entries.items()
        if entry.id.startswith(prefix) and not holds_excluded(shelf, key, settings)
    ]


def holds_excluded(shelf: Shelf, key: str, settings: Settings) -> bool:
    """Whether this note was saved before its session's folder was excluded."""
    if not (patterns := settings.watch.exclude):
        return False
    return is_excluded(patterns, shelf.project, folder_in(read_text(note_path(shelf.project, key)) or ""))


@contextmanager
def changing(project: str | None) -> Iterator[Shelf]:
    path = project_folder(project) / SHELF
    with locked(path.parent):
        stored = FORMAT.read(path)
        if stored.condition == "newer":
            raise NewerFormatError(path)
        shelf = _completed(project, stored)
        cards = _cards(shelf) if stored.condition == "whole" else {}
        yield shelf
        for key, card in _cards(shelf).items():
            if card != cards.get(key):
                CARD_FORMAT.write(session_folder(project, key) / CARD, card)
        decide(shelf)
        FORMAT.write(path, shelf, stored)


def tidy(shelf: Shelf, settings: Settings, now: float) -> None:
    """Drops notes past their time, and stops listing old and finished ones."""
    kept_seconds, entries = settings.notes.keep_days * _DAY_SECONDS, shelf.entries
    newest = max((entry.saved for entry in entries.values()), default=0.0)
    for key, entry in list(entries.items()):
        finished = entry.saved < newest and standing_of(entry, shelf) not in STOPPED
        entry.retired |= now - entry.saved > (min(kept_seconds, _LISTED_SECONDS) if finished else kept_seconds)
        if entry.gone and now - entry.gone > kept_seconds:
            discard(shelf, key)
    # Past the limit, the first to go are old notes that their transcript can give again.
    by_worth = sorted(entries, key=lambda key: (_is_hard_to_replace(entries[key]), entries[key].saved))
    for key in by_worth[:-_MAX_ENTRIES]:
        discard(shelf, key)


def look_for_transcripts(shelf: Shelf, now: float) -> None:
    for entry in shelf.entries.values():
        agent = AGENTS.get(entry.agent)
        is_there = agent and entry.transcript and agent.stamp(Path(entry.transcript))
        entry.gone = 0.0 if is_there else entry.gone or now


def _is_hard_to_replace(entry: NoteEntry) -> bool:
    return bool(entry.gone or entry.accounts or not entry.retired)


def discard(shelf: Shelf, key: str) -> None:
    shutil.rmtree(session_folder(shelf.project, key), ignore_errors=True)
    if export := shelf.entries.pop(key).export:
        (project_folder(shelf.project) / "export" / export).unlink(missing_ok=True)


def _cards(shelf: Shelf) -> dict[str, Card]:
    return {
        key: Card(
            project=shelf.project, id=one.id, transcript=one.transcript, begun=one.begun, accounts=(*one.accounts,)
        )
        for key, one in shelf.entries.items()
    }


def _completed(project: str | None, stored: Stored[Shelf]) -> Shelf:
    """The index as stored, with every note on disk that it does not list."""
    shelf = stored.value or Shelf()
    shelf.project = project and current_path(project)
    sessions = project_folder(project) / SESSIONS
    for key in sorted(os.listdir(sessions)) if sessions.is_dir() else ():
        if key not in shelf.entries or stored.condition == "damaged":
            with suppress(OSError):
                _restore(shelf, sessions / key / NOTE)
    return shelf


def _restore(shelf: Shelf, note: Path) -> None:
    key, text, saved = note.parent.name, read_text(note) or "", note.stat().st_mtime
    card = CARD_FORMAT.read(note.with_name(CARD)).value
    agent = next((name for name in AGENTS if key.startswith(f"{name}-")), key.partition("-")[0])
    session_id = card.id if card and card.id else key.removeprefix(f"{agent}-")
    entry = shelf.entries.setdefault(key, NoteEntry(agent=agent, id=session_id, state="ended"))
    entry.task = entry.task or shorten(task_in(text), _TASK_CHARS)
    entry.saved, entry.active = entry.saved or saved, entry.active or saved
    if card:
        entry.transcript, entry.begun, entry.accounts = card.transcript, card.begun, list(card.accounts)
    else:  # saved by a release that wrote no cards
        entry.accounts = entry.accounts or [Account(*account) for account in accounts_in(text)]


def _possible_projects(folder: Path, shelf: Shelf | None) -> Iterator[str | None]:
    """A folder's name is a digest of its project's path, so it tells which of these is right."""
    if shelf:
        yield shelf.project
        yield shelf.project and current_path(shelf.project)
    for session in folder.glob(f"{SESSIONS}/*"):
        card = CARD_FORMAT.read(session / CARD).value
        if cwd := (card and card.project) or folder_in(read_text(session / NOTE) or ""):
            yield from (current_path(str(path)) for path in (Path(cwd), *Path(cwd).parents))
    yield None
