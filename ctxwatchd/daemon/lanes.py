"""Runs work that can block beside the loop. Each lane keeps its order, and a blocked lane holds up no other."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

ResultT = TypeVar("ResultT")


class _Job(NamedTuple):
    owner: str
    work: Callable[[], Any]
    done: Callable[[Any], None]


class Lanes:
    """Only the loop's thread calls these methods, and `done` runs on it. A lane has a thread only while it has work."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._lock = threading.Lock()
        self._queues: dict[str, dict[tuple[str, str], _Job]] = {}
        self._started: dict[str, float] = {}
        self._finished: deque[tuple[_Job, Any]] = deque()
        self._owed: Counter[str] = Counter()

    def submit(
        self, lane: str, owner: str, name: str, work: Callable[[], ResultT], done: Callable[[ResultT | Exception], None]
    ) -> None:
        """Replaces a waiting job of the same owner and name, which keeps a blocked lane's queue bounded."""
        with self._lock:
            if lane not in self._queues:
                # A daemon thread, since one that hangs on a dead mount must not keep the process from exiting.
                threading.Thread(target=self._drain, args=(lane,), name="lane", daemon=True).start()
                self._queues[lane] = {}
            if self._queues[lane].pop((owner, name), None) is None:
                self._owed[owner] += 1
            self._queues[lane][owner, name] = _Job(owner, work, done)

    def collect(self) -> set[str]:
        """Hands results to their `done`, and returns the owners concerned."""
        owners = set()
        while self._finished:
            job, result = self._finished.popleft()
            self._owed[job.owner] -= 1
            if not self._owed[job.owner]:
                del self._owed[job.owner]
            owners.add(job.owner)
            job.done(result)
        return owners

    def owes(self, owner: str | None = None) -> bool:
        return bool(self._owed) if owner is None else owner in self._owed

    def blocked(self, seconds: float) -> list[str]:
        """Lanes whose present job has run for longer than this."""
        with self._lock:
            return [lane for lane, started in self._started.items() if time.monotonic() - started > seconds]

    def _drain(self, lane: str) -> None:
        while True:
            with self._lock:
                queue = self._queues[lane]
                if not queue:
                    del self._queues[lane]
                    self._started.pop(lane, None)
                    return
                job = queue.pop(next(iter(queue)))
                self._started[lane] = time.monotonic()
            try:
                result = job.work()
            except Exception as error:
                result = error
            self._finished.append((job, result))
            self._wake()
