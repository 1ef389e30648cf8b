"""Removes what has outlived its use. Runs at the start and then hourly, off the loop."""

import os
from contextlib import suppress

from ctxwatchd.notes import shelf as shelves
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.files import TEMPORARY_SUFFIX
from ctxwatchd.storage.layout import INBOX, WINDOWS
from ctxwatchd.storage.paths import state_folder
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
    for kind in (INBOX, WINDOWS):
        stale += [
            path for path, stamp in walk(state_folder() / kind, 0, bool) if now - stamp.modified > _SESSION_FILE_SECONDS
        ]
    for path in stale:
        with suppress(OSError):
            os.unlink(path)

    changed = []
    for shelf in shelves.all_shelves():
        rules = settings.for_project(shelf.project)
        if any(shelves.is_expired(entry, rules, now) for entry in shelf.entries.values()):
            with shelves.changing(shelf.project) as held:
                shelves.tidy(held, rules, now)
            changed += [shelf.project] if shelf.project else []
    return changed


def _is_temporary(path: str) -> bool:
    return path.endswith(TEMPORARY_SUFFIX)
