"""File system events, as hints that a path is worth a look. Losing them costs time, never data."""

import logging
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Lock

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch

_MAX_HINTS = 4_096  # past this, one rescan is cheaper
# Without a filter our own reads would raise events. watchdog reports a loss only if `EventsLostEvent` is listed.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class _Warnings(logging.Handler):
    """Running out of watches for a new folder is only ever logged by watchdog."""

    last = ""

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("Unable to"):
            self.last = "a new folder could not be watched; the watch limit may be reached"


class Hints(events.FileSystemEventHandler):
    """`wake` is called from watchdog's thread."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._lock = Lock()
        self._paths: set[str] = set()
        self._lost = False
        self._observer: BaseObserver | None = None
        self._watches: dict[str, tuple[ObservedWatch, int]] = {}
        self._warnings = _Warnings(logging.WARNING)
        logging.getLogger("watchdog").handlers = [self._warnings]

    def dispatch(self, event: events.FileSystemEvent) -> None:
        # An exception here would end watchdog's thread, so this does no more than take note.
        with self._lock:
            was_idle = not (self._paths or self._lost)
            if isinstance(event, events.EventsLostEvent) or len(self._paths) >= _MAX_HINTS:
                self._lost = True
            else:
                self._paths.update(os.fsdecode(path) for path in (event.src_path, event.dest_path) if path)
        if was_idle:
            self._wake()

    @property
    def waiting(self) -> bool:
        return bool(self._paths) or self._lost

    def take(self) -> tuple[set[str], bool]:
        """The paths since the last call, and whether some were lost."""
        with self._lock:
            taken = self._paths, self._lost
            self._paths, self._lost = set(), False
        return taken

    def watch(self, folders: Mapping[str, tuple[int, bool]]) -> str:
        """Watches exactly these: real path -> (inode, recursive). Returns why one cannot be watched, if so."""
        if self._observer is None or not self._observer.is_alive():
            self.stop()
            self._observer = Observer()
            self._observer.start()
        observer, problem = self._observer, ""
        alive = {emitter.watch for emitter in observer.emitters if emitter.is_alive()}
        for folder, (watch, inode) in list(self._watches.items()):
            # A root that was deleted or renamed leaves a watch that looks well and reports nothing.
            if folder not in folders or folders[folder][0] != inode or watch not in alive:
                del self._watches[folder]
                with suppress(KeyError, OSError):
                    observer.unschedule(watch)
                if watch not in alive and folders.get(folder, (0,))[0] == inode:
                    problem = "the system's watcher stopped"
        for folder, (inode, recursive) in folders.items():
            if folder not in self._watches:
                try:
                    self._watches[folder] = (
                        observer.schedule(self, folder, recursive=recursive, event_filter=_WANTED),
                        inode,
                    )
                except (OSError, SystemError, RuntimeError) as error:  # FSEvents fails with the last two
                    problem = getattr(error, "strerror", None) or str(error) or type(error).__name__
        return problem or self._warnings.last

    def stop(self) -> None:
        if self._observer is not None:
            self._observer.stop()
        self._observer, self._watches, self._warnings.last = None, {}, ""
