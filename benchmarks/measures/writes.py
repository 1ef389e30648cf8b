"""The bytes that the daemon writes: beside a session's growth, at a restart, and for a turn among many sessions."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.home import BenchmarkError, Home, temporary_home
from benchmarks.options import SESSIONS, Options
from benchmarks.rig import running_daemon
from benchmarks.table import MB, Row
from ctxwatchd.text.times import epoch_of

_OTHERS = 20
_SMALL_BYTES = 20_000
_SPEED = 50  # of the replay, and of the daemon's polls with it
_LONGEST_PAUSE_SECONDS = 60
_REPLAYED_BYTES = 2 * MB
_MAX_GROWTH_RATIO = 2
_MAX_SCALING = 15  # for ten times the sessions
_TURNS = 20


def measure(options: Options) -> Iterator[Row]:
    with temporary_home() as home:
        real = [path for agent, path in options.samples(home) if agent.name == "claude-code"] if options.folder else []
    if real:
        yield _replay(min(real, key=lambda path: abs(path.stat().st_size - options.scaled(_REPLAYED_BYTES))))
    counts = options.scaled(SESSIONS), options.scaled(10 * SESSIONS)
    (restart, turn), (large_restart, large_turn) = map(_among, counts)
    sizes = f"{counts[0]} and {counts[1]} sessions"
    figure = f"{restart / MB:.2f} MB, {large_restart / MB:.2f} MB"
    is_linear = large_restart <= _MAX_SCALING * restart
    yield Row(f"Written by a restart with nothing new, {sizes}", figure, f"Linear: within {_MAX_SCALING}x", is_linear)
    yield Row(f"Written per turn, ten turns a second, {sizes}", f"{turn / 1e3:.0f} KB, {large_turn / 1e3:.0f} KB")


def _replay(source: Path) -> Row:
    with temporary_home(f"[watch]\npoll_seconds = {1 / _SPEED}\n") as home:
        others = [home.session(_SMALL_BYTES, running=True) for _ in range(_OTHERS)]
        copy = others[0].path.with_name(source.name)
        with running_daemon(home) as daemon:
            daemon.wait("the other sessions", lambda: all(map(daemon.shows, others)))
            time.sleep(1)  # it polls too often here ever to look at rest
            before, last = daemon.io("wchar"), 0.0
            for line, moment in _moved_here(source, home):
                time.sleep(min(max(0.0, moment - last), _LONGEST_PAUSE_SECONDS) / _SPEED)
                last = max(last, moment)
                with copy.open("ab") as file:
                    file.write(line)
            time.sleep(1)
            if len(daemon.sessions()) != _OTHERS + 1:
                raise BenchmarkError("the replayed session is not shown")
            written, size = daemon.io("wchar") - before, copy.stat().st_size
    name = f"Written, against the growth of a real transcript of {size / MB:.1f} MB, with {_OTHERS} other sessions"
    return Row(name, f"{written / size:.1f}x", f"At most {_MAX_GROWTH_RATIO}x", written <= _MAX_GROWTH_RATIO * size)


def _moved_here(source: Path, home: Home) -> Iterator[tuple[bytes, float]]:
    """Its notes must go into the temporary home, and not where it ran."""
    for line in source.read_bytes().splitlines():
        record = json.loads(line)
        moved = {**record, "cwd": str(home.path / "work/shop0")} if "cwd" in record else record
        yield json.dumps(moved, separators=(",", ":")).encode() + b"\n", epoch_of(record.get("timestamp", ""))


def _among(count: int) -> tuple[int, float]:
    with temporary_home() as home:
        sessions = [home.session(1) for _ in range(count)]
        with running_daemon(home) as daemon:
            daemon.catch_up(sessions)
        with running_daemon(home) as daemon:
            daemon.catch_up(sessions)
            restart = daemon.io("wchar")
            for _ in range(_TURNS):
                sessions[0].append(b"".join(sessions[0].live_turn()))
                time.sleep(0.1)
            daemon.catch_up(sessions[:1])
            return restart, (daemon.io("wchar") - restart) / _TURNS
