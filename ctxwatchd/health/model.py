"""The report as it is stored and printed. `report.schema.json` is generated from these types."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from ctxwatchd.session.metrics.signs import Pattern, Sign, Whole

Share: TypeAlias = Annotated[float, Meta(ge=0, le=100)]
Status: TypeAlias = Literal["healthy", "warning", "critical"]


class Components(Struct, frozen=True):
    """Estimated tokens at the peak. They add up to total_tokens.

    Where tool_definitions is null, system_prompt includes them.
    """

    system_prompt: Whole
    tool_definitions: Whole | None
    tool_outputs: Whole | None
    message_history: Whole
    retrieved_docs: Whole | None


class ContextUsage(Struct, frozen=True, kw_only=True):
    """Utilisation is a share of the limit.

    total_tokens is the context at its peak; input_tokens and output_tokens are sums over all requests.
    """

    peak_utilization: Share
    average_utilization: Share | None
    total_tokens: Whole
    components: Components
    source: Literal["reported", "estimated"]
    window: Whole
    limit: Whole
    input_tokens: Whole | None
    output_tokens: Whole | None


class CompactionEvent(Struct, frozen=True, kw_only=True):
    """One compaction. facts were open before it, and the summary mentions facts_kept of them."""

    line: Whole
    step: Whole
    automatic: bool | None
    before: Whole | None
    after: Whole | None
    savings: Share | None
    quality: Share | None
    facts: Whole | None
    facts_kept: Whole | None


class Compactions(Struct, frozen=True, kw_only=True):
    """savings and quality are taken over all compactions that show them."""

    count: Whole
    savings: Share | None
    quality: Share | None
    events: tuple[CompactionEvent, ...]


class Masking(Struct, frozen=True, kw_only=True):
    """Old tool results that the agent cleared.

    savings is their share of all tool output, and retrieval_success the share of them that was never fetched again.
    potential_savings is the share of the tool output in context that was stale, at the worst moment.
    """

    cleared_results: Whole | None
    cleared_tokens: Whole | None
    savings: Share | None
    fetched_again: Whole | None
    retrieval_success: Share | None
    stale_tokens: Whole | None
    potential_savings: Share | None


class Cache(Struct, frozen=True, kw_only=True):
    """hit_rate is cache reads over all input. stability_score is the share of requests that kept the cached prefix."""

    hit_rate: Share | None
    stability_score: Share | None


class Optimizations(Struct, frozen=True):
    compaction: Compactions
    masking: Masking
    cache: Cache


class Stuck(Struct, frozen=True):
    """An episode in which the agent was stuck. ending is null while it is open."""

    kind: str
    line: Whole
    step: Whole
    open: bool
    ending: Literal["solved", "changed", "moved on", "rewound"] | None = None

    @property
    def unsolved(self) -> bool:
        """It is open, or was given up. A failure that shrank or gave way to another was overcome."""
        return self.open or self.ending in ("moved on", "rewound")


class Penalty(Struct, frozen=True):
    """Points taken off the score of 100."""

    cause: str
    points: Whole


class LastCheck(Struct, frozen=True):
    """The last run of one kind of check. passed is null if its result is unclear."""

    kind: str
    passed: bool | None
    edits_since: Whole


class TimeSpent(Struct, frozen=True, kw_only=True):
    """Seconds. stuck runs from an alert to its end, waiting is for the user, and limited is at a usage limit."""

    working: Whole
    stuck: Whole
    waiting: Whole
    limited: Whole


class Achieved(Struct, frozen=True, kw_only=True):
    """tasks are stretches of work on one subject, the present one included."""

    tasks: Whole
    commits: Whole
    edits: Whole
    checks: tuple[LastCheck, ...]


class Report(Struct, frozen=True, kw_only=True):
    """The health of one session. Shares are percentages. What the transcript cannot show is null.

    curve holds pairs of a step (a model request) and the tokens in the context there.
    """

    version: Literal[1]
    session_id: str
    timestamp: str
    health_score: Annotated[int, Meta(ge=0, le=100)]
    status: Status
    agent: str
    model: str | None
    project: str | None
    transcript: str
    started: str | None
    updated: str
    turns: Whole
    requests: Whole
    tool_calls: Whole
    partial: bool
    overflowed: bool
    usage: ContextUsage
    degradation_patterns: tuple[Pattern, ...]
    unobservable: tuple[Sign, ...]
    optimizations: Optimizations
    stuck_episodes: tuple[Stuck, ...]
    penalties: tuple[Penalty, ...]
    recommendations: tuple[str, ...]
    curve: tuple[tuple[Whole, Whole], ...]
    # `version` is public too, so it stays. Every release reads a report with these or without them.
    achieved: Achieved | None = None
    time_spent: TimeSpent | None = None
    overflows: Whole | None = None
    rules_lost: Whole | None = None
