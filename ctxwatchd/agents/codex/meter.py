"""Codex's token figures: each is written after its request's output, several times, and in three forms."""

from msgspec import Struct

from ctxwatchd.agents.codex.records import Counts, Info
from ctxwatchd.agents.common.records import as_count
from ctxwatchd.events import Event, Overflow, Usage


class Meter(Struct):
    last: tuple[int, int] = (0, 0)  # input and total, to tell a repeat
    size: int = 0  # at the last request of the conversation itself
    estimate: int = 0  # the client's own estimate; 0 once a reply or a real figure has followed
    full: bool = False  # the lifetime sums still show an overflow
    prompted: bool = False  # since the last figure
    spoke: bool = False  # the model has answered, and no figure has followed yet
    results: int = 0  # estimated tokens of the results since it spoke

    def on_output(self) -> list[Event]:
        """The model replies. If results came since its last reply, that earlier request ended without a figure."""
        events = self.close() if self.results else []
        self.spoke, self.estimate = True, 0
        return events

    def close(self) -> list[Event]:
        unmeasured, self.spoke, self.results = self.spoke, False, 0
        return [Usage(None)] if unmeasured else []

    def on_count(self, info: Info) -> list[Event]:
        counts, lifetime = info.last_token_usage or Counts(), info.total_token_usage
        window = info.model_context_window
        figure = as_count(counts.input_tokens), as_count(counts.total_tokens)
        was_full = self.full
        self.full = bool(lifetime and window and lifetime.total_tokens == window and not lifetime.input_tokens)
        if self.full and not was_full:
            # The sums are reset to the window, and the last figure is a meaningless difference.
            self.last = figure
            return [Overflow()]
        if figure == self.last:
            return []
        return self.on_figure(counts)

    def on_figure(self, counts: Counts) -> list[Event]:
        given, total, output = map(as_count, (counts.input_tokens, counts.total_tokens, counts.output_tokens))
        if not total:
            return []
        self.last = given, total
        if not given and not output:
            self.estimate = total
            return [Usage(total, estimate=True)]
        # A figure that follows no prompt or reply is of the request that writes a summary. It is sent as a repeat: as a
        # new request, it would suggest that the context had passed the trigger without compacting.
        aside = bool(self.size) and not (self.spoke or self.prompted)
        late = self.results if self.spoke else 0  # some versions write the figure only after the tools have run
        cached = counts.cached_input_tokens and as_count(counts.cached_input_tokens)
        usage = Usage(total, given, cached, output, includes_output=True, repeat=aside, uncounted=late)
        self.size = self.size if aside else total
        self.estimate = self.results = 0
        self.spoke = self.prompted = False
        return [usage]
