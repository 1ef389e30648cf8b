"""The daemon's resident memory: with 50 sessions, after ten times the input, and as sessions come and go."""

import os
import time
from collections.abc import Iterator

from benchmarks.home import temporary_home
from benchmarks.options import SESSIONS, Options
from benchmarks.rig import running_daemon
from benchmarks.table import MB, Row

_MAX_BYTES = 60 * MB
_MAX_GROWTH = 1.2
_WAVES = 10
_WAVE_SESSION_BYTES = 200_000
_AGE_SECONDS = 3 * 24 * 3600


def measure(options: Options) -> Iterator[Row]:
    yield from _with_more_input(options.scaled(MB))
    yield _with_passing_sessions(max(2, options.scaled(_WAVES)))


def _with_more_input(size: int) -> Iterator[Row]:
    with temporary_home() as home, running_daemon(home) as daemon:
        # They are written under the daemon's eyes, so it writes their notes too.
        sessions = [home.session(size, running=True) for _ in range(SESSIONS)]
        daemon.catch_up(sessions)
        first, read = daemon.memory(), sum(session.size for session in sessions)
        for session in sessions:
            session.grow_to(10 * session.size)
        daemon.catch_up(sessions)
        later, peak = daemon.memory(), daemon.memory("VmHWM")
    name = f"Memory, {SESSIONS} sessions of {read / MB:.0f} MB in all, vocabulary not loaded"
    yield Row(name, f"{first / MB:.1f} MB", f"Under {_MAX_BYTES // MB} MB", first < _MAX_BYTES)
    figure = f"{later / first:.2f}x ({later / MB:.1f} MB, peak {peak / MB:.1f} MB)"
    yield Row("The same after ten times the input", figure, f"Within {_MAX_GROWTH}x", later <= first * _MAX_GROWTH)


def _with_passing_sessions(waves: int) -> Row:
    sizes = []
    with temporary_home("[watch]\nrescan_seconds = 1\n") as home, running_daemon(home) as daemon:
        for _ in range(waves):
            sessions = [home.session(_WAVE_SESSION_BYTES) for _ in range(SESSIONS)]
            daemon.catch_up(sessions)
            then = time.time() - _AGE_SECONDS
            for session in sessions:
                os.utime(session.path, (then, then))
            daemon.wait("old sessions to leave status.json", lambda: not daemon.sessions())
            daemon.settle()
            sizes.append(daemon.memory())
    first, last, more = sizes[0], sizes[-1], (waves - 1) * SESSIONS
    name = f"Memory after {waves * SESSIONS} sessions have grown old, against the first {SESSIONS}"
    figure = f"{last / first:.2f}x ({(last - first) / more / 1e3:+.1f} KB a session); none is still listed"
    return Row(name, figure, f"Old sessions leave memory: within {_MAX_GROWTH}x", last <= first * _MAX_GROWTH)
