"""The health score: 100, less a bounded penalty for each thing that went wrong."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxwatchd.health.model import Penalty, Report, Status
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Health

# What made a session go badly takes it under 80 by itself. No one cause takes it under 60.
_SETBACK_POINTS = 21
_FURTHER_POINTS = 5  # for each further one, and for an episode that was never solved
_MAX_SETBACK_POINTS = 36
_TOLD = ("stuck", "overflow", "utilization")  # each has a notification of its own
_FULL_POINTS = 5
_SAVINGS_POINTS = 5
_MAX_QUALITY_POINTS = 15
_LOST_FACT_POINTS = 3  # at most, per fact: losing the only open fact scores 0%, yet is a small loss
_MAX_CACHE_POINTS = 10
_SIGN_POINTS = {"low": 2, "medium": 6, "high": 12}


class Deduction(NamedTuple):
    cause: str
    points: int
    advice: str


def deductions_of(report: Report, settings: Settings) -> list[Deduction]:
    """A deduction for each of the report's measures that passed its warning threshold, worst first."""
    found = [*_setbacks(report, settings), *_fill(report, settings.health), *_optimizations(report, settings.health)]
    found += (
        Deduction(sign.type, _SIGN_POINTS[sign.severity], sign.recommendation) for sign in report.degradation_patterns
    )
    return sorted(found, key=lambda deduction: -deduction.points)


def penalties_of(deductions: list[Deduction]) -> tuple[Penalty, ...]:
    return tuple(Penalty(deduction.cause, deduction.points) for deduction in deductions if deduction.points)


def is_news(report: Report, rules: Health) -> bool:
    """Whether the score would be critical without what the user has already been told of."""
    return 100 - sum(one.points for one in report.penalties if one.cause not in _TOLD) < rules.notify_below_score


def status_of(score: float, rules: Health) -> Status:
    return (
        "critical" if score < rules.notify_below_score else "warning" if score < rules.warn_below_score else "healthy"
    )


def _fill(report: Report, rules: Health) -> Iterator[Deduction]:
    peak = report.usage.peak_utilization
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


def _setbacks(report: Report, settings: Settings) -> Iterator[Deduction]:
    if episodes := report.stuck_episodes:
        times = "once" if len(episodes) == 1 else f"{len(episodes)} times"
        advice = f"The agent was stuck {times}. After the third failure, step in or start afresh from the note."
        yield Deduction("stuck", _points(len(episodes) + sum(episode.unsolved for episode in episodes)), advice)
    if report.overflows:
        advice = "The context overflowed, which stopped the work. Compact or hand off before it is full."
        yield Deduction("overflow", _points(report.overflows), advice)
    if report.rules_lost:
        advice = "A compaction's summary left out an instruction of yours. `ctxwatchd hooks install` keeps them in."
        yield Deduction("rules_lost", _points(report.rules_lost), advice)
    if (excess := report.optimizations.compaction.count - settings.stuck.worn_compactions) >= 0:
        advice = "Each summary is made from the last, so detail fades. Start a fresh session for each task."
        yield Deduction("compactions", _points(1 + excess), advice)


def _points(setbacks: int) -> int:
    return min(_SETBACK_POINTS + (setbacks - 1) * _FURTHER_POINTS, _MAX_SETBACK_POINTS)


def _shortfall(value: float, threshold: float, most: int) -> int:
    return max(1, round(most * (threshold - value) / threshold))
