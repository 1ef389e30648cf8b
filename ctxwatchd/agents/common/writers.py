"""What became of a client that was seen writing a session. One that was never seen gives no verdict."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, TypeAlias

from ctxwatchd.agents.base import Decoder, Process
from ctxwatchd.agents.common import processes
from ctxwatchd.events import Prompt, SessionEnd, ToolCall, TurnEnd
from ctxwatchd.tailing.lines import open_regular, stamp_of

Fate: TypeAlias = Literal["unknown", "died", "exited"]

_TAIL_BYTES = 512 << 10  # if the last record is longer than this, the turn is taken to be closed


def follow(
    path: Path,
    last: Process,
    *,
    find: Callable[[], Iterable[int]],
    holds: Callable[[int], bool],
    fate: Callable[[int], Fate],
) -> Process:
    """`find` lists the pids that claim the session, `holds` checks one cheaply, and `fate` judges one that stopped.

    Unless a process runs, `started` holds the transcript's size: the verdict stands, and nothing is searched,
    until that changes.
    """
    if last.state == "running" and holds(last.pid) and processes.is_running(last.pid, last.started):
        return last
    size = size_of(path)
    if last.state != "running" and last.started == size:
        return last
    for pid in find():
        started = processes.start_of(pid)
        reused = last.state == "running" and pid == last.pid and not processes.is_running(pid, last.started)
        if started is not None and not reused and holds(pid):
            return Process("running", pid, started)
    return Process(fate(last.pid), last.pid, size) if last.state == "running" else Process(started=size)


def last_lines(path: Path, after: int = 0) -> list[bytes]:
    """The end of a transcript, but nothing before the byte `after`. The first line may be torn."""
    try:
        with open(open_regular(path), "rb") as file:
            file.seek(max(after, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            return file.read(_TAIL_BYTES).split(b"\n")
    except OSError:
        return []


def size_of(path: Path) -> str:
    """A transcript's size, as `Process.started` holds it while no process runs."""
    stamp = stamp_of(path)
    return str(stamp.size if stamp else 0)


def turn_is_open(path: Path, decoder: Decoder) -> bool:
    is_open = False
    for record in (record for line in last_lines(path) for record in decoder.shape.parse(line)):
        for event in decoder.feed(record) or ():
            # A result can still arrive after an interrupt, so it opens nothing.
            if isinstance(event, Prompt | ToolCall | TurnEnd | SessionEnd):
                is_open = isinstance(event, Prompt | ToolCall)
    return is_open
