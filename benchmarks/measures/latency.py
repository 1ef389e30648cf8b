"""From an append to the status file that shows it, at rest and while a huge file is caught up."""

import time
from collections.abc import Iterator
from itertools import cycle
from random import Random
from statistics import median

from benchmarks.home import temporary_home
from benchmarks.options import SESSIONS, Options
from benchmarks.rig import Daemon, running_daemon
from benchmarks.table import MB, Row
from benchmarks.transcripts import Transcript

_SAMPLES = 100
_MIN_SAMPLES = 5
_SESSION_BYTES = 300_000
_PAUSE_SECONDS = (0.03, 0.15)  # random, so that appends do not fall into step with the daemon
_MAX_CATCH_UP_SECONDS = 45
_TARGET_SECONDS = 0.1


def measure(options: Options) -> Iterator[Row]:
    size, random = options.scaled(1_000) * MB, Random(0)
    with temporary_home() as home:
        sessions = [home.session(_SESSION_BYTES, running=True) for _ in range(SESSIONS)]
        huge, turns = home.session(size, unseen=True), cycle(sessions)
        with running_daemon(home) as daemon:
            daemon.catch_up(sessions)
            at_rest = [_delay(daemon, next(turns), random) for _ in range(options.scaled(_SAMPLES))]

            read, began, busy = daemon.io("rchar"), time.monotonic(), []
            huge.path.rename(sessions[0].path.with_name(huge.path.name))
            daemon.wait("the catching up to begin", lambda: daemon.io("rchar") > read + 2 * MB)
            while not daemon.shows(huge) and time.monotonic() - began < _MAX_CATCH_UP_SECONDS:
                busy.append(_delay(daemon, next(turns), random))
            took = f"{'in' if daemon.shows(huge) else 'unfinished after'} {time.monotonic() - began:.0f} s"
    yield _row("Append to status file", at_rest)
    # The last sample may have come after the end.
    yield _row(f"The same while {size // MB:,} MB are caught up ({took})", busy[:-1])


def _delay(daemon: Daemon, transcript: Transcript, random: Random) -> float:
    turn = b"".join(transcript.live_turn())
    time.sleep(random.uniform(*_PAUSE_SECONDS))
    began = time.perf_counter()
    transcript.append(turn)
    daemon.wait("a turn to reach status.json", lambda: daemon.shows(transcript))
    return time.perf_counter() - began


def _row(name: str, delays: list[float]) -> Row:
    target = f"Median under {_TARGET_SECONDS * 1e3:.0f} ms"
    if len(delays) < _MIN_SAMPLES:
        return Row(name, f"only {len(delays)} appends", target)
    figure = f"median {median(delays) * 1e3:.0f} ms, slowest of {len(delays)}: {max(delays) * 1e3:.0f} ms"
    return Row(name, figure, target, median(delays) < _TARGET_SECONDS)
