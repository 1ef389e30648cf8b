"""Reads old transcripts into the history, on every core. What is done is saved as it goes."""

import os
import signal
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct, field

from ctxwatchd.agents.registry import AGENTS, recognise
from ctxwatchd.errors import UserError
from ctxwatchd.health.history import MAX_SESSIONS, read_scorecards, report_of, store_old_reports
from ctxwatchd.health.model import Report
from ctxwatchd.health.sources import Source
from ctxwatchd.reading.reader import Reader
from ctxwatchd.reading.survey import survey_to_end
from ctxwatchd.settings.exclusion import is_excluded
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.layout import IMPORTED
from ctxwatchd.storage.paths import state_folder
from ctxwatchd.storage.records import Format
from ctxwatchd.text.clean import digest

_SAVE_SECONDS = 2  # the most work that a kill loses
_MAX_BATCH = 200  # reports stored under one hold of the lock, which the daemon may be waiting for
_MAX_REMEMBERED = 2 * MAX_SESSIONS  # files, counting those without a session
_NICENESS = 5  # agents may be at work on the same cores


class Result(NamedTuple):
    source: Source
    outcome: Literal["imported", "no-session", "excluded", "failed"]
    report: Report | None = None
    error: str = ""


class _Imported(Struct):
    version: int = 1
    # Digest of the path -> modification time, size, and the session's id if it holds one.
    files: dict[str, tuple[int, int, str]] = field(default_factory=dict)


_FORMAT = Format(_Imported, cache=True)


class Import:
    def __init__(self, sources: Sequence[Source], settings: Settings, *, again: bool = False) -> None:
        self._settings, self._file = settings, state_folder() / IMPORTED
        self._imported = _FORMAT.read(self._file).value or _Imported()
        # A session that has gone from the history is read again.
        known = {"", *read_scorecards(settings.health)}
        done = {name: stamp[:2] for name, stamp in self._imported.files.items() if stamp[2] in known and not again}
        changed = (source for source in sources if done.get(digest(source.path)) != source.stamp[:2])
        # Largest first, so that no core is left with a long one at the end.
        self.pending = sorted(changed, key=lambda source: -source.stamp.size)
        self.unchanged = len(sources) - len(self.pending)

    def run(self) -> Generator[Result, None, None]:
        """Yields each file's result. Closing it early saves those yielded so far."""
        if not self.pending:
            return
        batch: list[Result] = []
        saved = time.monotonic()
        try:
            with _start_workers(min(_cores(), len(self.pending))) as pool:
                for result in pool.imap_unordered(partial(_read, settings=self._settings), self.pending):
                    batch.append(result)
                    yield result
                    if len(batch) >= _MAX_BATCH or time.monotonic() - saved > _SAVE_SECONDS:
                        self._save(batch)
                        batch, saved = [], time.monotonic()
        finally:
            self._save(batch)

    def _save(self, batch: Sequence[Result]) -> None:
        store_old_reports([result.report for result in batch if result.report], self._settings.health)
        files = self._imported.files
        for source, outcome, report, _ in batch:
            # An excluded or unreadable file is not recorded: it may import next time without having changed.
            if outcome in ("imported", "no-session"):
                files[digest(source.path)] = (
                    source.stamp.modified_ns,
                    source.stamp.size,
                    report.session_id if report else "",
                )
        if len(files) > _MAX_REMEMBERED:
            self._imported.files = dict(list(files.items())[-_MAX_REMEMBERED:])
        _FORMAT.write(self._file, self._imported)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_workers(count: int) -> Pool:
    # They inherit the mask, so Ctrl-C reaches only the parent, which saves and then ends them.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        return Pool(count, _prepare_worker)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # for start methods that clear the signal mask
    with suppress(OSError):
        os.nice(_NICENESS)


def _read(source: Source, settings: Settings) -> Result:
    path = Path(source.path)
    try:
        reader = Reader(AGENTS[source.agent] if source.agent else recognise(path), path, settings)
        while not reader.session.cwd and reader.advance(final=True):
            pass
        if is_excluded(settings.watch.exclude, *reader.session.folders):
            return Result(source, "excluded")
        found = survey_to_end(reader, settings)
        session = found.session
        if is_excluded(settings.watch.exclude, *session.folders):  # it has moved since
            return Result(source, "excluded")
        if not session.is_its_own or not session.metrics.requests.curve.steps:
            return Result(source, "no-session")
        return Result(source, "imported", report_of(found, now=datetime.now(UTC)))
    except (UserError, FileNotFoundError):
        return Result(source, "no-session")
    except OSError as error:
        return Result(source, "failed", error=error.strerror or type(error).__name__)
    except Exception as error:  # one odd file must not stop thousands; its message could quote the transcript
        return Result(source, "failed", error=type(error).__name__)
