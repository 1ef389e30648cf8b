"""CPU per appended turn with 50 live sessions, in a short and in a long transcript."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks import ccusage
from benchmarks.home import BenchmarkError, temporary_home
from benchmarks.options import SESSIONS, Options
from benchmarks.rig import Daemon, running_daemon
from benchmarks.table import MB, Row
from benchmarks.transcripts import Transcript

_TURNS = 150  # per transcript: many notes, and several climbs of the ladder up to a compaction
_TURNS_IN_PIECES = 15
_OTHERS_BYTES = 300_000
_QUIET_SECONDS = 10
_PEER_SHARE = 100
_MAX_RATIO = 1.2


def measure(options: Options) -> Iterator[Row]:
    size, turns = options.scaled(100) * MB, options.scaled(_TURNS)
    with temporary_home() as home:
        long = home.session(size, running=True)
        # Before there are other transcripts, which ccusage would read as well.
        refresh = ccusage.refresh_cpu(options.ccusage, home, long) if options.ccusage else None
        short = home.session(MB, running=True)
        others = [home.session(_OTHERS_BYTES, running=True) for _ in range(SESSIONS - 2)]
        for transcript in (short, long):
            _level(transcript)
        with running_daemon(home) as daemon:
            daemon.catch_up([short, long, *others])
            if {session["state"] for session in daemon.sessions().values()} != {"waiting"}:
                raise BenchmarkError("not all sessions count as live")
            quiet = _quiet_share(daemon, max(2, options.scaled(_QUIET_SECONDS)))
            costs = [(_whole_turn(daemon, short), _whole_turn(daemon, long)) for _ in range(turns)]
            pieces = [_turn_in_pieces(daemon, long) for _ in range(options.scaled(_TURNS_IN_PIECES))]
            if not daemon.sessions()[long.id]["note"]:
                raise BenchmarkError("no note was written")
    in_short, in_long = (sum(column) / turns for column in zip(*costs, strict=True))
    writes = [cost for turn in pieces for cost in turn]
    label = f"{size // MB} MB"
    yield _beside_peer(f"CPU per appended turn, {SESSIONS} live sessions, at {label}", in_long, refresh, label)
    yield Row("The median of those turns", f"{median(cost for _, cost in costs) * 1e3:.1f} ms")
    ratio = in_long / in_short
    figure = f"{ratio:.2f}x ({in_short * 1e3:.1f} ms at 1 MB)"
    yield Row(f"CPU per turn, {label} against 1 MB", figure, f"Within {_MAX_RATIO}x", ratio <= _MAX_RATIO)
    yield _beside_peer("CPU per message, when a turn arrives piece by piece", sum(writes) / len(writes), refresh, label)
    figure = f"{sum(writes) / len(pieces) * 1e3:.0f} ms, in {len(writes) / len(pieces):.0f} pieces"
    yield Row("CPU for all pieces of such a turn", figure)
    yield Row(f"CPU while {SESSIONS} live sessions are silent", f"{quiet:.2%} of a core")


def _level(transcript: Transcript) -> None:
    """From here on, each transcript gets the same turns at the same fill."""
    transcript.random.seed("appended turns")
    transcript.append(transcript.compaction() + b"".join(transcript.live_turn()))


def _quiet_share(daemon: Daemon, seconds: float) -> float:
    before = daemon.cpu()
    time.sleep(seconds)
    return (daemon.cpu() - before) / seconds


def _whole_turn(daemon: Daemon, transcript: Transcript) -> float:
    turn, before = b"".join(transcript.live_turn()), daemon.cpu()
    transcript.append(turn)
    daemon.catch_up([transcript])
    return daemon.cpu() - before


def _turn_in_pieces(daemon: Daemon, transcript: Transcript) -> list[float]:
    return [daemon.cpu_for(transcript, piece) for piece in transcript.live_turn()]


def _beside_peer(name: str, cpu: float, refresh: float | None, size: str) -> Row:
    figure, target = f"{cpu * 1e3:.1f} ms", f"At most 1/{_PEER_SHARE} of a ccusage refresh at {size}"
    if refresh is None:
        return Row(name, figure, target)
    return Row(name, f"{figure}, 1/{refresh / cpu:.0f} of {refresh:.2f} s", target, cpu * _PEER_SHARE <= refresh)
