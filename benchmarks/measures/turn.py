"""CPU per appended turn with 50 live sessions, in a short and in a long transcript."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from benchmarks import ccusage
from benchmarks.client import Client
from benchmarks.home import BenchmarkError, temporary_home
from benchmarks.options import SESSIONS, Options
from benchmarks.rig import Daemon, running_daemon
from benchmarks.table import MB, Row
from benchmarks.transcripts import Transcript

_TURNS = 150  # per transcript: many notes, and several climbs of the ladder up to a compaction
_TURNS_IN_PIECES = 15
_OTHERS_BYTES = 300_000
_PEER_SHARE = 50
_MAX_RATIO = 1.2


class _Costs(NamedTuple):
    """CPU seconds of one turn."""

    daemon: float
    hooks: float
    status_line: float
    refreshes: int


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
            costs = [(_whole_turn(daemon, short), _whole_turn(daemon, long)) for _ in range(turns)]
            client = Client(home, long)
            pieces = [_turn_in_pieces(daemon, client, long) for _ in range(options.scaled(_TURNS_IN_PIECES))]
            if not daemon.sessions()[long.id]["note"]:
                raise BenchmarkError("no note was written")
    in_short, in_long = (sum(column) / turns for column in zip(*costs, strict=True))
    label = f"{size // MB} MB"
    yield _beside_peer(f"CPU per appended turn, {SESSIONS} live sessions, at {label}", in_long, refresh, label)
    yield Row("The median of those turns", f"{median(cost for _, cost in costs) * 1e3:.1f} ms")
    ratio = in_long / in_short
    figure = f"{ratio:.2f}x ({in_short * 1e3:.1f} ms at 1 MB)"
    yield Row(f"CPU per turn, {label} against 1 MB", figure, f"Within {_MAX_RATIO}x", ratio <= _MAX_RATIO)
    own, hooks, line, refreshes = (sum(column) / len(pieces) for column in zip(*pieces, strict=True))
    parts = f"daemon {own * 1e3:.0f}, hooks {hooks * 1e3:.0f}, status line {line * 1e3:.0f}"
    figure = f"{(own + hooks + line) * 1e3:.0f} ms: {parts}"
    yield Row("The whole cost of a turn that arrives message by message", figure)
    if refresh:
        figure = f"{refreshes * refresh:.1f} s, {refreshes * refresh / (own + hooks + line):.0f} times as much"
        yield Row(f"ccusage as the status line of such a turn, {refreshes:.1f} refreshes", figure)


def _level(transcript: Transcript) -> None:
    """From here on, each transcript gets the same turns at the same fill."""
    transcript.random.seed("appended turns")
    transcript.append(transcript.compaction() + b"".join(transcript.live_turn()))


def _whole_turn(daemon: Daemon, transcript: Transcript) -> float:
    turn, before = b"".join(transcript.live_turn()), daemon.cpu()
    transcript.append(turn)
    daemon.catch_up([transcript])
    return daemon.cpu() - before


def _turn_in_pieces(daemon: Daemon, client: Client, transcript: Transcript) -> _Costs:
    """The status line is drawn after each reply."""
    own, hooks, lines = 0.0, client.hook("UserPromptSubmit").cpu, []
    for piece in transcript.live_turn():
        own += daemon.cpu_for(transcript, piece)
        if b'"tool_result"' in piece:
            hooks += client.hook("PostToolUse").cpu
        elif b'"usage"' in piece:
            lines.append(client.status_line().cpu)
    return _Costs(own, hooks, sum(lines), len(lines))


def _beside_peer(name: str, cpu: float, refresh: float | None, size: str) -> Row:
    figure, target = f"{cpu * 1e3:.1f} ms", f"At most 1/{_PEER_SHARE} of a ccusage refresh at {size}"
    if refresh is None:
        return Row(name, figure, target)
    return Row(name, f"{figure}, 1/{refresh / cpu:.0f} of {refresh:.2f} s", target, cpu * _PEER_SHARE <= refresh)
