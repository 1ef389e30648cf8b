"""Judges the five signs of degradation against their thresholds."""

from collections.abc import Iterator
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from ctxwatchd.session.corrections import repeated_corrections
from ctxwatchd.session.metrics.contents import MAX_LINES, Stale
from ctxwatchd.session.state import Session
from ctxwatchd.settings.sections import Health

Whole: TypeAlias = Annotated[int, Meta(ge=0)]
Severity: TypeAlias = Literal["low", "medium", "high"]
Sign: TypeAlias = Literal["lost_in_middle", "distraction", "poisoning", "confusion", "clash"]

_ADVICE: dict[Sign, str] = {
    "lost_in_middle": "The agent fetched content that it still had. Compact sooner, or restate what matters.",
    "distraction": "Stale tool output crowds the context. Ask for narrower reads, and leave exploring to a subagent.",
    "poisoning": "The agent kept using something that does not exist. Name the right one in its instructions.",
    "confusion": "Edits failed on an outdated copy of a file. Have the agent read a file again after it has changed.",
    "clash": "Work was undone, or a correction repeated. Settle the approach in the agent's instructions.",
}
_FORGETTING: dict[Sign, str] = {
    "lost_in_middle": "it keeps reading what it already has",
    "poisoning": "it keeps using something that does not exist",
    "confusion": "it keeps editing from outdated copies",
}
# The multiples of its threshold from which a sign is of medium and of high severity.
_SHARE_STEPS = (1.5, 2.5)
_COUNT_STEPS = (3, 6)
_MANY_REREADS = 2  # times `lost_in_middle_min_reads`


class Pattern(Struct, frozen=True, kw_only=True):
    """A sign of degradation. Its figure, value, is a share or a count. lines are 1-based transcript lines."""

    type: Sign
    severity: Severity
    value: Annotated[float, Meta(ge=0)]
    unit: Literal["percent", "count"]
    lines: tuple[Whole, ...]
    recommendation: str


def share(part: float, whole: float) -> float | None:
    """As a percentage from 0 to 100; None if `whole` is not above 0."""
    return round(min(100.0, max(0.0, 100 * part / whole)), 1) if whole > 0 else None


def stalest(session: Session, rules: Health) -> Stale:
    now = session.metrics.contents.stale(session.gauge.requests, session.gauge.total, rules.unused_after_requests)
    return max(now, session.metrics.stalest, key=lambda stale: stale.tokens)


def unobservable(session: Session) -> tuple[Sign, ...]:
    """Without the results of calls, only a clash can be seen."""
    blind = session.tool_calls > len(session.open_calls) and not session.metrics.has_results
    return ("lost_in_middle", "distraction", "poisoning", "confusion") if blind else ()


def patterns_of(session: Session, rules: Health) -> tuple[Pattern, ...]:
    return (*_shares(session, rules), *_counts(session, rules))


def _shares(session: Session, rules: Health) -> Iterator[Pattern]:
    contents, stale = session.metrics.contents, stalest(session, rules)
    found: list[tuple[Sign, float | None, float, tuple[int, ...]]] = []
    if contents.reread >= rules.lost_in_middle_min_reads:
        lines = tuple(contents.reread_lines)
        found.append(("lost_in_middle", share(contents.reread, contents.reads), rules.lost_in_middle_warn, lines))
    if stale.tokens >= rules.distraction_min_tokens:
        found.append(("distraction", share(stale.tokens, stale.of_context), rules.distraction_warn, stale.lines))
    for sign, value, threshold, lines in found:
        if value is not None and value > threshold:
            severity = _severity(value, threshold, _SHARE_STEPS)
            yield Pattern(
                type=sign,
                severity=severity,
                value=value,
                unit="percent",
                lines=_shown(lines),
                recommendation=_ADVICE[sign],
            )


def _counts(session: Session, rules: Health) -> Iterator[Pattern]:
    seen, corrections = session.metrics.missteps, list(repeated_corrections(session))
    clashes = seen.clash.count + sum(len(correction.lines) - 1 for correction in corrections)
    clash_lines = [*seen.clash.lines, *(line for correction in corrections for line in correction.lines)]
    found: tuple[tuple[Sign, int, int, list[int]], ...] = (
        ("poisoning", seen.poisoning.count, rules.poisoning_warn, seen.poisoning.lines),
        ("confusion", seen.confusion.count, rules.confusion_warn, seen.confusion.lines),
        ("clash", clashes, rules.clash_warn, clash_lines),
    )
    for sign, count, threshold, lines in found:
        if count >= threshold:
            severity = _severity(count, threshold, _COUNT_STEPS)
            yield Pattern(
                type=sign,
                severity=severity,
                value=count,
                unit="count",
                lines=_shown(tuple(lines)),
                recommendation=_ADVICE[sign],
            )


def _severity(value: float, threshold: float, steps: tuple[float, float]) -> Severity:
    medium, high = steps
    return "high" if value >= high * threshold else "medium" if value >= medium * threshold else "low"


def _shown(lines: tuple[int, ...]) -> tuple[int, ...]:
    # Line 0 stands for history that a fork inherited from another file.
    return tuple(sorted({line for line in lines if line})[-MAX_LINES:])


def forgetting(session: Session, rules: Health, *, roomy: bool) -> str:
    """A sentence on a clear and recent sign that the agent has lost track of its context; empty if there is none."""
    curve = session.metrics.requests.curve
    since = max((point.line for point in curve.points if point.step <= curve.steps - rules.recent_requests), default=0)
    if any(correction.insisted and correction.lines[-1] > since for correction in repeated_corrections(session)):
        return "The agent is forgetting: a correction had to be repeated."
    # What a compaction has since removed can mislead no more.
    since = max([since, *(done.line for done in session.metrics.requests.compactions[-1:])])
    for pattern in patterns_of(session, rules):
        clear = pattern.severity != "low"
        if pattern.type == "lost_in_middle":
            # A few files read again are a habit. With room to spare, they are no reason to give up a session.
            many = session.metrics.contents.reread >= _MANY_REREADS * rules.lost_in_middle_min_reads
            clear = many or (clear and not roomy)
        if clear and pattern.type in _FORGETTING and pattern.lines and pattern.lines[-1] > since:
            return f"The agent is forgetting: {_FORGETTING[pattern.type]}."
    return ""
