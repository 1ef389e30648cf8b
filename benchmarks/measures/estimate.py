"""How close the token estimate comes to the figures that Claude Code reported, once those are taken away."""

import json
import shutil
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from benchmarks.home import BenchmarkError, temporary_home
from benchmarks.options import Options
from benchmarks.table import Row
from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.events import Event, Usage
from ctxwatchd.reading.reader import Reader
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.paths import vocabulary_file
from ctxwatchd.tokens.vocabulary import is_intact

_AGENT = "claude-code"
_MIN_TOKENS = 50_000
_MIN_READINGS = 10
_MAX_ERROR = 0.15
_WITH_TIKTOKEN = "Token estimate with usage removed, tiktoken"
_TARGET = f"Median error within {_MAX_ERROR:.0%} above {_MIN_TOKENS // 1000}K"


class _Request(NamedTuple):
    expected: int  # the gauge's total just before it
    reported: int | None
    compactions: int


def measure(options: Options) -> Iterator[Row]:
    if options.folder is None:
        yield Row(_WITH_TIKTOKEN, "needs real sessions: `--folder`", _TARGET)
        return
    if options.vocabulary and not is_intact(options.vocabulary.read_bytes()):
        raise BenchmarkError(f"{options.vocabulary} is not the vocabulary")
    with temporary_home() as home, home.entered():
        paths = [path for agent, path in options.samples(home) if agent.name == _AGENT]
        truths = [_requests(path) for path in paths]
        blind = [_without_usage(path, home.path / f"{number}.jsonl") for number, path in enumerate(paths)]
        by_length = _errors(truths, blind)
        if options.vocabulary:
            vocabulary_file().parent.mkdir(parents=True)
            shutil.copyfile(options.vocabulary, vocabulary_file())
            errors = _errors(truths, blind)
            yield Row(_WITH_TIKTOKEN, _summary(errors), _TARGET, median(map(abs, errors)) <= _MAX_ERROR)
        else:
            yield Row(_WITH_TIKTOKEN, "needs `--vocabulary`", _TARGET)
    yield Row("The same from length alone", _summary(by_length))
    yield Row("`pending_tokens` against the growth up to the next reply", _summary(_pending_errors(truths)))


def _requests(path: Path) -> dict[int, _Request]:
    """By line."""
    requests: dict[int, _Request] = {}
    before = 0  # the listener hears of a record only after the gauge has

    def listen(events: Sequence[Event], line: int, _: str) -> None:
        nonlocal before
        gauge = reader.session.gauge
        for event in events:
            if isinstance(event, Usage) and not event.repeat:
                requests[line] = _Request(before, event.tokens, gauge.compactions)
        before = gauge.total

    reader = Reader(AGENTS[_AGENT], path, Settings(), listen)
    reader.read_to_end()
    return requests


def _without_usage(source: Path, copy: Path) -> Path:
    with source.open("rb") as lines, copy.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for line in lines:
            try:
                record = json.loads(line)
            except ValueError:
                record = None
            if isinstance(record, dict) and isinstance(record.get("message"), dict):
                record["message"].pop("usage", None)
            file.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n")
    return copy


def _errors(truths: Sequence[dict[int, _Request]], blind: Sequence[Path]) -> list[float]:
    errors = []
    for truth, path in zip(truths, blind, strict=True):
        for line, guess in _requests(path).items():
            if guess.reported:
                raise BenchmarkError("a figure survived the removal of usage")
            if line in truth and (reported := truth[line].reported or 0) > _MIN_TOKENS:
                errors.append(guess.expected / reported - 1)
    return errors


def _pending_errors(truths: Sequence[dict[int, _Request]]) -> list[float]:
    return [
        (this.expected - last.reported) / (this.reported - last.reported) - 1
        for truth in truths
        for last, this in pairwise(truth.values())
        if last.reported and this.reported and this.reported > last.reported and this.compactions == last.compactions
    ]


def _summary(errors: Sequence[float]) -> str:
    if len(errors) < _MIN_READINGS:
        raise BenchmarkError(f"the folder has only {len(errors)} Claude Code readings to compare with")
    sizes = [abs(error) for error in errors]
    return (
        f"median error {median(sizes):.1%}, nine in ten within {quantiles(sizes, n=10)[-1]:.0%}, "
        f"bias {median(errors):+.1%}; {len(errors):,} readings"
    )
