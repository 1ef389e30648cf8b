"""The health score: 100, less a bounded penalty for each thing that went wrong."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxwatchd.health.model import Penalty, Report, Status
from ctxwatchd.settings.sections import Health

# No one cause can take a session under 60, so a notification always rests on several.
_FULL_POINTS = 5
_OVERFLOW_POINTS = 20
_SAVINGS_POINTS = 5
_MAX_QUALITY_POINTS = 15
_LOST_FACT_POINTS = 3  # at most, per fact: losing the only open fact scores 0%, yet is a small loss
_MAX_CACHE_POINTS = 10
_SIGN_POINTS = {"low": 2, "medium": 6, "high": 12}
_SOLVED_EPISODE_POINTS = 3
_UNSOLVED_EPISODE_POINTS = 15
_MAX_STUCK_POINTS = 25


class Deduction(NamedTuple):
    cause: str
    points: int
    advice: str


def deductions_of(report: Report, rules: Health) -> list[Deduction]:
    """A deduction for each of the report's measures that passed its warning threshold, worst first."""
    found = [*_fill(report, rules), *_optimizations(report, rules), *_stuck(report)]
    found += (
        Deduction(sign.type, _SIGN_POINTS[sign.severity], sign.recommendation) for sign in report.degradation_patterns
    )
    return sorted(found, key=lambda deduction: -deduction.points)


def penalties_of(deductions: list[Deduction]) -> tuple[Penalty, ...]:
    return tuple(Penalty(deduction.cause, deduction.points) for deduction in deductions if deduction.points)


def status_of(score: float, rules: Health) -> Status:
    return (
        "critical" if score < rules.notify_below_score else "warning" if score < rules.warn_below_score else "healthy"
    )


def _fill(report: Report, rules: Health) -> Iterator[Deduction]:
    peak = report.usage.peak_utilization
    if report.overflowed:
        advice = "The context overflowed, which stopped the work. Compact or hand off before it is full."
        yield Deduction("overflow", _OVERFLOW_POINTS, advice)
    if peak > rules.utilization_warn:
        advice = f"The context reached {peak:.0f}% of its limit. Compact between tasks, when little is open."
        yield Deduction("utilization", _FULL_POINTS, advice)


def _optimizations(report: Report, rules: Health) -> Iterator[Deduction]:
    done = report.optimizations
    savings, quality, masked, hits = (
        done.compaction.savings,
        done.compaction.quality,
        done.masking.savings,
        done.cache.hit_rate,
    )
    if savings is not None and savings < rules.savings_warn:
        advice = (
            f"Compacting freed only {savings:.0f}%. Compact later, or trim the tools and instructions that always load."
        )
        yield Deduction("compaction_savings", _SAVINGS_POINTS, advice)
    if quality is not None and quality < rules.quality_warn:
        advice = f"Compacting kept {quality:.0f}% of the open facts. Tell the agent what to keep when you compact."
        lost = sum((event.facts or 0) - (event.facts_kept or 0) for event in done.compaction.events)
        points = min(_shortfall(quality, rules.quality_warn, _MAX_QUALITY_POINTS), lost * _LOST_FACT_POINTS)
        yield Deduction("compaction_quality", points, advice)
    if masked is not None and masked < rules.masking_warn:
        # The agent's own policy, which its user cannot steer: worth knowing, but no penalty.
        yield Deduction(
            "masking", 0, f"The agent cleared only {masked:.0f}% of its tool output. Ask for shorter output."
        )
    if hits is not None and hits < rules.cache_warn and report.requests >= rules.cache_min_requests:
        advice = (
            f"Only {hits:.0f}% of the input came from the cache. Long pauses, and changing model or tools, empty it."
        )
        yield Deduction("cache", _shortfall(hits, rules.cache_warn, _MAX_CACHE_POINTS), advice)


def _stuck(report: Report) -> Iterator[Deduction]:
    if episodes := report.stuck_episodes:
        points = sum(_UNSOLVED_EPISODE_POINTS if episode.unsolved else _SOLVED_EPISODE_POINTS for episode in episodes)
        times = "once" if len(episodes) == 1 else f"{len(episodes)} times"
        advice = f"The agent was stuck {times}. After the third failure, step in or start afresh from the note."
        yield Deduction("stuck", min(points, _MAX_STUCK_POINTS), advice)


def _shortfall(value: float, threshold: float, most: int) -> int:
    return max(1, round(most * (threshold - value) / threshold))
