"""Reading whole sessions with all analysis on, against `json.loads` on the same lines."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import ccusage
from benchmarks.home import BenchmarkError, temporary_home
from benchmarks.options import Options
from benchmarks.table import MB, Row
from ctxwatchd.agents.base import Agent
from ctxwatchd.daemon.logs import log
from ctxwatchd.daemon.problems import Problems
from ctxwatchd.daemon.tracker import Tracker
from ctxwatchd.settings.load import load_settings
from ctxwatchd.storage.database import Store

_RUNS = 7
_MAX_RATIO = 1.5


def measure(options: Options) -> Iterator[Row]:
    log.level = "error"
    with temporary_home() as home:
        samples = options.samples(home)
        paths = [path for _, path in samples]
        pairs = [(_follow_cpu(samples), _cpu(partial(_load, paths))) for _ in range(3 if options.quick else _RUNS)]
        ratio, ours = median(ours / bare for ours, bare in pairs), median(ours for ours, _ in pairs)
        size = sum(path.stat().st_size for path in paths) / MB
        name = f"Reading {len(paths)} {'real' if options.folder else 'generated'} transcripts, {size:.0f} MB"
        figure = f"{ratio:.2f}x `json.loads` ({size / ours:.0f} MB per CPU second)"
        yield Row(f"{name}, with all analysis on", figure, f"At most {_MAX_RATIO}x", ratio <= _MAX_RATIO)

        if options.ccusage and (known := [path for agent, path in samples if agent.name == "claude-code"]):
            home.copy_in(known)
            peer = ccusage.history_cpu(options.ccusage, home) / median(_cpu(partial(_load, known)) for _ in range(3))
            yield Row("ccusage's history scan of Claude Code's among them, usage only", f"{peer:.2f}x `json.loads`")


def _follow_cpu(samples: Sequence[tuple[Agent, Path]]) -> float:
    with temporary_home() as home, home.entered():
        settings = load_settings()
        with closing(Store(settings.privacy.store_text)) as store:
            return _cpu(partial(follow, Tracker(store, settings, Problems()), samples))


def follow(tracker: Tracker, samples: Sequence[tuple[Agent, Path]]) -> None:
    """The daemon's own rounds: each restores the state from SQLite, reads on, and commits."""
    for agent, path in samples:
        stamp = agent.stamp(path)
        if stamp is None:
            raise BenchmarkError(f"{path} has gone")
        tracked = tracker.track(agent, str(path), stamp, predates_daemon=True)
        while tracker.read_round(tracked, time.time()):
            pass
        if tracked.stamp is None:
            raise BenchmarkError(f"{path} was not read to its end")


def _load(paths: Sequence[Path]) -> None:
    for path in paths:
        with path.open("rb") as file:
            for line in file:
                try:  # noqa: SIM105 (a context manager per line would slow the baseline)
                    json.loads(line)
                except ValueError:
                    pass


def _cpu(work: Callable[[], None]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began
