"""Notices transcripts: by events, by folders that appear, and by a rescan on a timer."""

import os
import time
from collections.abc import Callable, Iterator

from ctxwatchd.agents.base import Agent
from ctxwatchd.daemon.problems import Problems
from ctxwatchd.reading.discovery import Found, Root, existing_roots, possible_roots
from ctxwatchd.settings.model import Settings
from ctxwatchd.tailing.hints import Hints

# Without events, rescans come as often as this share of one core allows.
_POLLING_SCAN_SHARE = 0.001


class Finder:
    def __init__(self, settings: Settings, problems: Problems, wake: Callable[[], None]) -> None:
        self.hints = Hints(wake)
        self.has_events = False  # whether a write to a transcript will wake the loop
        self._problems = problems
        self._roots: list[Root] = []
        # Hash of each path found by the first scan -> whether it was old then.
        self._at_start: dict[int, bool] | None = None
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self._candidates = [str(root.path) for root in possible_roots(settings)]
        self._inodes: list[int | None] = []
        self._next_scan = 0.0

    def predates_daemon(self, path: str) -> bool:
        return hash(path) in (self._at_start or ())

    def was_old_at_start(self, path: str) -> bool:
        return (self._at_start or {}).get(hash(path), False)

    def hinted(self) -> Iterator[tuple[Agent, str]]:
        paths, lost = self.hints.take()
        if lost:
            self._next_scan = 0.0
        for agent, root in self._roots:
            prefix = f"{root}/"
            for path in paths:
                if path.startswith(prefix):
                    yield from ((agent, transcript) for transcript in agent.transcripts_changed_by(root, path))

    def check_roots(self) -> None:
        """A folder that appears, vanishes or is replaced brings the next scan forward."""
        inodes = list(map(_inode, self._candidates))
        if inodes != self._inodes:
            self._inodes, self._next_scan = inodes, 0.0

    def hasten_scan(self) -> None:
        self._next_scan = min(self._next_scan, time.monotonic() + self._settings.watch.poll_seconds)

    def scan_is_due(self) -> bool:
        return time.monotonic() >= self._next_scan

    def scan(self, now: float) -> list[Found]:
        """The recent transcripts, newest first."""
        rules, began = self._settings.watch, time.thread_time()
        self._roots = existing_roots(self._settings)
        trouble = self._watch()  # before the scan, or a write between the two would be missed
        first, oldest = self._at_start is None, (now - self._settings.sessions.recent_hours * 3600) * 1e9
        recent, hashes = [], {}
        for agent, root in self._roots:
            for path, stamp in agent.scan(root):
                if first:
                    hashes[hash(path)] = stamp.modified_ns < oldest
                if stamp.modified_ns >= oldest:
                    recent.append(Found(agent, path, stamp))
        if first:
            self._at_start = hashes
        interval = rules.rescan_seconds
        self.has_events = bool(self._roots) and not (rules.poll or trouble)
        if rules.poll or trouble:
            interval = min(interval, max(rules.poll_seconds, (time.thread_time() - began) / _POLLING_SCAN_SHARE))
        self._next_scan = time.monotonic() + interval
        return sorted(recent, key=lambda found: found.stamp.modified_ns, reverse=True)

    def _watch(self) -> str:
        trouble = ""
        if self._settings.watch.poll:
            self.hints.stop()
        else:
            folders = {str(root): (_inode(str(root)) or 0, agent.is_watched_below(root)) for agent, root in self._roots}
            trouble = self.hints.watch(folders)
        self._problems.report("watches", trouble and f"no file events ({trouble}); polling instead")
        return trouble


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except (OSError, ValueError):
        return None
