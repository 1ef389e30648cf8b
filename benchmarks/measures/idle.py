"""What the daemon costs when nothing happens."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.home import BenchmarkError, Home, temporary_home
from benchmarks.options import SESSIONS, Options
from benchmarks.rig import running_daemon
from benchmarks.table import Row
from ctxwatchd.settings.model import Settings

_TRANSCRIPTS = 5_000
_FOLDERS = 200
_AGE_SECONDS = 10 * 24 * 3600
_START_UP_SECONDS = 3  # also keeps the first and last rescan clear of the window's edges
_SILENT_SECONDS = 300
_MAX_SHARE = 0.002


def measure(options: Options) -> Iterator[Row]:
    # A whole number of periods, so that rescans weigh what they do over a day.
    seconds = Settings().watch.rescan_seconds * (1 if options.quick else 2)
    with temporary_home() as home:
        _fill(home)
        with running_daemon(home) as daemon:
            time.sleep(_START_UP_SECONDS)
            daemon.settle()
            files, written, cpu = _stamps(home.path), daemon.io("write_bytes"), daemon.cpu()
            time.sleep(seconds)
            share, written = (daemon.cpu() - cpu) / seconds, daemon.io("write_bytes") - written
            changed = len({path for path, _ in _stamps(home.path).items() ^ files.items()})
    name = f"Idle for {seconds:.0f} s with {_TRANSCRIPTS:,} old transcripts"
    yield Row(name, f"{share:.3%} of a core", f"Under {_MAX_SHARE:.1%}", share < _MAX_SHARE)
    yield Row("Disk writes meanwhile", f"{written:,} bytes, {changed} files changed", "None", not (written or changed))
    share = _silent_share(seconds)
    name = f"Idle with {SESSIONS} live sessions that have been silent for five minutes"
    yield Row(name, f"{share:.3%} of a core", f"Under {_MAX_SHARE:.1%}", share < _MAX_SHARE)


def _silent_share(seconds: float) -> float:
    with temporary_home() as home:
        sessions = [home.session(100_000, running=True) for _ in range(SESSIONS)]
        for session in sessions:
            os.utime(session.path, (time.time() - _SILENT_SECONDS,) * 2)
        with running_daemon(home) as daemon:
            daemon.catch_up(sessions)
            time.sleep(_START_UP_SECONDS)
            if {session["state"] for session in daemon.sessions().values()} != {"waiting"}:
                raise BenchmarkError("not all sessions count as live")
            cpu = daemon.cpu()
            time.sleep(seconds)
            return (daemon.cpu() - cpu) / seconds


def _fill(home: Home) -> None:
    content, then = home.session(1, unseen=True).path.read_bytes()[:4096], time.time() - _AGE_SECONDS
    for number in range(_TRANSCRIPTS):
        path = home.projects / f"-home-dev-project{number % _FOLDERS}" / f"{number:036}.jsonl"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (then, then))


def _stamps(folder: Path) -> dict[Path, int]:
    """The kernel counts no bytes for a page that is dirty already, nor for a changed time; these show both."""
    return {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}
