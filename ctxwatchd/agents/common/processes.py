"""What the system says about processes. Knows no agent."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from ctxwatchd.tailing.lines import stamp_of

IS_LINUX = sys.platform == "linux"
_MAX_PID = (1 << 31) - 1
_CLOCK_SLACK_SECONDS = 5
_MAX_WATCHED = 256  # more than there are live sessions

# Cached, as it is asked every second: a known process is cheaper to check, and its start time stays the same if the
# system clock is set.
_watched: dict[int, tuple[psutil.Process, str]] = {}


def start_of(pid: int) -> str | None:
    """None if no such process runs; a zombie does not. Otherwise when it began, or "" if that is hidden.

    The database holds these answers, so their form is fixed: clock ticks since boot on Linux, as Claude Code records
    them too, and elsewhere the time in UTC.
    """
    if not 0 < pid <= _MAX_PID:
        return None
    try:
        known = _watched.get(pid)
        if known is None or not known[0].is_running():
            if len(_watched) >= _MAX_WATCHED:
                _watched.clear()
            known = _watched[pid] = _meet(pid)
        return None if known[0].status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD) else known[1]
    except psutil.ZombieProcess:
        return None
    except (psutil.Error, OSError):
        return "" if psutil.pid_exists(pid) else None


def is_running(pid: int, started: str = "") -> bool:
    """`started` is an earlier answer of `start_of`; it tells a reused pid from the original."""
    now = start_of(pid)
    return now is not None and (now == started or not now or not started)


def began_after(pid: int, moment: float) -> bool:
    """Such a process has only inherited the pid. On Linux a start time moves with the clock, so it proves nothing."""
    with suppress(psutil.Error, OSError):
        return not IS_LINUX and psutil.Process(pid).create_time() > moment + _CLOCK_SLACK_SECONDS
    return False


def runs_program(pid: int, name: str) -> bool:
    """Guards against a pid that was written in a container, and is someone else's here."""
    with suppress(psutil.Error, OSError, ValueError):
        return name in " ".join(psutil.Process(pid).cmdline()).lower()
    return False


def ancestors() -> list[int]:
    with suppress(psutil.Error, OSError):
        return [parent.pid for parent in psutil.Process().parents()]
    return [os.getppid()]


def calling_program() -> int:
    """The nearest ancestor that is no shell; 0 if that is hidden."""
    with suppress(psutil.Error, OSError):
        return next((parent.pid for parent in psutil.Process().parents() if not parent.name().endswith("sh")), 0)
    return 0


def lock_holders(lock: Path) -> Iterator[int]:
    """Linux only: elsewhere we would have to take the lock, which could shut its owner out. psutil lists no locks."""
    if not IS_LINUX or not (stamp := stamp_of(lock)):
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


@cache
def pid_namespace() -> str:
    """As `pid:[4026531836]`; empty where there are none."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""


@cache
def machine_id() -> str:
    try:
        return Path("/etc/machine-id").read_text("ascii", "replace").strip()
    except OSError:
        return ""


def _meet(pid: int) -> tuple[psutil.Process, str]:
    booted, process = psutil.boot_time(), psutil.Process(pid)
    created = process.create_time()
    if not IS_LINUX:
        return process, " ".join(time.asctime(time.gmtime(created)).split())
    if booted != psutil.boot_time():  # the clock was set just now
        return _meet(pid)
    return process, str(round((created - booted) * os.sysconf("SC_CLK_TCK")))


def _has_open(pid: int, path: Path) -> bool:
    with suppress(psutil.Error, OSError):
        return os.path.realpath(path) in (file.path for file in psutil.Process(pid).open_files())
    return False
