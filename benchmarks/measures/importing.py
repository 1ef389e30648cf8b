"""Whether `ctxwatchd import` keeps every core busy."""

from collections.abc import Iterator

from benchmarks.home import PROGRAM, BenchmarkError, temporary_home
from benchmarks.options import Options
from benchmarks.table import MB, Row, cores

_SESSIONS_PER_CORE = 150  # enough that start-up, which uses one core, is a small part
_MAX_SESSIONS = 1_500
_MIN_SHARE = 0.8


def measure(options: Options) -> Iterator[Row]:
    count = options.scaled(min(_SESSIONS_PER_CORE * cores(), _MAX_SESSIONS))
    with temporary_home() as home:
        size = sum(home.session(MB).size for _ in range(count))
        run = home.run([PROGRAM, "import"])
    if f"Imported {count:,} sessions" not in run.stdout:
        raise BenchmarkError(f"expected {count} sessions, but: {run.stdout}")
    busy = run.cpu / run.wall
    yield Row(
        f"`import` of {count} sessions, {size / MB:.0f} MB",
        f"{busy:.2f} of {cores()} cores busy for {run.wall:.1f} s",
        f"Uses all cores: at least {_MIN_SHARE:.0%} of them",
        busy >= _MIN_SHARE * cores(),
    )
