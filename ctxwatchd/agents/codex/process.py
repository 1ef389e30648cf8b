"""Who holds a thread's writer lock. Only Linux shows that without taking the lock, which could shut the client out."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ctxwatchd.agents.base import Process
from ctxwatchd.agents.codex.decoder import CodexDecoder
from ctxwatchd.agents.common import processes
from ctxwatchd.agents.common.writers import Fate, follow, turn_is_open
from ctxwatchd.tailing.lines import stamp_of


def judge(lock: Path, transcript: Path, last: Process) -> Process:
    def fate(pid: int) -> Fate:
        # A server that lives on has only unloaded the thread.
        dead = not processes.is_running(pid, last.started)
        return "died" if dead and turn_is_open(transcript, CodexDecoder()) else "exited"

    return follow(transcript, last, find=lambda: _holders(lock), holds=lambda _: bool(stamp_of(lock)), fate=fate)


def _holders(lock: Path) -> Iterator[int]:
    if not processes.HAS_PROC or not (stamp := stamp_of(lock)):
        return
    try:
        table = Path("/proc/locks").read_text("ascii", "replace")
    except OSError:
        return
    for line in table.splitlines():
        # 1: FLOCK ADVISORY WRITE <pid> <major>:<minor>:<inode> 0 EOF. Overlays and btrfs give another device here.
        fields = line.split()
        held = len(fields) == 8 and fields[3] == "WRITE" and fields[5].endswith(f":{stamp.inode}")
        if held and fields[4].isdecimal() and _has_open(int(fields[4]), lock):
            yield int(fields[4])


def _has_open(pid: int, lock: Path) -> bool:
    wanted = os.path.realpath(lock)
    with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
        for descriptor in descriptors:
            with suppress(OSError):
                if os.readlink(descriptor.path) == wanted:
                    return True
    return False
