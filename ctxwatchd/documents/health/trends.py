"""Sums up many sessions by week, project and agent, and finds what is getting worse."""

from msgspec import Struct

from ctxwatchd.documents.health.model import Report


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What the trends keep of a report."""

    updated: str
    agent: str
    project: str | None = None
    score: int
    peak: float
    compactions: int = 0
    cache: float | None = None
    stuck: int = 0
    logged: tuple[str, ...] = ()  # keys of the alerts that need no entry in the log any more


def entry_of(report: Report, logged: tuple[str, ...] = ()) -> Entry:
    return Entry(
        updated=report.updated,
        agent=report.agent,
        project=report.project,
        score=report.health_score,
        peak=report.usage.peak_utilization,
        compactions=report.optimizations.compaction.count,
        cache=report.optimizations.cache.hit_rate,
        stuck=len(report.stuck_episodes),
        logged=logged,
    )
