"""The sessions' states: the latest few in memory, and all in the store.

Lines can be read again, so a commit may wait. A state that is lost, as to a kill or a failed commit, costs only that.
"""

import time
from dataclasses import dataclass
from pathlib import Path

from ctxwatchd.agents.base import Agent
from ctxwatchd.reading.reader import Reader
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.database import SavedState, Store
from ctxwatchd.tailing.lines import Stamp

_WARM_SESSIONS = 6  # about what one person runs at once; decoding a state costs more than reading a message
_COMMIT_BYTES = 1 << 20  # of the transcript
_COMMIT_SECONDS = 600


@dataclass(slots=True)
class State:
    reader: Reader
    stamp: Stamp | None = None  # of the last round; None before the first
    caught_up: bool = False
    active: float = 0.0  # when the session last showed life
    committed: int | None = None  # the offset of the last commit, if it had caught up by then
    commit_by: float = 0.0  # on the monotonic clock; 0 while the store has it all


class States:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._warm: dict[Path, State] = {}  # the newest is last

    def take(self, agent: Agent, path: Path, settings: Settings) -> State:
        """If it is not put back, the next call starts from the last commit."""
        return self._warm.pop(path, None) or self._stored(agent, path, settings)

    def note_round(self, state: State, stamp: Stamp, active: float, *, caught_up: bool) -> None:
        """Commits now, or sets a time for it. Raises StoreError."""
        state.stamp, state.caught_up, state.active = stamp, caught_up, active
        state.commit_by = state.commit_by or time.monotonic() + _COMMIT_SECONDS
        if state.committed is None or not 0 <= state.reader.cursor.offset - state.committed < _COMMIT_BYTES:
            self._commit(state)

    def put_back(self, state: State) -> None:
        """Raises StoreError."""
        self._warm[state.reader.path] = state
        if len(self._warm) > _WARM_SESSIONS:
            self._commit(self._warm.pop(next(iter(self._warm))))

    def copy(self, agent: Agent, path: Path, settings: Settings) -> Reader | None:
        """One that can be handed to another thread. None while the state is being rebuilt."""
        if warm := self._warm.get(path):
            reader = Reader(agent, path, settings)
            return reader if reader.restore(warm.reader.save()) else None
        stored = self._stored(agent, path, settings)
        return stored.reader if stored.stamp else None

    def commit_due(self, now: float) -> None:
        for state in self._warm.values():
            if state.commit_by <= now:
                self._commit(state)

    def drop(self, path: Path) -> None:
        self._warm.pop(path, None)

    def release(self, *paths: Path) -> None:
        """Commits these, or all, and lets them leave memory."""
        for state in [self._warm.pop(path) for path in paths or list(self._warm) if path in self._warm]:
            self._commit(state)

    def _stored(self, agent: Agent, path: Path, settings: Settings) -> State:
        reader, row = Reader(agent, path, settings), self.store.load(str(path))
        if row and reader.restore(row.state):
            return State(reader, row.stamp, row.caught_up, row.active, reader.cursor.offset if row.caught_up else None)
        return State(reader)

    def _commit(self, state: State) -> None:
        if state.commit_by and state.stamp:
            row = SavedState(state.stamp, state.caught_up, state.active, state.reader.save())
            self.store.save(str(state.reader.path), state.reader.agent.name, row)
            state.commit_by, state.committed = 0.0, state.reader.cursor.offset if state.caught_up else None
