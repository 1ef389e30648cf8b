"""Which transcripts are followed, and whose round is next."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from ctxwatchd.agents.base import Agent, Process
from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.daemon.finder import Finder
from ctxwatchd.daemon.problems import Problems
from ctxwatchd.daemon.tracked import Claim, Tracked
from ctxwatchd.daemon.tracker import Tracker
from ctxwatchd.reading.discovery import Found
from ctxwatchd.session.view import View
from ctxwatchd.tailing.lines import Stamp

_MISSES_TO_CLOSE = 2  # one miss can be a file being replaced
_RESET_SECONDS = 3600  # after a limit has reset, so that this can be told
_MAX_ON_TRIAL = 50
_SLOW_POLLS = 5  # ended sessions and subagents' files are checked at every fifth poll
_RESTING_POLLS = 10  # asking after a process costs far more than looking at a file
_BRISK_SECONDS = 90  # of silence; by then a prompt has been told
_BACKLOG_SECONDS = 0.02  # in a pass, each of which costs something for every session


class Schedule:
    """Each pass reads a round of every `urgent` transcript (one that just changed), and a few of the `backlog`."""

    def __init__(self, tracker: Tracker, finder: Finder, problems: Problems) -> None:
        self._tracker, self._finder, self._problems = tracker, finder, problems
        self._urgent: dict[Tracked, None] = {}
        self._backlog: dict[Tracked, None] = {}
        self._claims: dict[str, tuple[Stamp, Claim]] = {}  # kept only while there are too many transcripts
        self._polls = 0
        self._backlog_waited = False

    @property
    def has_work(self) -> bool:
        return bool(self._urgent or self._backlog)

    def is_behind(self, tracked: Tracked) -> bool:
        return tracked in self._backlog or tracked in self._urgent

    def is_polled(self, tracked: Tracked, now: float) -> bool:
        """Whether this poll asks after its process, and looks at what time has made due."""
        return self._polls % _RESTING_POLLS == 0 or now - max(tracked.modified, tracked.needs.since) < _BRISK_SECONDS

    def poll_all(self) -> None:
        self._polls = 0

    def take_up(self, views: Iterable[View]) -> None:
        """Follows what was waiting when the last daemon stopped, however old. A scan drops what no longer waits."""
        for view in views:
            agent = AGENTS.get(view.agent)
            if view.needs and (view.pid or view.resets_at) and agent and (stamp := agent.stamp(Path(view.transcript))):
                self._backlog[self._tracker.track(agent, view.transcript, stamp, predates_daemon=True)] = None

    def take_hints(self) -> None:
        for agent, path in self._finder.hinted():
            if stamp := agent.stamp(Path(path)):
                self._consider(agent, path, stamp, self._urgent)

    def rescan(self, now: float) -> None:
        recent, most = self._finder.scan(now), self._tracker.settings.sessions.max_tracked
        excess = len(recent) - most
        message = f"{excess} recent transcripts are not followed; raise sessions.max_tracked ({most})"
        self._problems.report("sessions", message if excess > 0 else "")
        wanted, on_trial = self._strongest(recent, most) if excess > 0 else (recent, [])
        paths = {found.path for found in (*wanted, *on_trial)}
        oldest = now - self._tracker.settings.sessions.recent_hours * 3600
        for path, tracked in list(self._tracker.tracked.items()):
            # A transcript that is missing from the scan for any other reason may have been deleted; `poll` decides.
            is_surplus = excess > 0 or (tracked.stamp and tracked.modified < oldest)
            if path not in paths and is_surplus and not (tracked.modified < oldest and _still_waits(tracked, now)):
                self.drop(tracked, deleted=False)
        for number, (agent, path, stamp) in enumerate((*wanted, *on_trial)):
            self._consider(agent, path, stamp, self._backlog, has_room=True)
            if considered := self._tracker.tracked.get(path):
                considered.on_trial = number >= len(wanted)

    def _strongest(self, recent: list[Found], most: int) -> tuple[list[Found], list[Found]]:
        """Those to follow, and some to try. Each is read once, so a batch cannot hide a session at work."""
        followed, known = self._tracker.tracked, self._claims
        self._claims = {path: known[path] for _, path, stamp in recent if path in known and known[path][0] == stamp}
        self._claims |= {path: (one.stamp, one.claim) for path, one in followed.items() if one.stamp}
        ranked = sorted(recent, key=lambda found: self._claims.get(found.path, (None, Claim.NONE))[1])
        unread = [found for found in ranked[most:] if found.path not in self._claims][:_MAX_ON_TRIAL]
        if any(found.path not in followed or followed[found.path] in self._backlog for found in unread):
            self._finder.hasten_scan()
        return ranked[:most], unread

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
        for tracked in list(self._urgent):
            yield from self._round(tracked, now)
        deadline = time.monotonic() + _BACKLOG_SECONDS
        while self._backlog and not self._backlog_waited and time.monotonic() < deadline:
            yield from self._round(next(iter(self._backlog)), now)

    def _round(self, tracked: Tracked, now: float) -> Iterator[Tracked]:
        self._urgent.pop(tracked, None)
        self._backlog.pop(tracked, None)
        if self._tracker.tracked.get(str(tracked.path)) is tracked:
            if self._tracker.read_round(tracked, now):
                self._backlog[tracked] = None
            else:
                yield tracked

    def drop(self, tracked: Tracked, *, deleted: bool) -> None:
        self._urgent.pop(tracked, None)
        self._backlog.pop(tracked, None)
        self._tracker.forget(tracked, deleted=deleted)

    def _consider(
        self, agent: Agent, path: str, stamp: Stamp, queue: dict[Tracked, None], *, has_room: bool = False
    ) -> None:
        tracked = self._tracker.tracked.get(path)
        if tracked is None:
            rules = self._tracker.settings.sessions
            if time.time() - stamp.modified > rules.recent_hours * 3600:
                return
            if not has_room and len(self._tracker.tracked) >= rules.max_tracked:
                self._finder.hasten_scan()  # a scan drops finished sessions, which makes room
                return
            predates, dormant = self._finder.predates_daemon(path), self._finder.was_old_at_start(path)
            tracked = self._tracker.track(agent, path, stamp, predates_daemon=predates, dormant=dormant)
        if stamp != tracked.stamp and tracked not in self._backlog:
            queue[tracked] = None


def _still_waits(tracked: Tracked, now: float) -> bool:
    """A prompt can wait over a weekend, and a usage limit last a week."""
    view = tracked.view
    return bool(view and view.needs and (view.pid or tracked.needs.resets_at + _RESET_SECONDS > now))
