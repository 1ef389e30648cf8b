"""Carries out what the policy finds due for a session: files first, then at most one notification."""

import time
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

import msgspec

from ctxwatchd.daemon.announcer import Announcer
from ctxwatchd.daemon.lanes import Lanes
from ctxwatchd.daemon.logs import log, origin_of
from ctxwatchd.daemon.lookout import Lookout
from ctxwatchd.daemon.problems import Backoff, Problems
from ctxwatchd.daemon.project_writes import ProjectWrites
from ctxwatchd.daemon.tracked import Tracked
from ctxwatchd.daemon.tracker import Tracker
from ctxwatchd.errors import reason_of
from ctxwatchd.health.history import file_report
from ctxwatchd.health.model import Report
from ctxwatchd.health.score import is_news
from ctxwatchd.notes import shelf as shelves
from ctxwatchd.notes.index import Shelf
from ctxwatchd.notes.publish import publish, whereabouts
from ctxwatchd.notes.save import Snapshot, export_dialogue, take_snapshot
from ctxwatchd.policy import Situation, Told, Write, Written, due_call, due_notice, due_writes, told_already
from ctxwatchd.project.copies import deliver, rearrange
from ctxwatchd.project.documents import Copy
from ctxwatchd.project.folders import GONE, LASTING
from ctxwatchd.reading.survey import Survey
from ctxwatchd.session.view import View
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.database import decode_record
from ctxwatchd.storage.paths import session_key
from ctxwatchd.storage.projects import is_home_or_above
from ctxwatchd.storage.records import NEWER, NewerFormatError
from ctxwatchd.text.times import iso_time

RecordT = TypeVar("RecordT", Written, Told)

FILES_PATIENCE_SECONDS = 3  # a notification waits this long for the note that it speaks of


@dataclass(slots=True)
class _Delivery:
    written: Written  # including writes that are still in a lane
    committed: Written
    told: Told
    snapshotting: bool = False
    dispatched: float = 0.0
    score: float | None = None  # of a report that the policy has not seen yet
    note: str | None = None
    note_saved: str | None = None
    backoff: Backoff = field(default_factory=Backoff)


class Courier:
    def __init__(
        self, tracker: Tracker, lanes: Lanes, announcer: Announcer, problems: Problems, lookout: Lookout
    ) -> None:
        self._tracker, self._lanes, self._announcer, self._problems = tracker, lanes, announcer, problems
        self._deliveries: dict[str, _Delivery] = {}
        self._lookout, self._writes = lookout, ProjectWrites(lanes)

    def attend(self, tracked: Tracked, now: float, *, closing: bool = False) -> None:
        """Raises StoreError, in which case nothing was sent."""
        view, settings = tracked.view, tracked.settings
        if view is None or settings is None:
            return
        delivery = self._deliveries.get(tracked.key) or self._load(tracked.key, view, settings)
        situation = Situation(
            view,
            tracked.steps,
            tracked.revision,
            now - tracked.modified,
            tracked.history,
            closing,
            tracked.needs,
            tracked.signs.quota,
            bool(tracked.thread.declined),
        )
        if not delivery.snapshotting and time.monotonic() >= delivery.backoff.until:
            writes, written = due_writes(situation, delivery.written, settings)
            if writes:
                self._dispatch(tracked, delivery, writes, now)
            delivery.written = written
        if not self._lanes.owes(tracked.key):
            if delivery.written != delivery.committed:
                self._record(tracked.key, delivery.written, now)
                delivery.committed = delivery.written
        elif time.monotonic() - delivery.dispatched < FILES_PATIENCE_SECONDS:
            return
        self._tell(tracked, delivery, situation, settings, now)
        tracked.history = False

    def look_after_projects(self) -> None:
        """Repeats the writes that failed, and moves our files where a project has changed."""
        self._writes.repeat()
        for project in self._lookout.take():
            self.republish(project)

    def republish(self, project: str) -> None:
        settings = self._tracker.settings.for_project(project)
        self._writes.submit(project, "", "note", partial(publish, project, settings), partial(self._published, project))
        self._writes.submit(
            project, "", "copies", partial(rearrange, project, settings), partial(self._copied, project, "")
        )

    def reconsider(self) -> None:
        """After a change of the settings."""
        self._writes.forget()
        self._lookout.configure(self._tracker.settings)

    def shown(self, tracked: Tracked, view: View) -> View:
        delivery = self._deliveries.get(tracked.key)
        if delivery is None or delivery.note is None:
            return view
        return msgspec.structs.replace(view, note=delivery.note, note_saved=delivery.note_saved)

    def is_retrying(self) -> bool:
        return any(delivery.backoff.until for delivery in self._deliveries.values())

    def keep_only(self, keys: Container[str]) -> None:
        self._deliveries = {key: delivery for key, delivery in self._deliveries.items() if key in keys}

    def _tell(
        self, tracked: Tracked, delivery: _Delivery, situation: Situation, settings: Settings, now: float
    ) -> None:
        notice, told = due_notice(
            situation, delivery.told, settings, has_note=delivery.written.has_note, score=delivery.score
        )
        call, told = due_call(situation, told, settings.notifications, now)
        if told != delivery.told:
            found = self._tracker.survey(tracked) if notice else None
            self._record(tracked.key, told, now)
            delivery.told, view = told, self.shown(tracked, situation.view)
            if notice and found:
                self._announcer.announce(notice, found._replace(view=view), tracked.key, now)
            if call:
                self._announcer.call(call, view, settings.notifications, tracked.key, now)
        if notice is None:
            delivery.score = None

    def _dispatch(self, tracked: Tracked, delivery: _Delivery, writes: frozenset[Write], now: float) -> None:
        found, key, before = self._tracker.survey(tracked), tracked.key, delivery.written
        delivery.snapshotting, delivery.dispatched = True, time.monotonic()
        log.debug("writing", session=key, what=sorted(writes))
        # A session that ended while the daemon was not watching gets no notification of a poor score.
        scored = None if tracked.history else delivery

        def snapshot_taken(result: Snapshot | Exception) -> None:
            delivery.snapshotting = False
            if self._failed(result):
                # A module is missing during a reinstall. A fault of our own would only fail again.
                if isinstance(result, OSError | ImportError):
                    delivery.written = before
                    delivery.backoff.failed(time.monotonic())
            elif isinstance(result, Snapshot):
                delivery.backoff.succeeded()
                self._problems.report("internal", "")
                self._follow_up(found, key, delivery, writes, result)
                if "report" in writes:
                    self._report(found, key, scored, now)

        work = partial(take_snapshot, found, writes, now, born=tracked.born, watched=not tracked.history)
        self._lanes.submit("state", key, "snapshot", work, snapshot_taken)

    def _follow_up(
        self, found: Survey, key: str, delivery: _Delivery, writes: frozenset[Write], snapshot: Snapshot
    ) -> None:
        project = found.view.project
        if "note" in writes:
            delivery.note_saved = iso_time(time.time())
            delivery.note = (not snapshot.left and delivery.note) or str(shelves.note_path(project, key))
        if writes & {"note", "standing"}:
            work = partial(publish, project, found.settings, key if snapshot.fresh else None)
            self._writes.submit(project, key, f"note {snapshot.fresh}", work, partial(self._published, project))
        for old in snapshot.left:
            work = partial(publish, old, self._tracker.settings.for_project(old))
            self._writes.submit(old, key, "left", work, partial(self._published, old))
        self._copy(key, snapshot.copies)
        if "export" in writes:
            self._lanes.submit(
                "slow", key, "export", partial(export_dialogue, found, time.time()), partial(self._copy, key)
            )

    def _report(self, found: Survey, key: str, scored: _Delivery | None, now: float) -> None:
        def filed(report: Report | Exception) -> None:
            if not self._failed(report) and scored and isinstance(report, Report):
                scored.score = report.health_score if is_news(report, found.settings.health) else None

        moment = datetime.fromtimestamp(now, UTC)
        self._lanes.submit("slow", key, "report", lambda: file_report(found, now=moment), filed)

    def _copy(self, key: str, copies: list[Copy] | Exception) -> None:
        if self._failed(copies) or isinstance(copies, Exception):
            return
        for copy in copies:
            done = partial(self._copied, copy.project, copy.relative)
            self._writes.submit(copy.project, key, copy.relative, partial(deliver, copy), done)

    def _copied(self, project: str, relative: str, problem: str | Exception) -> bool:
        """Tells whether to try again, as does `_published`."""
        if self._failed(problem):
            return isinstance(problem, OSError)
        self._lookout.watch(project)
        message = "" if problem in ("", GONE) else f"not written: {problem}"
        self._problems.report("project", message, f"{project}/{relative}")
        return problem not in ("", *LASTING)

    def _published(self, project: str | None, shelf: Shelf | Exception) -> bool:
        if self._failed(shelf) or not isinstance(shelf, Shelf):
            return isinstance(shelf, OSError)
        self._problems.report("project", project_problem(shelf), project)
        for key in shelf.entries.keys() & self._deliveries.keys():
            self._deliveries[key].note = whereabouts(shelf, key)
        if shelf.project:
            self._lookout.watch(shelf.project)
        return shelf.problem not in ("", *LASTING)

    def _failed(self, result: object) -> bool:
        if isinstance(result, FileNotFoundError):
            return True  # the transcript was deleted before the job ran, which is no problem to report
        if isinstance(result, OSError):
            self._announcer.storage_failed(reason_of(result))
        elif isinstance(result, NewerFormatError):
            self._problems.report("stored", NEWER, str(result.path))
        elif isinstance(result, Exception):
            self._problems.report("internal", f"a document could not be made: {origin_of(result)}")
        return isinstance(result, Exception)

    def _load(self, key: str, view: View, settings: Settings) -> _Delivery:
        written = self._recorded(key, Written)
        delivery = self._deliveries[key] = _Delivery(written, written, self._recorded(key, Told))
        if view.continues and delivery.told == Told() and self._tracker.shares_context(view):
            parent = self._recorded(session_key(view.agent, view.continues), Told)
            delivery.told = told_already(parent, view, settings.thresholds)
        if view.project and view.state != "ended":
            self._lookout.watch(view.project)  # `save` can put a note there too
        if written.has_note:
            with suppress(OSError):
                shelf = shelves.read_shelf(view.project)
                if entry := shelf.entries.get(key):
                    delivery.note, delivery.note_saved = whereabouts(shelf, key), iso_time(entry.saved)
                    self._problems.report("project", project_problem(shelf), view.project)
        return delivery

    def _recorded(self, key: str, kind: type[RecordT]) -> RecordT:
        return decode_record(self._tracker.store.recorded(key, kind.__name__.lower()), kind)

    def _record(self, key: str, record: Written | Told, now: float) -> None:
        self._tracker.store.record(key, type(record).__name__.lower(), msgspec.json.encode(record), now)


def project_problem(shelf: Shelf) -> str:
    if shelf.problem == GONE or (shelf.project and is_home_or_above(shelf.project)):
        return ""  # a worktree that was removed, or a chat in the home folder: nothing to mend
    return shelf.problem and f"notes stay in the state directory: {shelf.problem}"
