"""What the agent reported about its requests: the context curve, the cache, and the size of compactions."""

from msgspec import Struct, field

from ctxwatchd.events import Compaction, Usage
from ctxwatchd.session.moment import Moment

_MAX_POINTS = 240  # of the curve; more than a terminal or a page can tell apart
_MAX_COMPACTIONS = 100
_KEPT_PREFIX = 0.9  # of the previous input; caches work in blocks, so the last few tokens are read afresh


class Point(Struct, array_like=True, gc=False):
    """The highest reading in a run of steps."""

    step: int
    line: int
    tokens: int


class Curve(Struct):
    """The size of the context at each step: a request, or a reply where the agent reports no sizes."""

    points: list[Point] = field(default_factory=list)
    stride: int = 1  # steps per point
    steps: int = 0
    sum: int = 0
    last: int = 0
    peak: int = 0
    peak_line: int = 0

    def add(self, tokens: int, line: int) -> None:
        if self.steps % self.stride == 0:
            if len(self.points) == _MAX_POINTS:
                pairs = zip(self.points[::2], self.points[1::2], strict=True)
                self.points = [max(pair, key=lambda point: point.tokens) for pair in pairs]
                self.stride *= 2
            self.points.append(Point(self.steps + 1, line, tokens))
        self.steps += 1
        self.last = 0
        self.correct(tokens, line)

    def correct(self, tokens: int, line: int) -> None:
        """A better figure for the newest step."""
        self.sum += tokens - self.last
        self.last = tokens
        if tokens > self.points[-1].tokens:
            self.points[-1] = Point(self.steps, line, tokens)
        if tokens > self.peak:
            self.peak, self.peak_line = tokens, line


class Spend(Struct, gc=False):
    """Sums over requests, each counted once."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_known: bool = False
    follow_ups: int = 0  # requests that could have reused the one before
    kept_prefix: int = 0  # those that did

    # The newest request, which may yet be restated.
    prefix: int = 0
    last_input: int = 0
    last_output: int = 0
    last_cached: int = 0

    def add(self, usage: Usage) -> None:
        if usage.repeat:
            self._count(-1)
        else:
            self.prefix = self.last_input
        self.last_input, self.last_output = usage.input, usage.output
        cached = usage.cache_read or 0
        self.last_cached = cached if cached < usage.input else usage.input
        self.cache_known |= usage.cache_read is not None
        self._count(1)

    def forget_prefix(self) -> None:
        """The conversation was replaced, so the next request is not expected to find it cached."""
        self.prefix = self.last_input = self.last_output = self.last_cached = 0

    def _count(self, sign: int) -> None:
        self.input += sign * self.last_input
        self.output += sign * self.last_output
        self.cached += sign * self.last_cached
        if self.prefix and self.last_input:
            self.follow_ups += sign
            if self.last_cached >= _KEPT_PREFIX * self.prefix or self.last_cached >= _KEPT_PREFIX * self.last_input:
                self.kept_prefix += sign


class Compacted(Struct, array_like=True, gc=False):
    line: int
    step: int
    automatic: bool | None
    before: int | None
    after: int | None  # the next reported size, which unlike the agent's own `after` always counts the overhead


class Requests(Struct):
    curve: Curve = field(default_factory=Curve)
    spend: Spend = field(default_factory=Spend)
    compactions: list[Compacted] = field(default_factory=list)
    reported: bool = False  # whether any size was reported
    awaits_size: bool = False  # no figure since the last compaction
    unsized: bool = False  # the newest request has no point on the curve

    def on_usage(self, usage: Usage, at: Moment) -> None:
        if usage.estimate:
            return
        self.spend.add(usage)
        if usage.tokens is None:
            self.unsized |= not usage.repeat
            return
        if not self.reported:
            self.curve, self.reported = Curve(), True  # the curve so far held estimates, which reported sizes replace
        if usage.repeat and self.curve.steps and not self.unsized:
            self.curve.correct(usage.tokens, at.line)
        else:
            self.curve.add(usage.tokens, at.line)
        if self.awaits_size:
            self.compactions[-1].after = usage.tokens
        self.awaits_size = self.unsized = False

    def on_compaction(self, compaction: Compaction, at: Moment) -> None:
        before = compaction.before or (self.curve.last if self.reported and not self.awaits_size else None)
        after = compaction.after if compaction.after_includes_overhead else None
        entry = Compacted(at.line, self.curve.steps, compaction.automatic, before, after)
        self.compactions = [*self.compactions[1 - _MAX_COMPACTIONS :], entry]
        self.awaits_size = True
        self.spend.forget_prefix()
