"""Where a session's time went, judged by the gaps between its records."""

from typing import Literal, TypeAlias

from msgspec import Struct

from ctxwatchd.text.times import epoch_of

# What the record before a gap left the session doing. "unsure" is work if the gap is short, and else a wait.
Pace: TypeAlias = Literal["working", "unsure", "waiting", "limited"]

_TO_THE_SECOND = len("2026-01-05T10:00:00")
_SHORT_SECONDS = 60
_SILENCE_SECONDS = 1_800  # no command of an agent's runs this long; a permission prompt was left open


class Clock(Struct):
    """Seconds."""

    last: float = 0.0
    second: str = ""  # `last` as it was written; many records share one
    working: float = 0.0
    stuck: float = 0.0
    waiting: float = 0.0
    limited: float = 0.0

    def advance(self, time: str, doing: Pace, *, is_stuck: bool, resets_at: float) -> None:
        if time[:_TO_THE_SECOND] == self.second:
            return
        now, self.second = epoch_of(time), time[:_TO_THE_SECOND]
        before, self.last = self.last, max(now, self.last)
        if not before or (gap := now - before) <= 0:
            return
        if doing == "limited":
            self.limited += (limited := min(gap, max(0.0, resets_at - before)) if resets_at else gap)
            self.waiting += gap - limited
        elif doing == "waiting" or gap > (_SHORT_SECONDS if doing == "unsure" else _SILENCE_SECONDS):
            self.waiting += gap
        elif is_stuck:
            self.stuck += gap
        else:
            self.working += gap
