"""Runs each write into a project in that project's lane, and repeats it until it works."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from ctxwatchd.daemon.lanes import Lanes
from ctxwatchd.daemon.problems import Backoff

ResultT = TypeVar("ResultT")

PROJECT_LANE = "project "
_GIVE_UP_SECONDS = 24 * 3600


@dataclass(slots=True)
class _Write:
    work: Callable[[], Any]
    done: Callable[[Any], bool]
    began: float = field(default_factory=time.monotonic)
    backoff: Backoff = field(default_factory=Backoff)
    is_waiting: bool = False


class ProjectWrites:
    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._open: dict[tuple[str | None, str], _Write] = {}  # only the latest of a name, so no older text returns

    def submit(
        self,
        project: str | None,
        owner: str,
        name: str,
        work: Callable[[], ResultT],
        done: Callable[[ResultT | Exception], bool],
    ) -> None:
        """`done` tells whether to try again."""
        self._open[project, name] = write = _Write(work, done)
        self._lanes.submit(f"{PROJECT_LANE}{project}", owner, name, work, partial(self._ended, (project, name), write))

    def repeat(self) -> None:
        now = time.monotonic()
        for (project, name), write in self._open.items():
            if write.is_waiting and now >= write.backoff.until:
                write.is_waiting, ended = False, partial(self._ended, (project, name), write)
                self._lanes.submit(f"{PROJECT_LANE}{project}", "", name, write.work, ended)

    def forget(self) -> None:
        """They were made under settings that no longer hold."""
        self._open.clear()

    def _ended(self, key: tuple[str | None, str], write: _Write, result: object) -> None:
        again, now = write.done(result), time.monotonic()
        if self._open.get(key) is not write:
            return
        if again and now - write.began < _GIVE_UP_SECONDS:
            write.is_waiting = True
            write.backoff.failed(now)
        else:
            del self._open[key]
