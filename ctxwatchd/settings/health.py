"""Settings of the health check and the report."""

from dataclasses import dataclass
from typing import Annotated

from ctxwatchd.settings.kinds import Count, Percent, Tokens


@dataclass(frozen=True)
class Health:
    """When a report warns. Shares are in percent."""

    notify_below_score: Annotated[Percent, "A health score under this is critical, and notifies."] = 60
    warn_below_score: Annotated[Percent, "A health score under this is a warning."] = 80
    utilization_warn: Annotated[Percent, "A peak over this share of the limit warns."] = 85
    utilization_alert: Annotated[Percent, "A peak over this is entered in the alert log."] = 90
    savings_warn: Annotated[Percent, "A compaction that frees less than this warns."] = 40
    quality_warn: Annotated[Percent, "A summary that keeps less than this of the open facts warns."] = 90
    quality_drop_alert: Annotated[Percent, "One that drops more than this is entered in the alert log."] = 10
    masking_warn: Annotated[Percent, "An agent that clears old tool output, but less than this of it, warns."] = 50
    cache_warn: Annotated[Percent, "A cache hit rate under this warns."] = 60
    cache_min_requests: Annotated[Count, "Shorter sessions are not judged on it: a cache starts cold."] = 10
    lost_in_middle_warn: Annotated[Percent, "Fetching unchanged content again in more reads than this warns."] = 15
    lost_in_middle_min_reads: Annotated[Count, "It takes at least so many such reads."] = 3
    distraction_warn: Annotated[Percent, "Stale output that holds more of the context than this warns."] = 20
    distraction_min_tokens: Annotated[Tokens, "It takes at least so much stale output."] = 15_000
    unused_after_requests: Annotated[Count, "A large read that goes unmentioned for so many requests is stale."] = 20
    poisoning_warn: Annotated[Count, "So many uses of something known not to exist warn."] = 1
    confusion_warn: Annotated[Count, "So many edits that failed on an outdated copy warn."] = 1
    clash_warn: Annotated[Count, "So many undone changes and repeated corrections warn."] = 1
    recent_requests: Annotated[Count, "A sign of forgetting within so many requests makes `check` say danger."] = 20
    trend_days: Annotated[Count, "`trends` compares so many days with the time before."] = 14
    trend_min_sessions: Annotated[Count, "It needs so many sessions on each side."] = 5
    large_read_tokens: Annotated[Tokens, "`check` names file reads of at least this size."] = 2_000
