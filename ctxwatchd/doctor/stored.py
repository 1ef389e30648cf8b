"""Finds stored files that are damaged, or from a newer release. `status` and `doctor` both say so."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ctxwatchd.health import history
from ctxwatchd.memory import stored as memory
from ctxwatchd.notes import shelf
from ctxwatchd.notify import mutes
from ctxwatchd.reading import limits
from ctxwatchd.status.file import Problem
from ctxwatchd.storage import layout, moves
from ctxwatchd.storage.paths import state_folder
from ctxwatchd.storage.records import NEWER, Format, set_aside_in

DAMAGED = "is damaged; what can be read is used, and the next write keeps the whole file beside it"
SET_ASIDE = "was damaged, and what could be read was taken over; look through it, then delete it"

# Every file that cannot be made again, as a pattern below the state directory.
FORMATS: dict[str, Format[Any]] = {
    layout.LEARNED: limits.FORMAT,
    layout.MUTES: mutes.FORMAT,
    layout.WHEREABOUTS: moves.FORMAT,
    f"{layout.PROJECTS}/*/{layout.SHELF}": shelf.FORMAT,
    f"{layout.PROJECTS}/*/{layout.MEMORY}": memory.FORMAT,
    f"{layout.PROJECTS}/*/{layout.SESSIONS}/*/{layout.CARD}": shelf.CARD_FORMAT,
    f"{layout.REPORTS}/*.json": history.FORMAT,
}
_MANY = (shelf.CARD_FORMAT, history.FORMAT)  # there can be thousands


def stored_problems(*, thorough: bool) -> Iterator[Problem]:
    """Changes nothing. Unless `thorough`, the files that each session has are left out."""
    folders: dict[Path, None] = {}
    for pattern, form in FORMATS.items():
        for path in sorted(state_folder().glob(pattern)) if thorough or form not in _MANY else ():
            folders[path.parent] = None
            with suppress(OSError):
                if message := {"damaged": DAMAGED, "newer": NEWER}.get(form.read(path).condition):
                    yield Problem("stored", message, str(path))
    for folder in folders:
        yield from (Problem("stored", SET_ASIDE, str(path)) for path in set_aside_in(folder))
