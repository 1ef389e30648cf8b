"""Reports and trends in words, as the terminal and the page both show them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctxwatchd.health.model import Report
from ctxwatchd.health.trends import Group, Trends
from ctxwatchd.session.caveats import CAVEATS
from ctxwatchd.session.metrics.signs import Pattern, Sign
from ctxwatchd.text.figures import UNKNOWN, counted, percent, project_name, short_tokens
from ctxwatchd.text.times import span

SIGNS: dict[Sign, str] = {
    "lost_in_middle": "Lost in the middle",
    "distraction": "Distraction",
    "poisoning": "Poisoning",
    "confusion": "Confusion",
    "clash": "Clash",
}
_FIGURES: dict[Sign, str] = {
    "lost_in_middle": "of reads fetched what was still there",
    "distraction": "of the context was stale output",
    "poisoning": "of something known not to exist",
    "confusion": "failed on an outdated copy",
    "clash": "repeated",
}
_NOUNS: dict[Sign, str] = {"poisoning": "use", "confusion": "edit", "clash": "correction"}
_RESULTS = {True: "passed", False: "failed", None: "unclear"}
_TIMES = {"working": "working", "stuck": "stuck", "waiting": "waiting for you", "limited": "at a usage limit"}
COLUMNS = ("Sessions", "Score", "Peak", "Compactions", "Cache", "Stuck")


class Row(NamedTuple):
    name: str
    value: str
    detail: str
    points: int = 0


class Slice(NamedTuple):
    name: str
    tokens: int
    percent: float


def extent(report: Report) -> str:
    counts = (report.turns, "turn"), (report.requests, "request"), (report.tool_calls, "tool call")
    return ", ".join(counted(*count) for count in counts if count[0]) or "nothing recorded"


def achievements(report: Report) -> Iterator[tuple[str, str]]:
    """Labels and texts."""
    if done := report.achieved:
        yield "Work", f"{counted(done.tasks, 'task')}, {counted(done.edits, 'edit')}, {counted(done.commits, 'commit')}"
        checks = [
            f"{check.kind} {_RESULTS[check.passed]}"
            + f" ({counted(check.edits_since, 'edit')} since)" * bool(check.edits_since)
            for check in done.checks
        ]
        if checks or done.edits:
            yield "Checks", "; ".join(checks) or "none ran"
    spent = report.time_spent
    parts = [(getattr(spent, name), words) for name, words in _TIMES.items()] if spent else []
    if times := [f"{_duration(seconds)} {words}" for seconds, words in parts if seconds]:
        yield "Time", ", ".join(times)


def _duration(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}h {minutes:02}m" if hours else span(seconds)


def caveats(report: Report) -> Iterator[str]:
    if report.agent in CAVEATS:
        yield CAVEATS[report.agent]
    if report.usage.source == "estimated":
        yield "Sizes are estimates, as the transcript lacks token figures."
    if report.partial:
        yield "Part of the transcript could not be read, so this report is partial."
    if report.unobservable:
        yield "This transcript holds no tool results, so of the five signs only a clash can be seen."


def parts_at_peak(report: Report) -> list[Slice]:
    parts, total = report.usage.components, report.usage.total_tokens
    named = (
        ("System prompt and tools" if parts.tool_definitions is None else "System prompt", parts.system_prompt),
        ("Tool definitions", parts.tool_definitions),
        ("Messages and calls", parts.message_history),
        ("Files and pages read", parts.retrieved_docs),
        ("Other tool output", parts.tool_outputs),
    )
    return [Slice(name, tokens, 100 * tokens / total) for name, tokens in named if tokens is not None and total]


def measures(report: Report) -> list[Row]:
    """Each row that the score judges carries the points that it cost."""
    costs = {penalty.cause: penalty.points for penalty in report.penalties}
    rows = [*_usage(report), *_optimizations(report), *(_sign(pattern) for pattern in report.degradation_patterns)]
    return [row._replace(points=costs.get(cause, 0)) for cause, row in rows]


def _usage(report: Report) -> Iterator[tuple[str, Row]]:
    usage = report.usage
    detail = f"{usage.total_tokens:,} of {usage.limit:,} tokens"
    if usage.average_utilization is not None:
        detail += f"; average {percent(usage.average_utilization)}"
    yield "utilization", Row("Peak", percent(usage.peak_utilization), detail)
    if overflows := report.overflows or int(report.overflowed):
        yield "overflow", Row("Overflows", str(overflows), "a request was refused as too long")


def _optimizations(report: Report) -> Iterator[tuple[str, Row]]:
    compaction, masking, cache = (
        report.optimizations.compaction,
        report.optimizations.masking,
        report.optimizations.cache,
    )
    if cache.hit_rate is None:
        yield "cache", Row("Cache hits", UNKNOWN, "not in this transcript")
    else:
        kept = "" if cache.stability_score is None else f"{percent(cache.stability_score)} of requests kept the prefix"
        yield "cache", Row("Cache hits", percent(cache.hit_rate), kept)
    if compaction.count:
        yield "compactions", Row("Compactions", str(compaction.count), "")
        yield "compaction_savings", Row("Compaction savings", percent(compaction.savings), "")
        facts = sum(event.facts or 0 for event in compaction.events)
        mentioned = sum(event.facts_kept or 0 for event in compaction.events)
        detail = (
            f"{mentioned} of {counted(facts, 'open fact')} kept" if facts else "no summary or open facts to compare"
        )
        yield "compaction_quality", Row("Compaction quality", percent(compaction.quality), detail)
    if report.rules_lost:
        yield "rules_lost", Row("Instructions lost", str(report.rules_lost), "by a compaction's summary")
    if masking.cleared_tokens:
        again = "" if masking.fetched_again is None else f"; {masking.fetched_again} fetched again"
        yield (
            "masking",
            Row("Output cleared", percent(masking.savings), f"{short_tokens(masking.cleared_tokens)} tokens{again}"),
        )
    if masking.stale_tokens:
        detail = f"clearing it would save {short_tokens(masking.stale_tokens)} tokens"
        yield "", Row("Stale tool output", percent(masking.potential_savings), detail)
    if episodes := report.stuck_episodes:
        unsolved = sum(episode.unsolved for episode in episodes)
        where = _lines(tuple(episode.line for episode in episodes[-5:]))
        yield "stuck", Row("Stuck episodes", str(len(episodes)), f"{unsolved or 'none'} unsolved; {where}")


def _sign(pattern: Pattern) -> tuple[str, Row]:
    figure = _FIGURES[pattern.type]
    if pattern.unit == "percent":
        value = percent(pattern.value)
    else:
        value, _, noun = counted(int(pattern.value), _NOUNS[pattern.type]).partition(" ")
        figure = f"{noun} {figure}"
    evidence = f"; {_lines(pattern.lines)}" if pattern.lines else ""
    return pattern.type, Row(SIGNS[pattern.type], value, f"{figure} ({pattern.severity}){evidence}")


def _lines(lines: tuple[int, ...]) -> str:
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"


def cells(group: Group) -> tuple[str, ...]:
    return (
        f"{group.sessions:,}",
        UNKNOWN if group.score is None else f"{group.score:.0f}",
        percent(group.peak),
        f"{group.compactions:,}",
        percent(group.cache_hit_rate),
        f"{group.stuck_episodes:,}",
    )


def active_weeks(trends: Trends) -> list[Group]:
    return [week for week in trends.weeks if week.sessions]


def project_labels(projects: Sequence[Group]) -> list[str]:
    """A project's name, with as many folders above it as tell it from the others."""
    paths = [project.name.split("/") for project in projects]
    uses = Counter(tuple(path[-depth:]) for path in paths for depth in range(1, len(path) + 1))

    def label(path: list[str]) -> str:
        ends = (path[-depth:] for depth in range(1, len(path)))
        return "/".join(next((end for end in ends if uses[tuple(end)] == 1 and end[-1]), path))

    return [label(path) or project_name(None) for path in paths]


def verdict(trends: Trends) -> str:
    span = f"the last {trends.recent_days} days"
    if trends.worsening:
        return f"Worse in {span} than before:"
    if trends.compared:
        return f"Nothing is clearly worse in {span} than before."
    return f"Too few sessions to compare {span} with the time before."
