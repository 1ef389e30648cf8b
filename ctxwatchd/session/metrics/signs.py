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
    "clash": "A correction had to be repeated. Put it in the agent's instructions.",
}
# The multiples of its threshold from which a sign is of medium and of high severity.
_SHARE_STEPS = (1.5, 2.5)
_COUNT_STEPS = (3, 6)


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
    if len(contents.reread) >= rules.lost_in_middle_min_reads:
        lines = tuple(line for line, _ in contents.reread)
        found.append(("lost_in_middle", share(len(lines), contents.reads), rules.lost_in_middle_warn, lines))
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
    clashes = sum(len(correction.lines) - 1 for correction in corrections)
    clash_lines = [line for correction in corrections for line in correction.lines]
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


def has_repeated_a_correction(session: Session, rules: Health) -> bool:
    """Whether the user has lately had to insist."""
    curve = session.metrics.requests.curve
    since = max((point.line for point in curve.points if point.step <= curve.steps - rules.recent_requests), default=0)
    return any(correction.insisted and correction.lines[-1] > since for correction in repeated_corrections(session))
