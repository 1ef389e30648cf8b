"""How full the context is. Knows sizes, and nothing about windows: see `capacity`."""

from typing import Literal

from msgspec import Struct, field

from ctxwatchd.events import Compaction, Rewind, Usage
from ctxwatchd.text.figures import MOST_TURNS

STALE_AFTER_REQUESTS = 3  # without a figure; one or two gaps are normal behind a gateway
_MAX_OVERHEAD = 45_000  # tokens; a resumed session's first reading holds its whole history
_RATE_TURNS = 8
_FEWEST_TURNS = 3
_POSSIBLE_TURN = 20_000  # tokens that any turn may take, however small the earlier ones were
_REWIND_TURNS = 64
_KEPT_COMPACTIONS = 6


class Gauge(Struct):
    base: int | None = None  # the last figure, reported or estimated; None before the first
    reported: bool = False  # whether `base` is the agent's own figure
    appended: int = 0  # estimate of the input since
    replied: int = 0  # estimate of the model's output since
    output: int = 0  # that output as reported
    assumed_overhead: int = 0  # system prompt and tools, while nothing better is known
    method: Literal["length", "tiktoken"] = "length"

    first: int | None = None  # the first reported figure
    requests: int = 0
    blind_requests: int = 0  # in a row, without a figure
    compactions: int = 0
    just_compacted: bool = False
    summary_counted: bool = False
    overflowed: bool = False

    # Evidence about the limit. It holds for one model only.
    peak: int = 0
    survived: int = 0
    maximum: int = 0  # the window that a refusal named
    triggers: list[int] = field(default_factory=list)  # sizes at automatic compactions

    turn_start: int | None = None
    growth: list[int] = field(default_factory=list)  # of recent turns
    largest_turn: int = 0
    prompt_sizes: list[int] = field(default_factory=list)  # the size before each prompt that was not rewound

    @property
    def is_reported(self) -> bool:
        return self.reported and self.blind_requests < STALE_AFTER_REQUESTS

    @property
    def total(self) -> int:
        base = self.assumed_overhead if self.base is None else self.base
        return base + self.appended + (self.replied if self.replied > self.output else self.output)

    @property
    def tokens(self) -> int:
        return (self.base or 0) if self.is_reported else self.total

    @property
    def overhead(self) -> int:
        """The system prompt and tools, at most."""
        return min(self.first, _MAX_OVERHEAD) if self.first else self.assumed_overhead

    def turns_in(self, room: int) -> int | None:
        """How many more turns fit, at most `MOST_TURNS`. Turns vary widely, so it errs low, or says nothing."""
        current = 0 if self.turn_start is None else self.total - self.turn_start
        if len(self.growth) < _FEWEST_TURNS or max(self.largest_turn, current, _POSSIBLE_TURN) >= room:
            return None
        # Halfway between the usual turn and the largest of late.
        return min(MOST_TURNS, 2 * room // (sum(self.growth) // len(self.growth) + max(*self.growth, current)))

    def on_prompt(self) -> None:
        total = self.total
        if self.turn_start is not None and total > self.turn_start:
            self.growth = [*self.growth[1 - _RATE_TURNS :], total - self.turn_start]
            self.largest_turn = max(self.largest_turn, self.growth[-1])
        self.turn_start = total
        self.prompt_sizes = [*self.prompt_sizes[1 - _REWIND_TURNS :], total]

    def on_usage(self, usage: Usage) -> None:
        if usage.estimate:
            self._restart(usage.tokens, reported=False)
            return
        if not usage.repeat:
            self.requests += 1
            self.just_compacted = self.overflowed = False
            if self.reported and self.base and self.base > self.survived:
                self.survived = self.base
        if usage.tokens is None:
            self.blind_requests += not usage.repeat
            return
        if not self.reported and self.turn_start is not None:
            self.turn_start = usage.tokens  # the jump from an estimate to a reported figure must not count as growth
        if usage.repeat and self.reported and not self.blind_requests:
            self.base = usage.tokens
        else:
            self._restart(usage.tokens, reported=True)
            self.appended, self.replied = usage.uncounted, -usage.output * usage.precedes_output
        self.output = 0 if usage.includes_output else usage.output
        self.blind_requests = 0
        self.first = self.first or usage.tokens
        if usage.tokens > self.peak:
            self.peak = usage.tokens

    def on_compaction(self, compaction: Compaction) -> None:
        if compaction.automatic is not False:
            # An automatic compaction follows a reading past the trigger, so that reading does not show a higher limit.
            self.peak = self.survived
            if compaction.automatic and compaction.before and not self.overflowed:
                self.triggers = [*self.triggers[1 - _KEPT_COMPACTIONS :], compaction.before]
        after = compaction.after or 0
        self._restart(after if after and compaction.after_includes_overhead else after + self.overhead, reported=False)
        self.appended = compaction.restored
        self.compactions += 1
        self.just_compacted, self.summary_counted, self.overflowed = True, bool(after), False
        self.turn_start = None

    def on_rewind(self, rewind: Rewind) -> None:
        kept = max(0, len(self.prompt_sizes) - rewind.prompts)
        before = self.prompt_sizes[kept] if kept < len(self.prompt_sizes) else self.total
        self._restart(rewind.tokens or before, reported=bool(rewind.tokens))
        del self.prompt_sizes[kept:]
        self.overflowed, self.turn_start = False, None

    def on_overflow(self, maximum: int | None) -> None:
        self.overflowed = True
        if maximum:  # larger readings were of another provider, or another plan
            self.maximum, self.peak, self.survived = maximum, min(self.peak, maximum), min(self.survived, maximum)

    def on_cleared(self, tokens: int) -> None:
        if not self.is_reported:
            self._restart(max(self.overhead, self.total - tokens), reported=False)

    def on_model_change(self) -> None:
        self.peak = self.survived = self.maximum = 0
        self.triggers = []

    def _restart(self, size: int | None, *, reported: bool) -> None:
        self.base, self.reported = size, reported
        self.appended = self.replied = self.output = 0
