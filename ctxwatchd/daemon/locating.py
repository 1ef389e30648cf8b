"""Finds a followed session's project, and whether it is excluded, without hanging on a folder that does not answer."""

import os
import time
from functools import lru_cache

from ctxwatchd.daemon.tracked import Tracked
from ctxwatchd.reading.place import Place, place_of
from ctxwatchd.session.state import Session
from ctxwatchd.settings.exclusion import is_excluded_for_good
from ctxwatchd.settings.patterns import covers
from ctxwatchd.storage.moves import settle
from ctxwatchd.storage.patience import within
from ctxwatchd.storage.projects import current_path, has_moved

_PATIENCE_SECONDS = 1  # a project can lie on a dead mount, or behind a macOS permission dialog
_KEPT_SECONDS = 2


def locate(tracked: Tracked, session: Session, patterns: tuple[str, ...]) -> Place:
    """Also brings `tracked.place` and `tracked.excluded` up to date."""
    cwd, place = session.folder, tracked.place
    if place is None or tracked.cwd != cwd or (place.project and current_path(place.project) != place.project):
        period = int(time.monotonic()) // _KEPT_SECONDS
        place = tracked.place = _place(cwd, session.started if has_moved(cwd) else "", bool(session.model), period)
        tracked.cwd = cwd
        tracked.excluded = any(_is_excluded(patterns, folder, place.project, period) for folder in session.folders)
        if place.project and not tracked.excluded:
            _settle(place.project, period)
    return place


@lru_cache(maxsize=64)
def _place(cwd: str, started: str, names_model: bool, _period: int) -> Place:
    """Remembered briefly: at the start many sessions share a folder, and each look costs a thread."""
    return within(_PATIENCE_SECONDS, lambda: place_of(cwd, started, names_model)) or Place(
        cwd if os.path.isabs(cwd) else None
    )


@lru_cache(maxsize=64)
def _is_excluded(patterns: tuple[str, ...], cwd: str, project: str | None, _period: int) -> bool:
    if not (patterns and cwd) or any(covers(pattern, cwd) for pattern in patterns):
        return bool(patterns and cwd)
    return bool(within(2 * _PATIENCE_SECONDS, lambda: is_excluded_for_good(patterns, cwd, project)))


@lru_cache(maxsize=64)
def _settle(project: str, _period: int) -> None:
    within(_PATIENCE_SECONDS, lambda: settle(project))
