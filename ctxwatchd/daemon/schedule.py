"""Which transcripts are followed, and whose round is next."""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ctxwatchd.agents.base import Agent, Process
from ctxwatchd.daemon.finder import Finder
from ctxwatchd.daemon.problems import Problems
from ctxwatchd.daemon.tracker import Tracked, Tracker
from ctxwatchd.tailing.lines import Stamp

_MISSES_TO_CLOSE = 2  # one miss can be a file being replaced
_SLOW_POLLS = 5  # ended sessions and subagents' files are checked at every fifth poll


class Schedule:
    """Each pass reads a round of every `urgent` transcript (one that just changed), and of one in the `backlog`."""

    def __init__(self, tracker: Tracker, finder: Finder, problems: Problems) -> None:
        self._tracker, self._finder, self._problems = tracker, finder, problems
        self._urgent: dict[Tracked, None] = {}
        self._backlog: dict[Tracked, None] = {}
        self._polls = 0
        self._backlog_waited = False

    @property
    def has_work(self) -> bool:
        return bool(self._urgent or self._backlog)

    def is_behind(self, tracked: Tracked) -> bool:
        return tracked in self._backlog or tracked in self._urgent

    def take_hints(self) -> None:
        for agent, path in self._finder.hinted():
            if stamp := agent.stamp(Path(path)):
                self._consider(agent, path, stamp, self._urgent)

    def rescan(self, now: float) -> None:
        recent, most = self._finder.scan(now), self._tracker.settings.sessions.max_tracked
        excess = len(recent) - most
        message = f"{excess} recent transcripts are not followed; raise sessions.max_tracked ({most})"
        self._problems.report("sessions", message if excess > 0 else "")
        wanted = {found.path for found in recent[:most]}
        oldest = now - self._tracker.settings.sessions.recent_hours * 3600
        for path, tracked in list(self._tracker.tracked.items()):
            # A transcript that is missing from the scan for any other reason may have been deleted; `poll` decides.
            if path not in wanted and (excess > 0 or (tracked.stamp and tracked.modified < oldest)):
                self.drop(tracked, deleted=False)
        for agent, path, stamp in recent[:most]:
            self._consider(agent, path, stamp, self._backlog)

    def poll(self) -> Iterator[Tracked]:
        """Checks the followed files, since events can be lost or, on macOS, never come. Yields those that are gone."""
        self._polls += 1
        slow = self._polls % _SLOW_POLLS == 0
        for tracked in list(self._tracker.tracked.values()):
            if self.is_behind(tracked) or not (slow or tracked.misses or tracked.is_live or tracked.view is None):
                continue
            stamp = tracked.agent.stamp(tracked.path)
            tracked.misses = 0 if stamp else tracked.misses + 1
            if tracked.misses >= _MISSES_TO_CLOSE:
                if tracked.process.state != "died":
                    tracked.process = Process("exited")
                yield tracked
            elif stamp and (stamp != tracked.stamp or (slow and tracked.has_subagents_at_work and tracked.is_live)):
                self._urgent[tracked] = None

    def review(self, tracked: Tracked) -> None:
        """Gives a round although the file has not changed, because its circumstances have."""
        self._backlog[tracked] = None

    def read(self, now: float) -> Iterator[Tracked]:
        """One pass. Yields the transcripts that are now up to date. After a StoreError, a later poll finds the rest."""
        # A backlog's round would delay the status of the live ones, so it waits for the next pass, but only once.
        self._backlog_waited = bool(self._urgent) and not self._backlog_waited
        for tracked in dict.fromkeys([*self._urgent, *islice(self._backlog, 0 if self._backlog_waited else 1)]):
            self._urgent.pop(tracked, None)
            self._backlog.pop(tracked, None)
            if self._tracker.tracked.get(str(tracked.path)) is not tracked:
                continue
            if self._tracker.read_round(tracked, now):
                self._backlog[tracked] = None
            else:
                yield tracked

    def drop(self, tracked: Tracked, *, deleted: bool) -> None:
        self._urgent.pop(tracked, None)
        self._backlog.pop(tracked, None)
        self._tracker.forget(tracked, deleted=deleted)

    def _consider(self, agent: Agent, path: str, stamp: Stamp, queue: dict[Tracked, None]) -> None:
        tracked = self._tracker.tracked.get(path)
        if tracked is None:
            rules = self._tracker.settings.sessions
            if time.time() - stamp.modified > rules.recent_hours * 3600:
                return
            if len(self._tracker.tracked) >= rules.max_tracked:
                self._finder.hasten_scan()  # a scan drops the oldest transcripts, which makes room
                return
            predates, dormant = self._finder.predates_daemon(path), self._finder.was_old_at_start(path)
            tracked = self._tracker.track(agent, path, stamp, predates_daemon=predates, dormant=dormant)
        if stamp != tracked.stamp and tracked not in self._backlog:
            queue[tracked] = None
