"""Sums up many sessions by week, project and agent, and finds what is getting worse."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from math import sqrt
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from ctxwatchd.health.model import Report
from ctxwatchd.settings.sections import Health
from ctxwatchd.text.figures import project_name

# Standard errors that a change must exceed. Many groups are compared, so the usual 2 would often cry wolf.
_SIGNIFICANT = 3
_MAX_WORSENING = 8


class Scorecard(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What the trends keep of a report."""

    updated: str
    agent: str
    project: str | None = None
    repository: str | None = None  # the main worktree, if the project is a linked one
    score: int
    peak: float
    requests: int = 0
    compactions: int = 0
    cache: float | None = None
    stuck: int = 0
    logged: tuple[str, ...] = ()  # keys of the alerts that need no entry in the log any more

    @property
    def filed_under(self) -> str:
        return self.repository or self.project or ""


def scorecard_of(report: Report, logged: tuple[str, ...] = (), repository: str | None = None) -> Scorecard:
    return Scorecard(
        updated=report.updated,
        agent=report.agent,
        project=report.project,
        repository=repository,
        score=report.health_score,
        peak=report.usage.peak_utilization,
        requests=report.requests,
        compactions=report.optimizations.compaction.count,
        cache=report.optimizations.cache.hit_rate,
        stuck=len(report.stuck_episodes),
        logged=logged,
    )


class Group(Struct, frozen=True):
    """Score and peak are means over sessions, the cache rate is weighted by their requests, and the others are sums."""

    name: str
    sessions: int
    score: float | None
    peak: float | None
    compactions: int
    cache_hit_rate: float | None
    stuck_episodes: int


class Worsening(Struct, frozen=True):
    scope: Literal["all", "project", "agent"]
    name: str
    measure: str
    before: float
    now: float
    text: str


class Trends(Struct, frozen=True, kw_only=True):
    version: int = 1
    first_day: date
    last_day: date
    total: Group
    weeks: tuple[Group, ...]  # named by their Monday
    projects: tuple[Group, ...]
    agents: tuple[Group, ...]
    compared: bool  # whether there were enough sessions, recently and before, to look for a change
    recent_days: int
    worsening: tuple[Worsening, ...]


class _Measure(NamedTuple):
    name: str
    of: Callable[[Scorecard], float | None]
    worse_by: float  # the least change worth telling, signed
    sentence: str


_MEASURES = (
    _Measure("score", lambda entry: entry.score, -5, "the score fell from {:.0f} to {:.0f}"),
    _Measure("peak", lambda entry: entry.peak, 10, "the peak rose from {:.0f}% to {:.0f}%"),
    _Measure("compactions", lambda entry: entry.compactions, 0.5, "compactions rose from {:.1f} to {:.1f} a session"),
    _Measure("cache_hit_rate", lambda entry: entry.cache, -10, "cache hits fell from {:.0f}% to {:.0f}%"),
    _Measure("stuck_episodes", lambda entry: entry.stuck, 0.3, "stuck episodes rose from {:.1f} to {:.1f} a session"),
)
_Dated: TypeAlias = tuple[date, Scorecard]


def trends_of(entries: Iterable[Scorecard], rules: Health, *, weeks: int, now: datetime) -> Trends:
    """Over the weeks up to the newest session, in the time zone of `now`."""
    dated = [(min(day, now.date()), entry) for entry in entries if (day := _day(entry.updated, now))]
    last = max((day for day, _ in dated), default=now.date())
    dated = [(day, entry) for day, entry in dated if (_monday(last) - day).days <= 7 * (weeks - 1)]
    first = _monday(min((day for day, _ in dated), default=last))
    mondays = [first + timedelta(weeks=week) for week in range((last - first).days // 7 + 1)]
    by_week = _split(dated, lambda day, _: _monday(day).isoformat())
    by_project = _split(dated, lambda _, entry: entry.filed_under)
    by_agent = _split(dated, lambda _, entry: entry.agent)
    recent = sum((last - day).days < rules.trend_days for day, _ in dated)
    return Trends(
        first_day=first,
        last_day=last,
        total=_group("all", dated),
        weeks=tuple(_group(monday.isoformat(), by_week.get(monday.isoformat(), [])) for monday in mondays),
        projects=_busiest_first(by_project),
        agents=_busiest_first(by_agent),
        compared=min(recent, len(dated) - recent) >= rules.trend_min_sessions,
        recent_days=rules.trend_days,
        worsening=tuple(_worsening(dated, by_project, by_agent, last, rules))[:_MAX_WORSENING],
    )


def _day(updated: str, now: datetime) -> date | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(updated)
        return (moment.astimezone(now.tzinfo) if moment.tzinfo else moment).date()
    return None


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())


def _split(dated: Sequence[_Dated], name: Callable[[date, Scorecard], str]) -> dict[str, list[_Dated]]:
    groups = defaultdict(list)
    for pair in dated:
        groups[name(*pair)].append(pair)
    return dict(sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])))


def _busiest_first(groups: dict[str, list[_Dated]]) -> tuple[Group, ...]:
    return tuple(_group(name, members) for name, members in groups.items())


def _group(name: str, dated: Sequence[_Dated]) -> Group:
    def mean(values: list[float]) -> float | None:
        return round(fmean(values), 1) if values else None

    entries = [entry for _, entry in dated]
    rates = [entry.cache for entry in entries if entry.cache is not None]
    weights = [max(1, entry.requests) for entry in entries if entry.cache is not None]
    return Group(
        name,
        len(entries),
        mean([entry.score for entry in entries]),
        mean([entry.peak for entry in entries]),
        sum(entry.compactions for entry in entries),
        round(fmean(rates, weights), 1) if rates else None,
        sum(entry.stuck for entry in entries),
    )


def _worsening(
    dated: list[_Dated],
    by_project: dict[str, list[_Dated]],
    by_agent: dict[str, list[_Dated]],
    last: date,
    rules: Health,
) -> Iterator[Worsening]:
    scopes: list[tuple[Literal["all", "project", "agent"], str, str, list[_Dated]]] = [("all", "", "Overall", dated)]
    # A group that is the whole history would only repeat it.
    if len(by_project) > 1:
        scopes += (("project", name, f"In {project_name(name)}", members) for name, members in by_project.items())
    if len(by_agent) > 1:
        scopes += (("agent", name, f"With {name}", members) for name, members in by_agent.items())
    for scope, name, opening, members in scopes:
        for measure in _MEASURES:
            before: list[float] = []
            recent: list[float] = []
            for day, entry in members:
                is_cold = measure.name == "cache_hit_rate" and entry.requests < rules.cache_min_requests
                if not is_cold and (value := measure.of(entry)) is not None:
                    (recent if (last - day).days < rules.trend_days else before).append(value)
            if min(len(before), len(recent)) >= rules.trend_min_sessions and _is_worse(
                before, recent, measure.worse_by
            ):
                means = round(fmean(before), 2), round(fmean(recent), 2)
                yield Worsening(scope, name, measure.name, *means, f"{opening}, {measure.sentence.format(*means)}.")


def _is_worse(before: list[float], recent: list[float], worse_by: float) -> bool:
    """Whether the change is large enough to matter, and too large to be chance."""
    change = fmean(recent) - fmean(before)
    # A few recent sessions can agree by luck, so their variance is taken to be at least that of the earlier ones.
    scatter = _variance(before)
    error = sqrt(scatter / len(before) + max(scatter, _variance(recent)) / len(recent))
    return change / worse_by >= 1 and abs(change) > _SIGNIFICANT * error


def _variance(values: list[float]) -> float:
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values) / max(1, len(values) - 1)
