"""Which process serves a session. Kimi Code records none, so the clients in the session's folder are weighed."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import psutil
from msgspec.structs import replace

from ctxwatchd.agents.base import Process
from ctxwatchd.agents.common import processes
from ctxwatchd.agents.common.records import OBJECTS, as_milliseconds, as_object
from ctxwatchd.agents.common.writers import Fate, follow, last_lines
from ctxwatchd.agents.kimi.files import facts_of, sessions_in, subagents_of
from ctxwatchd.tailing.lines import Stamp, stamp_of

_TITLE = "kimi-code"  # which the client gives its process
_RETRY_SECONDS = 15  # after a search in vain; one costs a look at every process
_CLOCK_SLACK_SECONDS = 1  # Linux gives the time of boot in whole seconds
_MAX_REMEMBERED = 256


class Clients:
    """A client serves one session at a time. Where two clients could be serving it, neither is named."""

    def __init__(self) -> None:
        self._serving: dict[int, Path] = {}
        self._searched: dict[Path, float] = {}

    def of(self, path: Path, last: Process) -> Process:
        def holds(pid: int) -> bool:
            return self._serving.setdefault(pid, path) == path

        def fate(pid: int) -> Fate:
            is_gone = not processes.is_running(pid, last.started)
            if is_gone:
                self._serving.pop(pid, None)
            # Quitting from the keyboard ends the turn first. A signal or a closed terminal does not.
            return "exited" if not turn_is_open(path) else "died" if is_gone else "unknown"

        found = follow(path, last, find=lambda: self._find(path), holds=holds, fate=fate)
        since = _subagent_waits_since(path, found.pid) if found.state == "running" else 0.0
        return found if since == found.since else replace(found, doing="permission" if since else "", since=since)

    def _find(self, path: Path) -> list[int]:
        stamp, now = stamp_of(path), time.monotonic()
        if not stamp or now < self._searched.get(path, -_RETRY_SECONDS) + _RETRY_SECONDS:
            return []
        pids = list(_clients_in(facts_of(path).cwd, stamp.modified))
        free = [pid for pid in pids if self._serving.get(pid, path) == path]
        if len(free) == 1:
            # An idle session's client may have gone on to another, unless none was written since.
            is_found = turn_is_open(path) or all(other <= stamp for _, other in sessions_in(str(path.parents[3])))
        else:
            free = pids  # after /new, the one client has left its idle session for this one
            is_found = len(pids) == 1 and turn_is_open(path) and not turn_is_open(self._serving[pids[0]])
        if len(self._serving) + len(self._searched) > _MAX_REMEMBERED:
            self._serving, self._searched = {}, {}
        if not is_found:
            self._searched[path] = now
            return []
        self._serving[free[0]] = path
        return free


def turn_is_open(path: Path) -> bool:
    for record in _newest_first(path):
        if record.get("type") in ("turn.ended", "turn.cancel"):
            return False
        if record.get("type") in ("turn.prompt", "context.append_loop_event"):
            # Older versions record no end of a turn.
            step = as_object(record.get("event"))
            if step.get("type") != "tool.result":
                return step.get("finishReason") != "end_turn"
    return False


def _newest_first(path: Path) -> Iterator[dict[str, Any]]:
    return (record for line in reversed(last_lines(path)) for record in OBJECTS.parse(line))


def _clients_in(cwd: str | None, started_before: float) -> Iterator[int]:
    for process in psutil.process_iter() if cwd else ():
        with suppress(psutil.Error, OSError):
            name = process.name()
            if name == _TITLE or (name in ("node", "kimi") and process.cmdline()[:1] == [_TITLE]):
                is_earlier = process.create_time() <= started_before + _CLOCK_SLACK_SECONDS
                if is_earlier and process.cwd() == cwd:
                    yield process.pid


def _subagent_waits_since(path: Path, pid: int) -> float:
    """A subagent's request for approval is in its own file alone. One that an earlier client left is void."""
    asked = [since for file in subagents_of(path) if (since := _waits_since(file, stamp_of(file)))]
    with suppress(psutil.Error, OSError):
        return min((since for since in asked if since >= psutil.Process(pid).create_time()), default=0.0)
    return 0.0


@lru_cache(maxsize=_MAX_REMEMBERED)
def _waits_since(file: Path, _stamp: Stamp | None) -> float:
    last = next(_newest_first(file), {})
    is_waiting = last.get("type") == "interaction.request" and last.get("kind") == "approval"
    return as_milliseconds(last.get("time")) / 1000 if is_waiting else 0.0
