"""Builds a session's report. It holds figures, names of models and folders, and no transcript text."""

import math
from bisect import bisect_left
from datetime import datetime

from msgspec.structs import replace

from ctxwatchd.health.breakdown import break_down
from ctxwatchd.health.model import (
    Achieved,
    Cache,
    CompactionEvent,
    Compactions,
    Components,
    ContextUsage,
    LastCheck,
    Masking,
    Optimizations,
    Report,
    Stuck,
    TimeSpent,
)
from ctxwatchd.health.score import deductions_of, penalties_of, status_of
from ctxwatchd.session.ledger.audit import Audit
from ctxwatchd.session.metrics.requests import Compacted
from ctxwatchd.session.metrics.signs import patterns_of, share, stalest, unobservable
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View, basis_of
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Health
from ctxwatchd.text.clean import one_line, printable
from ctxwatchd.text.times import iso_time

_FEWEST_FACTS = 3  # a share of fewer says nothing


def build_report(session: Session, view: View, settings: Settings, *, now: datetime) -> Report:
    rules, curve = settings.health, session.metrics.requests.curve
    measured = Report(
        version=1,
        session_id=view.id,
        timestamp=iso_time(now.timestamp()),
        health_score=100,
        status="healthy",
        agent=view.agent,
        model=view.model,
        project=view.project and one_line(printable(view.project)),
        transcript=one_line(printable(view.transcript)),
        started=view.started or None,
        updated=view.updated,
        turns=view.turns,
        requests=session.gauge.requests,
        tool_calls=view.tool_calls,
        partial=view.partial or view.usage_missing,
        overflowed=session.gauge.overflowed,
        usage=_usage(session, view, basis_of(view, settings)),
        degradation_patterns=patterns_of(session, rules),
        unobservable=unobservable(session),
        optimizations=Optimizations(_compactions(session), _masking(session, rules), _cache(session)),
        stuck_episodes=_stuck(session),
        penalties=(),
        recommendations=(),
        curve=tuple((point.step, point.tokens) for point in curve.points),
        achieved=_achieved(session),
        time_spent=_time_spent(session),
        overflows=max(session.metrics.overflows, int(session.gauge.overflowed)),
        rules_lost=sum(audit.rules_lost for audit in session.ledger.audits),
    )
    deductions = deductions_of(measured, settings)
    score = max(0, 100 - sum(deduction.points for deduction in deductions))
    return replace(
        measured,
        health_score=score,
        status=status_of(score, rules),
        penalties=penalties_of(deductions),
        recommendations=tuple(deduction.advice for deduction in deductions),
    )


def _achieved(session: Session) -> Achieved | None:
    ledger = session.ledger
    if ledger.is_blank():
        return None
    return Achieved(
        tasks=len(ledger.earlier.kept) + ledger.earlier.omitted + 1,
        commits=ledger.work.commit_count,
        edits=session.edits,
        checks=tuple(
            LastCheck(kind, run.passed, session.edits - run.edits) for kind, run in ledger.checks.last.items()
        ),
    )


def _time_spent(session: Session) -> TimeSpent | None:
    clock = session.metrics.clock
    seconds = {name: round(getattr(clock, name)) for name in TimeSpent.__struct_fields__}
    return TimeSpent(**seconds) if clock.last else None


def _kept(kept: int, facts: int) -> float | None:
    return share(kept, facts) if facts >= _FEWEST_FACTS else None


def _usage(session: Session, view: View, basis: int) -> ContextUsage:
    metrics = session.metrics
    requests, curve, spend = metrics.requests, metrics.requests.curve, metrics.requests.spend
    peak, sizes, reported = max(curve.peak, metrics.compacted_from), metrics.at_peak, requests.reported
    if (not reported or view.usage_missing) and view.total > peak:
        peak, sizes, reported = view.total, metrics.contents.sizes, False
    parts = break_down(session, sizes, peak)
    prompt, tools = session.system_prompt_bytes, session.tool_definition_bytes
    definitions = parts.overhead * tools // (prompt + tools) if prompt and tools else None
    blind = bool(unobservable(session))
    return ContextUsage(
        peak_utilization=100.0 if session.gauge.overflowed else share(peak, basis) or 0.0,
        average_utilization=share(curve.sum, curve.steps * basis),
        total_tokens=peak,
        components=Components(
            system_prompt=parts.overhead - (definitions or 0),
            tool_definitions=definitions,
            tool_outputs=None if blind else parts.outputs,
            message_history=parts.messages + parts.calls + (parts.outputs + parts.documents if blind else 0),
            retrieved_docs=None if blind else parts.documents,
        ),
        source="reported" if reported else "estimated",
        window=view.window,
        limit=basis,
        input_tokens=spend.input or None,
        output_tokens=spend.output or None,
    )


def _compactions(session: Session) -> Compactions:
    done, audits = session.metrics.requests.compactions, session.ledger.audits
    ends = [*(later.line for later in done[1:]), math.inf]
    events = [
        # The summary comes on the compaction's line or after it.
        _compaction(one, next((audit for audit in audits if one.line <= audit.line < end), None))
        for one, end in zip(done, ends, strict=False)
    ]
    sized = [(event.before, event.after) for event in events if event.before and event.after]
    return Compactions(
        count=session.gauge.compactions,
        savings=share(sum(before - after for before, after in sized), sum(before for before, _ in sized)),
        quality=_kept(sum(event.facts_kept or 0 for event in events), sum(event.facts or 0 for event in events)),
        events=tuple(events),
    )


def _compaction(done: Compacted, audit: Audit | None) -> CompactionEvent:
    return CompactionEvent(
        line=done.line,
        step=done.step,
        automatic=done.automatic,
        before=done.before,
        after=done.after,
        savings=share(done.before - done.after, done.before) if done.before and done.after else None,
        quality=_kept(audit.kept, audit.total) if audit else None,
        facts=audit.total if audit else None,
        facts_kept=audit.kept if audit else None,
    )


def _masking(session: Session, rules: Health) -> Masking:
    contents, stale = session.metrics.contents, stalest(session, rules)
    cleared = contents.masking
    return Masking(
        # Most agents do not write down what they clear, so no record does not mean none.
        cleared_results=cleared.results or None,
        cleared_tokens=cleared.tokens or None,
        savings=share(cleared.tokens, contents.all_output) if cleared.tokens else None,
        fetched_again=cleared.fetched_again if cleared.followed else None,
        retrieval_success=share(cleared.followed - cleared.fetched_again, cleared.followed),
        stale_tokens=stale.tokens if session.metrics.has_results else None,
        potential_savings=share(stale.tokens, stale.of_output) if session.metrics.has_results else None,
    )


def _cache(session: Session) -> Cache:
    spend = session.metrics.requests.spend
    if not spend.cache_known:
        return Cache(hit_rate=None, stability_score=None)
    return Cache(hit_rate=share(spend.cached, spend.input), stability_score=share(spend.kept_prefix, spend.follow_ups))


def _stuck(session: Session) -> tuple[Stuck, ...]:
    points = session.metrics.requests.curve.points
    lines = [point.line for point in points]

    def step_at(line: int) -> int:
        return points[min(bisect_left(lines, line), len(points) - 1)].step if points else 0

    episodes = (episode for episode in session.detectors.episodes if episode.kind != "uncertainty")
    return tuple(
        Stuck(episode.kind, episode.line, step_at(episode.line), episode.open, episode.ending or None)
        for episode in episodes
    )
