"""Removes what has outlived its use. Runs at the start and then hourly, off the loop."""

import os
from contextlib import suppress

from ctxwatchd.notes import shelf as shelves
from ctxwatchd.notes.index import Shelf
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.files import TEMPORARY_SUFFIX
from ctxwatchd.storage.layout import CLIENTS, INBOX, TOLD, WINDOWS
from ctxwatchd.storage.moves import settle
from ctxwatchd.storage.paths import state_folder
from ctxwatchd.storage.records import NewerFormatError
from ctxwatchd.tailing.walk import walk

_LEFTOVER_SECONDS = 60  # a temporary file this old belongs to a writer that was killed
_SESSION_FILE_SECONDS = 30 * 24 * 3600
_STATE_DEPTH = 4


def sweep(settings: Settings, now: float) -> list[str]:
    """Returns the projects that lost a note, and whose file is therefore out of date."""
    stale = [
        path
        for path, stamp in walk(state_folder(), _STATE_DEPTH, _is_temporary)
        if now - stamp.modified > _LEFTOVER_SECONDS
    ]
    for kind in (CLIENTS, INBOX, TOLD, WINDOWS):
        stale += [
            path for path, stamp in walk(state_folder() / kind, 0, bool) if now - stamp.modified > _SESSION_FILE_SECONDS
        ]
    for path in stale:
        with suppress(OSError):
            os.unlink(path)

    changed = []
    for shelf in shelves.all_shelves():
        with suppress(NewerFormatError), shelves.changing(shelf.project) as held:
            listed = _listed(held)
            shelves.look_for_transcripts(held, now)
            shelves.tidy(held, settings.for_project(held.project), now)
            changed += [held.project] if held.project and _listed(held) != listed else []
    return changed


def settle_projects() -> None:
    """Records what identifies each project after a move, also for those with no session since an upgrade."""
    for shelf in shelves.all_shelves():
        settle(shelf.project)


def _listed(shelf: Shelf) -> list[str]:
    return [key for key, entry in shelf.entries.items() if entry.is_listed]


def _is_temporary(path: str) -> bool:
    return path.endswith(TEMPORARY_SUFFIX)
