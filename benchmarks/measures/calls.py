"""How often the user would have been called, by replaying real transcripts at their recorded times."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from benchmarks.home import temporary_home
from benchmarks.options import Options
from benchmarks.table import Row
from ctxwatchd.agents.base import Process
from ctxwatchd.agents.registry import recognise
from ctxwatchd.errors import UserError
from ctxwatchd.events import Event
from ctxwatchd.policy import Call, Situation, Told, due_call
from ctxwatchd.reading.reader import Reader
from ctxwatchd.reading.survey import survey_file
from ctxwatchd.session.activity import Phase, state_of
from ctxwatchd.session.needs import Needs, Signs, needs_of, signs_of
from ctxwatchd.session.view import with_needs
from ctxwatchd.settings.model import DEFAULTS
from ctxwatchd.text.times import epoch_of

_LOOKS = (61, 601, 3_601, 18_001)  # seconds of silence, just past each rule's


class Replay:
    """No process is known, so all that a running client would say has to be inferred."""

    def __init__(self, path: Path) -> None:
        self.calls: list[tuple[Call, Needs, int, float]] = []  # with the line, and how long the silence lasted
        self._view, self._told = survey_file(path, DEFAULTS).view, Told()
        self._last: tuple[Signs, Phase, int, float] | None = None
        self._reader = Reader(recognise(path), path, DEFAULTS, self._after_a_record)
        self._reader.read_to_end()

    def _after_a_record(self, _: Sequence[Event], line: int, time: str) -> None:
        if self._last and (now := epoch_of(time)):
            self._wait(*self._last, until=now)
        session = self._reader.session
        self._last = (signs_of(session), session.phase, line, epoch_of(time)) if epoch_of(time) else None

    def _wait(self, signs: Signs, phase: Phase, line: int, since: float, *, until: float) -> None:
        for now in (since + silence for silence in _LOOKS if since + silence < until):
            state = state_of(phase, "unknown", now - since, DEFAULTS.sessions)
            needs = needs_of(signs, state, Process(), since, now, DEFAULTS.sessions)
            situation = Situation(with_needs(self._view, needs), 0, 0, now - since, needs=needs)
            for _ in range(2):  # the first may only take the last one back
                call, self._told = due_call(situation, self._told, DEFAULTS.notifications, now)
                self.calls += [(call, needs, line, until - since)] if call and call != "met" else []


def measure(options: Options) -> Iterator[Row]:
    replays = []
    with temporary_home() as home, home.entered():
        for path in sorted(options.folder.rglob("*.jsonl")) if options.folder else ():
            with suppress(UserError):
                replays.append(Replay(path))
    if counts := Counter(call for replay in replays for call, *_ in replay.calls):
        kinds = ", ".join(f"{kind} {count / len(replays):.2f}" for kind, count in counts.most_common())
        quiet = sum(not replay.calls for replay in replays)
        figure = f"{counts.total() / len(replays):.2f}: {kinds}; none in {quiet}"
        yield Row(f"Calls to the user per session, in {len(replays)} real ones", figure)
