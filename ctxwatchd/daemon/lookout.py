"""Notices when a project changes so that our files there must move, between the writes that would see it anyway."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ctxwatchd.daemon.logs import log, origin_of
from ctxwatchd.notes.publish import is_misplaced
from ctxwatchd.notes.shelf import all_shelves, read_shelf
from ctxwatchd.project.copies import misplaced
from ctxwatchd.project.folders import RefusedError
from ctxwatchd.project.tree import Tree, has_changed
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.layout import COPIES, SHELF
from ctxwatchd.storage.paths import project_folder
from ctxwatchd.storage.patience import within
from ctxwatchd.tailing.lines import Version

_POLLS_BETWEEN_LOOKS = 3
_ROUND_SECONDS = 3600  # between looks at all projects
_RECENT_SECONDS = 24 * 3600  # a project that was written to since is looked at every time
_MAX_RECENT = 64
_PATIENCE_SECONDS = 5


class Lookout:
    """It has a thread of its own, which only reads: most looks find nothing, and should not wake the loop."""

    def __init__(self, settings: Settings, wake: Callable[[], None]) -> None:
        self._settings, self._wake = settings, wake
        self._next_round = 0.0
        self._recent: dict[str, dict[str, Version]] = {}  # what the last look saw; only the thread touches it
        self._written: set[str] = set()
        self._due: set[str] = set()

    def start(self) -> None:
        threading.Thread(target=self._run, name="lookout", daemon=True).start()

    def configure(self, settings: Settings) -> None:
        self._settings, self._next_round = settings, 0.0

    def watch(self, project: str) -> None:
        self._written.add(project)

    def take(self) -> list[str]:
        return [self._due.pop() for _ in range(len(self._due))]

    def _run(self) -> None:
        while True:
            time.sleep(self._settings.watch.poll_seconds * _POLLS_BETWEEN_LOOKS)
            try:
                self._look_around()
            except OSError:
                continue  # the state directory cannot be read, which the writers report
            except Exception as error:
                log.error("lookout_failed", fault=origin_of(error))

    def _look_around(self) -> None:
        if time.monotonic() >= self._next_round:
            self._next_round, self._recent = time.monotonic() + _ROUND_SECONDS, {}
            saved = {one.project: max((0.0, *(note.saved for note in one.entries.values()))) for one in all_shelves()}
            for project in sorted(filter(None, saved), key=saved.__getitem__):
                if (seen := self._look(project)) and time.time() - saved[project] < _RECENT_SECONDS:
                    self._keep(project, seen)
        written = {self._written.pop() for _ in range(len(self._written))}
        for project in {*written, *self._recent}:
            if not self._recent.get(project) or has_changed(self._recent[project]):
                self._keep(project, self._look(project))

    def _keep(self, project: str, seen: dict[str, Version]) -> None:
        self._recent.pop(project, None)
        if seen:
            self._recent = {**dict(list(self._recent.items())[1 - _MAX_RECENT :]), project: seen}

    def _look(self, project: str) -> dict[str, Version]:
        """What it saw; nothing if the project lies on a dead mount."""
        return within(_PATIENCE_SECONDS, partial(self._examine, project)) or {}

    def _examine(self, project: str) -> dict[str, Version]:
        tree, settings = Tree(), self._settings.for_project(project)
        with suppress(OSError, RefusedError):
            tree.watch(str(project_folder(project) / SHELF))  # `save` can put a first note there
            tree.watch(str(project_folder(project) / COPIES))
            if any([is_misplaced(read_shelf(project), settings, tree), misplaced(project, settings, tree)]):
                self._due.add(project)
                self._wake()
        return tree.seen
