"""Gathers the figures for the health check and the report."""

from msgspec import field

from ctxwatchd.events import Cleared, Compaction, Rewind, ToolResult, Usage
from ctxwatchd.session.calls import Call, file_key
from ctxwatchd.session.failures.records import Verdict
from ctxwatchd.session.metrics.clock import Clock
from ctxwatchd.session.metrics.contents import Contents, Sizes, Stale
from ctxwatchd.session.metrics.missteps import Missteps
from ctxwatchd.session.metrics.requests import Requests
from ctxwatchd.session.moment import Moment
from ctxwatchd.session.observer import Observer

_THINKING_CHARS = 4_000  # searched for the names of files


class Metrics(Observer):
    requests: Requests = field(default_factory=Requests)
    contents: Contents = field(default_factory=Contents)
    missteps: Missteps = field(default_factory=Missteps)

    # An upper bound: the part of the first figure, or of one after a compaction, that the contents do not explain.
    overhead: int | None = None
    at_peak: Sizes = field(default_factory=Sizes)
    compacted_from: int = 0  # the largest size at a compaction, which counts the results after the last request
    overflows: int = 0  # that ended a turn
    clock: Clock = field(default_factory=Clock)
    stalest: Stale = field(default_factory=Stale)  # of the contexts that a compaction has ended
    has_results: bool = False  # some agents record calls only

    def on_prompt(self, text: str, at: Moment) -> None:
        self.contents.on_prompt(at)
        self.contents.sizes.messages += at.size
        self.missteps.on_prompt(text)

    def on_reply(self, text: str, at: Moment) -> None:
        self.contents.sizes.messages += at.size
        self._on_model_output(text, at)

    def on_thinking(self, raw: str, at: Moment) -> None:
        self.contents.sizes.messages += at.size
        if self.contents.unused:
            self.contents.on_mention(raw[:_THINKING_CHARS])

    def on_injected(self, at: Moment) -> None:
        self.contents.sizes.messages += at.size

    def on_summary(self, text: str, at: Moment) -> None:
        self.contents.sizes.messages += at.size

    def on_usage(self, usage: Usage, at: Moment) -> None:
        is_fresh = self.overhead is None or self.requests.awaits_size
        self.requests.on_usage(usage, at)
        if usage.tokens and not usage.estimate:
            sizes = self.contents.sizes
            if is_fresh and (unexplained := usage.tokens - sizes.total) > 0:
                self.overhead = min(self.overhead or unexplained, unexplained)
            elif self.overhead is None:
                self.overhead = 0
            if usage.tokens == self.requests.curve.peak >= self.compacted_from:
                self.at_peak = sizes.copy()

    def on_call(self, call: Call, at: Moment) -> None:
        self.contents.sizes.calls += at.size
        self._on_model_output(call.target, at)

    def on_result(self, call: Call, result: ToolResult, verdict: Verdict, at: Moment) -> None:
        self.has_results |= result.outcome != "unknown"
        path = call.file_read if result.outcome == "ok" else ""
        self.contents.on_output(call, result.text, path, at)
        if path:
            self.missteps.on_read(path, at)
        for edit in call.edits:
            self.contents.on_edit(file_key(edit.path), at, failed=result.outcome == "failed")
        if result.outcome == "failed" or (verdict.failure and not path):
            self.missteps.on_failure(call, result.text, at)
        elif result.outcome in ("ok", "unknown"):
            self.missteps.on_success(call)
            for edit in call.edits:
                if not edit.old:
                    self.contents.on_rewritten(file_key(edit.path))

    def on_compaction(self, compaction: Compaction, at: Moment) -> None:
        stale = self.contents.stale(at.request, at.context, at.settings.health.unused_after_requests)
        self.stalest = max(self.stalest, stale, key=lambda found: found.tokens)
        if (compaction.before or 0) > max(self.requests.curve.peak, self.compacted_from):
            self.compacted_from, self.at_peak = compaction.before or 0, self.contents.sizes.copy()
        self.requests.on_compaction(compaction, at)
        self.contents.on_compaction()
        self.missteps.on_context_lost()

    def on_cleared(self, cleared: Cleared, at: Moment) -> None:
        self.contents.on_cleared(cleared)
        self.missteps.on_context_lost()

    def on_rewind(self, rewind: Rewind, at: Moment) -> None:
        self.contents.on_rewind(rewind.prompts)
        self.missteps.on_context_lost()
        self.requests.spend.forget_prefix()

    def _on_model_output(self, text: str, at: Moment) -> None:
        if self.contents.unused:
            self.contents.on_mention(text)
        if not self.requests.reported:
            curve = self.requests.curve
            curve.add(at.context + at.size, at.line)
            if curve.last == curve.peak:
                self.at_peak = self.contents.sizes.copy()
