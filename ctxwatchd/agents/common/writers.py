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

_TAIL_BYTES = 512 << 10  # a last record that is longer leaves the turn unknown, and so closed
_MAX_COMMAND_BYTES = 16 << 10


def follow(
    path: Path,
    last: Process,
    *,
    find: Callable[[], Iterable[int]],
    holds: Callable[[int], bool],
    fate: Callable[[int], Fate],
) -> Process:
    """`find` names the pids that claim the session, `holds` checks one cheaply, and `fate` judges one that let go.

    Unless a process runs, `started` holds the transcript's size: the verdict stands, and nothing is searched,
    until that changes.
    """
    if last.state == "running" and holds(last.pid) and processes.is_running(last.pid, last.started):
        return last
    stamp = stamp_of(path)
    size = str(stamp.size if stamp else 0)
    if last.state != "running" and last.started == size:
        return last
    for pid in find():
        started = processes.start_of(pid)
        reused = last.state == "running" and pid == last.pid and not processes.is_running(pid, last.started)
        if started is not None and not reused and holds(pid):
            return Process("running", pid, started)
    return Process(fate(last.pid), last.pid, size) if last.state == "running" else Process(started=size)


def turn_is_open(path: Path, decoder: Decoder) -> bool:
    try:
        with open(open_regular(path), "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = file.read(_TAIL_BYTES).split(b"\n")
    except OSError:
        return False
    is_open = False
    for record in (record for line in lines for record in decoder.shape.parse(line)):
        for event in decoder.feed(record) or ():
            # A result can still arrive after an interrupt, so it opens nothing.
            if isinstance(event, Prompt | ToolCall | TurnEnd | SessionEnd):
                is_open = isinstance(event, Prompt | ToolCall)
    return is_open


def runs_program(pid: int, name: bytes) -> bool:
    """Guards against a pid that was written in a container, and is someone else's here. Only Linux can tell."""
    if not processes.HAS_PROC:
        return True
    try:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            return name in file.read(_MAX_COMMAND_BYTES).lower()
    except OSError:
        return False
