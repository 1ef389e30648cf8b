"""The loop: wait for a hint or the next poll, read, deliver, publish."""

import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType

from ctxwatchd import __version__
from ctxwatchd.daemon import sd_notify
from ctxwatchd.daemon.announcer import Announcer
from ctxwatchd.daemon.courier import FILES_PATIENCE_SECONDS, Courier
from ctxwatchd.daemon.finder import Finder
from ctxwatchd.daemon.housekeeping import settle_projects, sweep
from ctxwatchd.daemon.lanes import Lanes
from ctxwatchd.daemon.logs import log, origin_of
from ctxwatchd.daemon.lookout import Lookout
from ctxwatchd.daemon.own_files import Watched
from ctxwatchd.daemon.problems import Backoff, Problems
from ctxwatchd.daemon.project_writes import PROJECT_LANE
from ctxwatchd.daemon.publisher import Publisher
from ctxwatchd.daemon.schedule import Schedule
from ctxwatchd.daemon.states import States
from ctxwatchd.daemon.tracked import Tracked
from ctxwatchd.daemon.tracker import Tracker
from ctxwatchd.errors import UserError, reason_of
from ctxwatchd.settings.model import Settings
from ctxwatchd.status.dismissals import dismissals, with_dismissal
from ctxwatchd.status.file import StatusWriter, last_status
from ctxwatchd.storage.database import Store, StoreError
from ctxwatchd.storage.layout import DISMISSED, WINDOWS
from ctxwatchd.storage.paths import config_file, state_folder

_SETTLE_SECONDS = 0.02  # agents write several lines at once
_IDLE_POLLS_SKIPPED = 3  # with no live session, waking up is much of what the daemon costs
_SUSPEND_SECONDS = 30  # a poll this late means that the machine slept
_SHUTDOWN_SECONDS = 5
_HOUSEKEEPING_SECONDS = 3600
_KEPT_STATE_SECONDS = 7 * 24 * 3600  # a session resumed after this is read again
_KEPT_RECORD_SECONDS = 90 * 24 * 3600


class Daemon:
    """`load` gives the settings, at the start, when their file changes and at each SIGHUP."""

    def __init__(self, load: Callable[[], Settings]) -> None:
        self._config = Watched(config_file())  # before it is read, or a change in between would be missed
        self._load, self._settings = load, load()
        log.level = self._settings.log.level
        self._stopping = self._reloading = self._pass_failed = False
        self._alarm, self._bell = os.pipe()
        os.set_blocking(self._bell, False)
        signal.set_wakeup_fd(self._bell, warn_on_full_buffer=False)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)

        self._problems, self._lanes, self._status = Problems(), Lanes(self._wake), StatusWriter()
        self._tracker = Tracker(Store(self._settings.privacy.store_text), self._settings, self._problems)
        self._finder = Finder(self._settings, self._problems, self._wake)
        self._schedule = Schedule(self._tracker, self._finder, self._problems)
        self._announcer = Announcer(self._lanes, self._problems, self._settings.notifications)
        self._lookout = Lookout(self._settings, self._wake)
        self._courier = Courier(self._tracker, self._lanes, self._announcer, self._problems, self._lookout)
        self._backoff = Backoff()
        self._sessions: dict[str, Tracked] = {}
        self._publisher = Publisher(self._status)
        self._changed = True
        self._watchdog = sd_notify.watchdog_seconds()
        self._next_poll = self._next_housekeeping = self._next_ping = self._woke = 0.0
        self._last_poll = time.time()
        self._windows, self._dismissed = Watched(state_folder() / WINDOWS), Watched(state_folder() / DISMISSED)
        self._dismissals = dismissals()

    def run(self) -> None:
        with suppress(StoreError):
            self._schedule.take_up(last.sessions if (last := last_status()) else ())
        self._pass()
        self._lookout.start()
        sd_notify.notify("READY=1")
        log.info("started", version=__version__, pid=os.getpid(), state=str(state_folder()))
        while not self._stopping:
            self._wait()
            self._pass()
        self._shut_down()

    def _wait(self) -> None:
        now = time.monotonic()
        if self._watchdog and now >= self._next_ping:
            sd_notify.notify("WATCHDOG=1")
            self._next_ping = now + self._watchdog / 3
        deadline = self._next_poll
        is_busy = self._config.is_changing or self._announcer.is_gathering
        if self._finder.has_events and not (
            is_busy or any(tracked.is_live for tracked in self._tracker.tracked.values())
        ):
            deadline += self._settings.watch.poll_seconds * _IDLE_POLLS_SKIPPED
        deadline = min(deadline, self._next_ping) if self._watchdog else deadline
        deadline = min(deadline, self._publisher.due or deadline)
        if now < self._backoff.until:
            deadline = min(self._backoff.until, now + 1)
        elif self._schedule.has_work:
            return
        if self._sleep(deadline - now) and self._finder.hints.waiting:
            time.sleep(_SETTLE_SECONDS)

    def _sleep(self, seconds: float) -> bool:
        """Tells whether it was woken."""
        return bool(select.select([self._alarm], [], [], max(0.0, seconds))[0] and os.read(self._alarm, 4096))

    def _pass(self) -> None:
        if self._reloading:
            self._reload()
        try:
            if time.monotonic() >= self._backoff.until:
                self._work(time.time())
        except StoreError as error:
            self._backoff.failed(time.monotonic())
            if not self._tracker.store.take_rebuilt():
                self._announcer.storage_failed(str(error))
            else:
                self._review_all()
        except Exception as error:  # a fault of ours must not end in a restart loop
            self._backoff.failed(time.monotonic())
            self._pass_failed = True
            self._problems.report("internal", f"a pass failed: {origin_of(error)}")
        self._problems.report("database", self._tracker.store.trouble)
        self._publish()

    def _work(self, now: float) -> None:
        due = self._lanes.collect()
        polling = time.monotonic() >= self._next_poll
        if polling:
            self._next_poll = time.monotonic() + self._settings.watch.poll_seconds
            self._poll(now)
        self._schedule.take_hints()
        if self._finder.scan_is_due():
            self._schedule.rescan(now)
            views = (tracked.view for tracked in self._sessions.values())
            self._problems.keep_projects({view.project for view in views if view and view.project})
            self._changed = True
        due |= {tracked.key for tracked in self._schedule.read(now)}
        if due or self._changed:
            self._changed = True
            self._elect()
        awake = time.monotonic() - self._woke if self._woke else float("inf")
        for key, tracked in self._sessions.items():
            is_polled = polling and self._schedule.is_polled(tracked, now)
            if (is_polled or key in due or tracked.history) and not self._schedule.is_behind(tracked):
                self._changed |= is_polled and self._tracker.age(tracked, now, awake)
                if self._dismissals and tracked.view:
                    tracked.view = with_dismissal(tracked.view, self._dismissals)
                self._courier.attend(tracked, now)
        self._announcer.call_out(now, self._sessions)
        if polling and self._pass_failed:
            self._pass_failed = False
            self._backoff.succeeded()
            self._problems.report("internal", "")
        if self._tracker.store.take_written():
            self._backoff.succeeded()
            if not self._courier.is_retrying():
                self._problems.report("storage", "")

    def _poll(self, now: float) -> None:
        if now - self._last_poll > _SUSPEND_SECONDS + self._settings.watch.poll_seconds * (1 + _IDLE_POLLS_SKIPPED):
            self._woke = time.monotonic()
        self._last_poll = now
        if self._status.has_lost_its_lock():
            log.warning("state_directory_removed", action="starting again")
            os.execv(sys.executable, sys.orig_argv)
        self._finder.check_roots()
        self._status.heartbeat(now)
        for gone in self._schedule.poll():
            if self._sessions.get(gone.key) is gone:
                self._tracker.age(gone, now, float("inf"))
                self._courier.attend(gone, now)
            self._schedule.drop(gone, deleted=True)
            self._changed = True
        for lane in self._lanes.blocked(FILES_PATIENCE_SECONDS):
            if lane.startswith(PROJECT_LANE):
                message = "a write is blocked; notes stay in the state directory"
                self._problems.report("project", message, lane.removeprefix(PROJECT_LANE))
        self._look_at_own_files()
        # Only a commit shows that storage works again.
        self._tracker.states.commit_due(float("inf") if self._problems.is_open("storage") else time.monotonic())
        self._courier.look_after_projects()
        if time.monotonic() >= self._next_housekeeping:
            self._next_housekeeping = time.monotonic() + _HOUSEKEEPING_SECONDS
            self._lanes.submit("state", "", "sweep", partial(sweep, self._settings, now), self._republish)
            self._lanes.submit("whereabouts", "", "settle", settle_projects, lambda _: None)
            kept = max(_KEPT_STATE_SECONDS, self._settings.sessions.recent_hours * 3600)
            self._tracker.store.prune(now - kept, now - _KEPT_RECORD_SECONDS)

    def _look_at_own_files(self) -> None:
        if self._config.has_settled():
            self._reloading = True
            self._wake()
        if self._dismissed.has_changed():
            self._dismissals, self._changed = dismissals(), True
            self._schedule.poll_all()
        if self._windows.has_changed():
            for tracked in self._sessions.values():
                if tracked.is_live:
                    self._schedule.review(tracked)

    def _republish(self, projects: list[str] | Exception) -> None:
        for project in projects if isinstance(projects, list) else ():
            self._courier.republish(project)

    def _elect(self) -> None:
        """Where several files carry one session id, as after a revert, the newest with a prompt is the session."""
        showable = [tracked for tracked in self._tracker.tracked.values() if tracked.view and not tracked.on_trial]
        showable.sort(key=lambda tracked: (bool(tracked.view and tracked.view.turns), tracked.modified))
        self._sessions = {tracked.key: tracked for tracked in showable}
        self._tracker.link(self._sessions.values())
        self._courier.keep_only(self._sessions.keys())

    def _publish(self) -> None:
        if not (self._changed or self._problems.changed or 0 < self._publisher.due <= time.monotonic()):
            return
        views = [
            self._courier.shown(tracked, tracked.view) for tracked in reversed(self._sessions.values()) if tracked.view
        ]
        try:
            self._publisher.offer(
                views, self._problems.all(), self._settings.watch.poll_seconds, at_once=self._stopping
            )
            self._changed = self._problems.changed = False
        except OSError as error:
            self._changed = True
            self._announcer.storage_failed(reason_of(error))

    def _reload(self) -> None:
        self._reloading = False
        try:
            settings = self._load()
        except UserError as error:
            self._problems.report("settings", f"{error}; the previous settings stay")
            return
        if settings.privacy.store_text != self._settings.privacy.store_text:
            self._tracker.store.close()
            self._tracker.states = States(Store(settings.privacy.store_text))
        self._settings = self._tracker.settings = settings
        self._announcer.rules = settings.notifications
        self._finder.configure(settings)
        self._courier.reconsider()
        log.level = settings.log.level
        self._review_all()
        self._problems.report("settings", "")
        log.info("reloaded")

    def _review_all(self) -> None:
        with suppress(StoreError):
            self._tracker.reconsider()
        for tracked in self._tracker.tracked.values():
            self._schedule.review(tracked)

    def _shut_down(self) -> None:
        sd_notify.notify("STOPPING=1")
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        with suppress(StoreError):
            for _ in self._schedule.poll():
                pass  # only to notice the last lines; deletions can wait for the next start
            self._schedule.take_hints()
            list(self._schedule.read(time.time()))
            self._elect()
            while time.monotonic() < deadline:
                self._lanes.collect()
                for tracked in self._sessions.values():
                    if not self._schedule.is_behind(tracked):
                        self._courier.attend(tracked, time.time(), closing=True)
                if not self._lanes.owes():
                    break
                self._sleep(deadline - time.monotonic())
            self._tracker.states.release()
        self._changed = True
        self._publish()
        self._announcer.fall_silent()
        self._status.close()
        self._finder.hints.stop()
        self._tracker.store.close()
        log.info("stopped")

    def _on_signal(self, number: int, _: FrameType | None) -> None:
        if number == signal.SIGHUP:
            self._reloading = True
        else:
            self._stopping = True

    def _wake(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._bell, b"!")
