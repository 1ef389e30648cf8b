"""Reads one transcript, with its companion files, into a session."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import monotonic

import msgspec
from msgspec import Raw, Struct, field
from msgspec.structs import replace

from ctxwatchd.agents import models
from ctxwatchd.agents.base import Agent, Decoder
from ctxwatchd.events import Event, Injected, SessionInfo, ToolCall, ToolResult
from ctxwatchd.session.fold import Fold
from ctxwatchd.session.moment import Explanation
from ctxwatchd.session.state import Session, Skipped
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.paths import vocabulary_file
from ctxwatchd.tailing.lines import Batch, Cursor, Oversized, Stamp, read_lines, stamp_of
from ctxwatchd.tokens.estimate import Profile
from ctxwatchd.tokens.vocabulary import Vocabulary

_MAX_SUBAGENT_FILES = 64  # the newest are followed
_RELIST_SECONDS = 30
_STAGE_LINES = 512  # decoded before any is folded: each stage runs faster while the processor's caches hold only it

Listener = Callable[[Sequence[Event], int, str], None]
_Decoded = tuple[Sequence[Event], int, str]  # a record's events, line and time


class _Companion(Struct):
    cursor: Cursor
    decoder: Raw
    stamp: Stamp | None = None


class _Saved(Struct):
    cursor: Cursor
    decoder: Raw
    session: Session
    inherited: int
    companions: dict[str, _Companion] = field(default_factory=dict)


@cache
def _vocabulary(path: Path) -> Vocabulary:
    return Vocabulary(path)


class Reader:
    """`listener` also receives each record's events, with its line and time."""

    def __init__(
        self, agent: Agent, path: Path, settings: Settings, listener: Listener | None = None, *, explain: bool = False
    ) -> None:
        self.agent, self.path = agent, path
        self._settings, self._listener = settings, listener
        self.faults: list[tuple[int, str]] = []  # line and exception type, for the caller to log and clear
        self.explanations: list[Explanation] | None = [] if explain else None
        self.rewritten = False  # whether the transcript had to be read again
        self._companions: dict[str, _Companion]
        self._listing: tuple[object, ...] = ()
        self._start_over()

    def save(self) -> bytes:
        encode = msgspec.msgpack.encode
        return encode(_Saved(self.cursor, Raw(encode(self._decoder)), self.session, self._inherited, self._companions))

    def restore(self, saved: bytes) -> bool:
        """Carries on from `save`. State that no longer decodes is dropped, so the transcript is read again."""
        with suppress(ValueError):
            state = msgspec.msgpack.decode(saved, type=_Saved)
            self._decoder = msgspec.msgpack.decode(state.decoder, type=self.agent.decoder)
            self.cursor, self._inherited, self._companions = state.cursor, state.inherited, state.companions
            self._use(state.session)
            return True
        return False

    def advance(self, *, final: bool = False) -> bool:
        """Reads one round, and tells whether there is more. Raises OSError if the transcript cannot be read."""
        if self._inherited >= 0 and self._read_inherited():
            return True
        batch = self.agent.read(self.path, self.cursor, final=final)
        if batch.rewritten:
            self.rewritten = True
            self._start_over()
            return True
        if batch.lines and self._inherited >= 0:
            # The first line names any inherited history, and may have been incomplete when that was last looked for.
            if self._inherited < len(self.agent.inherited(self.path)):
                return True
            self._inherited = -1
            told = [Injected(text, from_hook=True)] if (text := self.agent.told_at_start(self.path)) else []
            self._fold.apply([self.agent.describe(self.path), *told], 0, self._decoder.time)
        elif batch.lines and self.agent.is_described_late:
            self._fold.apply([self.agent.describe(self.path)], 0, self._decoder.time)
        self._consume(batch, self._decoder, self._fold.apply)
        self.cursor = batch.cursor
        if self.cursor.line and not self.session.id:
            self._fold.apply([SessionInfo(id=self.path.stem)], 0, self._decoder.time)
        return batch.more or (self.session.delegated and self._read_subagents())

    def read_to_end(self) -> None:
        while self.advance(final=True):
            pass

    def subagents_modified(self) -> float:
        return max((known.stamp.modified for known in self._companions.values() if known.stamp), default=0.0)

    def _start_over(self) -> None:
        self.cursor, self._decoder = Cursor(), self.agent.decoder()
        self._companions = {}
        self._inherited = 0  # files of inherited history already read; -1 once all are
        self._use(Session(self.agent.name))

    def _use(self, session: Session) -> None:
        name, vocabulary = self.agent.name, _vocabulary(vocabulary_file())

        def count(text: str, model: str) -> int | None:
            tokens = vocabulary.count(text)
            return None if tokens is None else round(tokens * models.scale(name, model))

        self.session = session
        self._fold = Fold(
            session, self._settings, Profile(models.overhead(name), self.agent.reports_usage, count), self.explanations
        )

    def _read_inherited(self) -> bool:
        """A round of a fork's history. Until that is done, `cursor` points into those files."""
        files = self.agent.inherited(self.path)
        if self._inherited >= len(files):
            return False
        if not self.cursor.line:
            self._fold.apply([self.agent.describe(self.path)], 0, self._decoder.time)
        path, end = files[self._inherited]
        try:
            batch = read_lines(path, self.cursor, end=end)
        except OSError:
            batch = Batch([], Cursor())
        self._consume(batch, self._decoder, lambda events, _, time: self._fold.apply(events, 0, time))
        self.cursor = batch.cursor
        if batch.rewritten or not batch.more:
            self.cursor, self._inherited = Cursor(), self._inherited + 1
        return True

    def _read_subagents(self) -> bool:
        stamps = sorted((stamp, path) for path in self._subagent_files() if (stamp := stamp_of(path)))
        stamps = stamps[-_MAX_SUBAGENT_FILES:]
        fresh = Raw(msgspec.msgpack.encode(self.agent.decoder()))
        self._companions = {path: self._companions.get(path) or _Companion(Cursor(), fresh) for _, path in stamps}
        for stamp, path in stamps:
            known = self._companions[path]
            if known.stamp == stamp:
                continue
            try:
                batch = read_lines(Path(path), known.cursor)
            except OSError:
                continue
            decoder = msgspec.msgpack.decode(fresh if batch.rewritten else known.decoder, type=self.agent.decoder)
            self._consume(batch, decoder, self._apply_edits, Skipped())
            known.cursor, known.decoder = batch.cursor, Raw(msgspec.msgpack.encode(decoder))
            known.stamp = None if batch.more else stamp
            return True
        return False

    def _subagent_files(self) -> Iterable[str]:
        """There can be hundreds, so they are listed only now and then, or when a folder of theirs has changed."""
        listing = int(monotonic()) // _RELIST_SECONDS, *map(_time_of, {*map(os.path.dirname, self._companions)})
        if self._companions and listing == self._listing:
            return self._companions
        self._listing = listing
        return map(str, self.agent.subagent_transcripts(self.path, self.session.id))

    def _apply_edits(self, events: Sequence[Event], line: int, time: str) -> None:
        self._fold.apply(_as_subagent(events), self.cursor.line, self._decoder.time)

    def _consume(self, batch: Batch, decoder: Decoder, apply: Listener, skipped: Skipped | None = None) -> None:
        listener = None if skipped else self._listener
        skipped = skipped or self.session.skipped
        first = batch.cursor.line - len(batch.lines) + 1
        for start in range(0, len(batch.lines), _STAGE_LINES):
            lines = batch.lines[start : start + _STAGE_LINES]
            for events, number, time in self._decode(lines, first + start, decoder, skipped):
                try:
                    apply(events, number, time)
                    if listener:
                        listener(events, number, time)
                except Exception as error:
                    self._note_fault(number, error, skipped)

    def _decode(self, lines: list[bytes], first: int, decoder: Decoder, skipped: Skipped) -> list[_Decoded]:
        decoded: list[_Decoded] = []
        parse, feed = decoder.shape.parse, decoder.feed
        for number, line in enumerate(lines, first):
            try:
                if type(line) is Oversized:
                    skipped.oversized += 1
                    decoded.append((decoder.oversized(line), number, decoder.time))
                    continue
                records = parse(line)
                if not records and line.strip():
                    skipped.malformed += 1
                for record in records:
                    events = feed(record)
                    if events:
                        decoded.append((events, number, decoder.time))
                    elif events is None:
                        skipped.unknown += 1
            except Exception as error:
                self._note_fault(number, error, skipped)
        return decoded

    def _note_fault(self, line: int, error: Exception, skipped: Skipped) -> None:
        """No line may stop the reading, or put the daemon in a restart loop."""
        skipped.faulty += 1
        self.faults = [*self.faults[-9:], (line, type(error).__name__)]


def _as_subagent(events: Sequence[Event]) -> Iterator[Event]:
    return (replace(event, subagent=True) for event in events if isinstance(event, ToolCall | ToolResult))


def _time_of(folder: str) -> int:
    try:
        return os.stat(folder).st_mtime_ns
    except OSError:
        return 0
