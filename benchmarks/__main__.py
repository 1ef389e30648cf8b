"""`python -m benchmarks`."""

import argparse
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import ccusage as peer
from benchmarks.home import PROGRAM, BenchmarkError, temporary_home
from benchmarks.measures import (
    calls,
    commands,
    estimate,
    idle,
    importing,
    latency,
    memory,
    reading,
    restart,
    search,
    subagents,
    turn,
    writes,
)
from benchmarks.options import Options
from benchmarks.rig import running_daemon
from benchmarks.table import Row, hardware, markdown

_MEASURES: dict[str, Callable[[Options], Iterator[Row]]] = {
    "turn": turn.measure,
    "latency": latency.measure,
    "idle": idle.measure,
    "memory": memory.measure,
    "reading": reading.measure,
    "import": importing.measure,
    "restart": restart.measure,
    "writes": writes.measure,
    "subagents": subagents.measure,
    "commands": commands.measure,
    "search": search.measure,
    "calls": calls.measure,
    "estimate": estimate.measure,
}


def main() -> int:
    arguments = _parser().parse_args()
    if sys.platform != "linux" or not PROGRAM.exists():
        sys.exit("benchmarks: this needs Linux, and the Python of an environment that has ctxwatchd installed")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that daemons and files are cleared away
    options = Options(arguments.folder, arguments.quick, arguments.ccusage, arguments.vocabulary)
    notes = [hardware(), _warm_up(options)]
    if options.quick:
        notes.append("A quick run, at a tenth of the sizes that the targets speak of.")
    rows: list[Row] = []
    for name in arguments.only:
        began = time.monotonic()
        try:
            rows.extend(_MEASURES[name](options))
        except BenchmarkError as error:
            rows.append(Row(name, " ".join(str(error).split()), "Can be measured", met=False))
        print(f"{name}: {time.monotonic() - began:.0f} s", file=sys.stderr)
    print(markdown(rows), " ".join(notes), sep="\n\n")
    return int(any(row.met is False for row in rows))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Measure what ctxwatchd costs.")
    add, names = parser.add_argument, list(_MEASURES)
    add("--folder", type=_existing, metavar="DIR", help="real transcripts, for reading, calls, estimate; only read")
    add("--only", nargs="+", choices=names, default=names, metavar="NAME", help=f"some of: {', '.join(names)}")
    add("--quick", action="store_true", help="a tenth of the sizes, to try a change")
    add("--ccusage", type=_existing, default=shutil.which("ccusage"), metavar="PATH", help="if it is not on PATH")
    add("--vocabulary", type=_existing, metavar="FILE", help="cl100k_base.tiktoken, for the estimate")
    return parser


def _existing(text: str) -> Path:
    if not (path := Path(text).expanduser().absolute()).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return path


def _warm_up(options: Options) -> str:
    """Lets Python cache its bytecode, whose compiling would count as the daemon's time and memory. Names the peer."""
    with temporary_home() as home:
        session = home.session(2_000_000)
        with running_daemon(home) as daemon:
            daemon.catch_up([session])
        return peer.version(options.ccusage, home) if options.ccusage else "ccusage is not installed."


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchmarkError as failure:
        sys.exit(f"benchmarks: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
