"""Reads transcripts in rounds, and keeps each session's view up to date."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from ctxwatchd.agents.base import Agent, Process
from ctxwatchd.daemon.locating import locate
from ctxwatchd.daemon.logs import log
from ctxwatchd.daemon.problems import Problems
from ctxwatchd.daemon.states import State, States
from ctxwatchd.daemon.tracked import Tracked
from ctxwatchd.reading.limits import remember
from ctxwatchd.reading.place import Place
from ctxwatchd.reading.reader import Reader
from ctxwatchd.reading.survey import Survey, survey, time_of_birth, with_link
from ctxwatchd.session.activity import state_of
from ctxwatchd.session.capacity import Capacity
from ctxwatchd.session.needs import needs_of
from ctxwatchd.session.threads import Link, links
from ctxwatchd.session.view import View, with_needs
from ctxwatchd.settings.model import Settings
from ctxwatchd.status.file import last_status_time
from ctxwatchd.storage.database import PROCESS, SavedState, Store, StoreError, decode_record
from ctxwatchd.storage.paths import session_key
from ctxwatchd.storage.records import NewerFormatError
from ctxwatchd.tailing.lines import Stamp
from ctxwatchd.text.times import epoch_of

_WAKING_SECONDS = 60
_NEWS_SECONDS = 120  # what was written longer ago than this, while the daemon was down, raises no alarm
_STATUS_LAG_SECONDS = 30  # `status.json` can be this far behind what was read, most of all after a power cut
_PEAK_STEP = 20_000  # tokens


class Tracker:
    def __init__(self, store: Store, settings: Settings, problems: Problems) -> None:
        self.states, self.settings = States(store), settings
        self._problems = problems
        self.tracked: dict[str, Tracked] = {}
        self._watched_until = last_status_time() + _STATUS_LAG_SECONDS  # by the last daemon

    @property
    def store(self) -> Store:
        return self.states.store

    def track(self, agent: Agent, path: str, stamp: Stamp, *, predates_daemon: bool, dormant: bool = False) -> Tracked:
        row = self.store.load(path)
        known = row is not None or self._adopt(agent, path, stamp)
        # Commits wait, so lines past the last one may well have been seen.
        is_unseen = row is not None and row.stamp != stamp and stamp.modified > self._watched_until
        missed = is_unseen and time.time() - stamp.modified > _NEWS_SECONDS
        born = 0.0 if predates_daemon or known else stamp.modified
        history = missed or (predates_daemon and not known)
        self.tracked[path] = tracked = Tracked(agent, Path(path), born, history, dormant and not known)
        return tracked

    def forget(self, tracked: Tracked, *, deleted: bool) -> None:
        path = str(tracked.path)
        self.tracked.pop(path, None)
        self._problems.report("transcript", "", path)
        if deleted:
            self.states.drop(tracked.path)
            self.store.forget(path)
        else:
            self.states.release(tracked.path)

    def reconsider(self) -> None:
        """Drops what was derived from settings, or from a store, that no longer hold."""
        for tracked in self.tracked.values():
            tracked.place = None
        self.states.release()

    def read_round(self, tracked: Tracked, now: float) -> bool:
        """Reads one round, and tells whether there is more. Raises StoreError."""
        path, stamp = str(tracked.path), tracked.agent.stamp(tracked.path)
        if stamp is None:
            return False
        if tracked.place and tracked.excluded:
            tracked.stamp, tracked.modified = stamp, stamp.modified
            return False
        state = self.states.take(tracked.agent, tracked.path, self.settings)
        reader = state.reader
        tracked.history |= state.stamp is None and tracked.view is not None
        more, malformed, steps = False, reader.session.skipped.malformed, reader.session.steps
        stale = not (state.caught_up and state.stamp == stamp) or tracked.has_subagents_at_work
        try:
            more = stale and reader.advance()
        except OSError as error:
            self._problems.report("transcript", f"cannot be read: {error.strerror or error}", path)
            if state.stamp:  # or the next note would be made from the last commit
                self.states.put_back(state)
            return False
        self._problems.report("transcript", "", path)
        place = locate(tracked, reader.session, self.settings.watch.exclude)
        if tracked.excluded:
            self.store.forget(path)
            tracked.view = None
            return False
        active = self._last_activity(tracked, reader, stamp, state if steps == reader.session.steps else None)
        has_moved_on = more or (stale and (state.caught_up, state.stamp, state.active) != (True, stamp, active))
        if has_moved_on:
            self.states.note_round(state, stamp, active, caught_up=not more)
        self.states.put_back(state)
        if reader.session.skipped.malformed and not malformed:
            log.warning("malformed_lines_skipped", transcript=path, by_line=reader.cursor.line)
        for line, fault in reader.faults:
            log.error("line_failed", transcript=path, line=line, fault=fault)
        tracked.history |= reader.rewritten
        reader.faults, reader.rewritten = [], False
        if not more:
            tracked.stamp, tracked.modified, tracked.dormant = stamp, active, False
            self._review(tracked, reader, place, now)
        return more

    def age(self, tracked: Tracked, now: float, awake_seconds: float) -> bool:
        """Lets time and the agent's process move the state. Tells whether the view changed."""
        view = tracked.view
        if view is None:
            return False
        # A crashed session may be resumed, and its new process shows that before any line is written.
        just_crashed = view.state == "crashed" and now - tracked.modified < self.settings.sessions.ended_minutes * 60
        if not tracked.misses and (tracked.is_live or tracked.process.state == "running" or just_crashed):
            self._ask_after_process(tracked, view.id, now)
        state = state_of(view.phase, tracked.process.state, now - tracked.modified, self.settings.sessions)
        pid = tracked.process.running_pid
        needs = needs_of(tracked.signs, state, tracked.process, tracked.modified, now, self.settings.sessions)
        if (state, pid, needs) == (view.state, view.pid, tracked.needs):
            return False
        # After a suspend every session looks silent, and needs a moment to show otherwise.
        by_silence = (state in ("stalled", "ended") and tracked.process.state != "exited") or needs.inferred
        if by_silence and awake_seconds < _WAKING_SECONDS:
            return False
        tracked.view, tracked.needs = with_needs(replace(view, state=state, pid=pid), needs), needs
        return True

    def link(self, sessions: Iterable[Tracked]) -> None:
        """Tells each session's view which other it continues, and which continues it."""
        by_id = {tracked.view.id: tracked for tracked in sessions if tracked.view}
        threads = ((own, tracked.thread) for own, tracked in by_id.items())
        found, none = links(threads, lambda own: time_of_birth(str(by_id[own].path))), Link()
        for own, tracked in by_id.items():
            if (view := tracked.view) and (link := found.get(own, none)) != (view.continues, view.continued_by):
                tracked.view = with_link(view, link)

    def shares_context(self, view: View) -> bool:
        """Whether the client itself handed another session over to this one, history and all."""
        return any(tracked.thread.continued_in == view.id for tracked in self.tracked.values())

    def survey(self, tracked: Tracked) -> Survey:
        """The survey holds its own copy of the session, so the caller may hand it to another thread."""
        reader = self.states.copy(tracked.agent, tracked.path, self.settings)
        if reader is None or tracked.view is None or tracked.settings is None:
            raise StoreError("the session's state is being rebuilt")
        return Survey(reader.session, tracked.view, tracked.settings, tracked.modified)

    def _last_activity(self, tracked: Tracked, reader: Reader, stamp: Stamp, unchanged: State | None) -> float:
        """The file's time, except that bookkeeping such as a new title does not wake a session that has ended."""
        modified = max(stamp.modified, reader.subagents_modified())
        if tracked.dormant:
            before = epoch_of(reader.session.updated)
        else:
            before = unchanged.active if unchanged and unchanged.caught_up else 0.0
        return before if before and modified - before >= self.settings.sessions.ended_minutes * 60 else modified

    def _review(self, tracked: Tracked, reader: Reader, place: Place, now: float) -> None:
        session = reader.session
        if not session.is_its_own or not (session.turns or session.gauge.requests):
            tracked.view = None
            return
        if tracked.key != (key := session_key(session.agent, session.id)):
            tracked.key, tracked.process = key, decode_record(self.store.recorded(key, PROCESS), Process)
        self._ask_after_process(tracked, session.id, now)
        found = survey(reader, self.settings, place=place, process=tracked.process, modified=tracked.modified, now=now)
        if tracked.view is None:
            has_long_stopped = not tracked.born and found.needs.what and now - found.needs.since > _NEWS_SECONDS
            tracked.history |= bool(has_long_stopped) or self._is_copy(found.view)
        tracked.view, tracked.settings = found.view, found.settings
        tracked.signs, tracked.needs, tracked.thread = found.signs, found.needs, replace(session.thread)
        tracked.steps, tracked.revision = session.steps, session.detectors.revision
        tracked.has_subagents_at_work = session.delegated and bool(
            session.open_calls or session.failures.jobs.running()
        )
        gauge = session.gauge
        if gauge.triggers or gauge.overflowed or gauge.maximum or found.view.limit_source == "learned":
            shown = (*gauge.triggers, gauge.overflowed, gauge.maximum, gauge.peak // _PEAK_STEP)
            if shown != tracked.evidence:
                tracked.evidence = shown
                with suppress(OSError, NewerFormatError):
                    remember(session, Capacity(found.view.window, found.view.limit, found.view.limit_source))

    def _is_copy(self, view: View) -> bool:
        """A fork starts with another session's history, whose alerts must not be raised again."""
        others = (other.view for other in self.tracked.values() if other.view and other.view.id != view.id)
        return bool(view.alerts) and any(
            (other.started, other.alerts) == (view.started, view.alerts) for other in others
        )

    def _ask_after_process(self, tracked: Tracked, session_id: str, now: float) -> None:
        """What was seen is stored, because a process can end without leaving a trace."""
        process = tracked.agent.process(tracked.path, session_id, tracked.process)
        last = tracked.process
        if process is not last and (process.state, process.pid, process.started) != (
            last.state,
            last.pid,
            last.started,
        ):
            self.store.record(tracked.key, PROCESS, json.encode(process), now)
        tracked.process = process

    def _adopt(self, agent: Agent, path: str, stamp: Stamp) -> bool:
        """A renamed transcript keeps its cursor. An inode alone proves nothing: they are reused."""
        for old in self.store.paths_with_inode(agent.name, stamp.inode) if stamp.inode else ():
            self.states.release(Path(old))
            row = self.store.load(old)
            if row and agent.stamp(Path(old)) is None and self._continues(agent, Path(path), row):
                self.store.save(path, agent.name, row)
                self.store.forget(old)
                self.tracked.pop(old, None)
                return True
        return False

    def _continues(self, agent: Agent, path: Path, row: SavedState) -> bool:
        reader = Reader(agent, path, self.settings)
        with suppress(OSError):
            same_id = reader.restore(row.state) and agent.describe(path).id in (None, reader.session.id)
            return same_id and reader.cursor.line > 0 and not agent.read(path, reader.cursor, final=False).rewritten
        return False
