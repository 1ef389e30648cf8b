"""The commands that run at every prompt or tool call, against a shell or a Python that does nothing."""

import sys
from collections.abc import Callable, Iterator, Sequence
from statistics import median

from benchmarks.client import Client
from benchmarks.home import PROGRAM, BenchmarkError, Home, Run, temporary_home
from benchmarks.options import SESSIONS, Options
from benchmarks.rig import running_daemon
from benchmarks.table import MB, Row

_RUNS = 50
_MAX_RATIO = 3
_MAX_START_SECONDS = 0.3
_SESSION_BYTES = 100_000
_SHELL = ("sh", "-c", ":")
_PYTHON = (sys.executable, "-c", "pass")


def measure(options: Options) -> Iterator[Row]:
    runs = options.scaled(_RUNS)
    with temporary_home() as home:
        sessions = [home.session(_SESSION_BYTES, running=True) for _ in range(SESSIONS)]
        client = Client(home, sessions[0])
        with running_daemon(home) as daemon:
            daemon.catch_up(sessions)
            client.hook("PostToolUse")  # the first of a turn tells the window
            cases: list[tuple[str, Callable[[], Run], str, Sequence[str]]] = [
                ("Hook after a tool call, nothing to say", lambda: client.hook("PostToolUse"), "", _SHELL),
                ("Hook at a session's start, nothing to say", client.start_beside, "", _PYTHON),
                ("`init bash`", lambda: home.run([PROGRAM, "init", "bash"]), "CTXWATCHD_PROMPT", _PYTHON),
                ("Status line", client.status_line, "ctx ", _PYTHON),
            ]
            for name, call, says, bare in cases:
                yield _row(home, name, call, says, bare, runs)
    with temporary_home() as home:
        size = options.scaled(100)
        client = Client(home, home.session(size * MB))
        seconds = median(_checked(client.start_beside(), "").wall for _ in range(runs))
    name = f"Start hook without the daemon, beside {size} MB, nothing to hand over"
    yield Row(name, f"{seconds:.2f} s", f"Under {_MAX_START_SECONDS} s", seconds < _MAX_START_SECONDS)


def _row(home: Home, name: str, call: Callable[[], Run], says: str, bare: Sequence[str], runs: int) -> Row:
    pairs = [(_checked(call(), says).cpu, home.run(bare).cpu) for _ in range(runs)]
    ours, theirs = (median(column) for column in zip(*pairs, strict=True))
    target = f"At most {_MAX_RATIO}x `{'sh -c :' if bare == _SHELL else 'python -c pass'}`"
    return Row(name, f"{ours / theirs:.2f}x ({ours * 1e3:.1f} ms)", target, ours <= _MAX_RATIO * theirs)


def _checked(run: Run, says: str) -> Run:
    if run.stderr or (says not in run.stdout if says else run.stdout):
        raise BenchmarkError(f"a command answered: {run.stdout[:200]} {run.stderr[:200]}")
    return run
