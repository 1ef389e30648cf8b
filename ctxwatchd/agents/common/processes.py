"""Whether a pid is alive, and still the same process. Knows no agent, and the start hook imports it."""

import os
import sys
import time
from functools import cache, lru_cache

HAS_PROC = sys.platform == "linux"

_MAX_PID = (1 << 31) - 1
_PS_EVERY_SECONDS = 15  # starting `ps` every second for every session would be felt
_PS_TIMEOUT_SECONDS = 2
_PS_ANSWERS = 64  # more than there are live sessions


def start_of(pid: int) -> str | None:
    """None if no such process runs; a zombie does not. Otherwise when it began, or "" if that is hidden.

    On Linux that is field 22 of /proc/<pid>/stat. Elsewhere it is only good for comparing with another answer.
    """
    if not 0 < pid <= _MAX_PID or not _exists(pid):
        return None
    if not HAS_PROC:
        return _start_from_ps(pid, int(time.monotonic() // _PS_EVERY_SECONDS))
    try:
        # The name before these fields can hold spaces and parentheses.
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
        return None if fields[0] in (b"Z", b"X") else fields[19].decode()
    except (OSError, IndexError):
        return "" if _exists(pid) else None


def is_running(pid: int, started: str = "") -> bool:
    """`started` is an earlier answer of `start_of`; it tells a reused pid from the original."""
    now = start_of(pid)
    return now is not None and (now == started or not now or not started)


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
        with open("/etc/machine-id", encoding="ascii", errors="replace") as file:
            return file.read().strip()
    except OSError:
        return ""


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True


@lru_cache(_PS_ANSWERS)
def _start_from_ps(pid: int, _period: int) -> str | None:
    import subprocess  # Linux never pays for it

    try:
        answer = subprocess.run(
            ["/bin/ps", "-o", "stat=", "-o", "lstart=", "-p", str(pid)],
            capture_output=True,
            text=True,
            timeout=_PS_TIMEOUT_SECONDS,
            env={"LC_ALL": "C", "TZ": "UTC"},
        ).stdout.split()
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return None if answer and answer[0].startswith("Z") else " ".join(answer[1:])
