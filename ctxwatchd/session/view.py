"""A session at a glance. These fields are the public JSON of `status.json` and `check --json`."""

from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from ctxwatchd.session.activity import Phase, State
from ctxwatchd.session.capacity import Capacity, LimitSource
from ctxwatchd.session.gauge import STALE_AFTER_REQUESTS
from ctxwatchd.session.needs import NO_NEEDS, Need, Needs
from ctxwatchd.session.state import Session
from ctxwatchd.session.turn import turn_of
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Thresholds
from ctxwatchd.text.times import iso_time

Level: TypeAlias = Literal["healthy", "caution", "danger"]


class Alert(Struct, frozen=True):
    kind: str
    line: int
    signature: str
    summary: str


class View(Struct, frozen=True, kw_only=True):
    id: str
    agent: str
    model: str | None
    project: str | None
    branch: str | None
    transcript: str
    state: State
    turns: int
    tool_calls: int
    compactions: int
    tokens: int
    tokens_source: Literal["reported", "estimated"]
    pending_tokens: int
    window: int
    limit: int
    limit_source: LimitSource
    percent: float
    level: Level
    turns_left: int | None
    updated: str

    started: str
    task: str
    open_tasks: int
    finished_tasks: int
    unfinished: bool  # a turn is open or was cut short, or tasks are open
    cut_short: bool
    has_edited: bool
    phase: Phase
    headless: bool
    just_compacted: bool
    estimated_from: Literal["length", "tiktoken"] | None  # how an estimated `tokens` was counted
    usage_missing: bool  # replies carry no figure, although this agent's should
    partial: bool  # some of the transcript could not be read
    skipped: dict[str, int]
    alerts: tuple[Alert, ...]
    needs: Need | None = None
    needs_since: str | None = None
    needs_detail: str = ""
    needs_inferred: bool = False
    resets_at: str | None = None
    dismissed: bool = False
    turn_open: bool = False  # and neither the user nor an error has stopped it
    goes_on: bool = False  # although it has replied: it waits for a job, or has announced a call
    limit_assumed: bool = False  # there is no evidence for the window that the limit rests on
    helper: bool = False  # a program's errand, of which the user is not told
    continues: str | None = None  # sessions' ids
    continued_by: str | None = None
    pid: int | None = None  # of the agent, while it is known to run
    note: str | None = None  # the path of the newest note
    note_saved: str | None = None

    @property
    def fill(self) -> str:
        """The percentage, for a sentence."""
        return f"{round(self.percent)}%{' of an assumed window' * self.limit_assumed}"

    @property
    def total(self) -> int:
        return self.tokens + self.pending_tokens


class Circumstances(Struct, frozen=True, kw_only=True):
    """What the view needs and the transcript's lines cannot tell."""

    transcript: str
    project: str | None
    capacity: Capacity
    state: State
    modified: str  # ISO 8601
    partial: bool = False
    reports_usage: bool = True
    pid: int | None = None
    needs: Needs = NO_NEEDS


def with_needs(view: View, needs: Needs) -> View:
    """A session that another carries on needs nothing."""
    needs = NO_NEEDS if view.continued_by else needs
    return replace(
        view,
        needs=needs.what,
        needs_since=iso_time(needs.since) if needs.since else None,
        needs_detail=needs.detail,
        needs_inferred=needs.inferred,
        goes_on=needs.goes_on,
        resets_at=iso_time(needs.resets_at) if needs.resets_at else None,
    )


def level_of(percent: float, thresholds: Thresholds) -> Level:
    return "danger" if percent >= thresholds.danger else "caution" if percent >= thresholds.caution else "healthy"


def basis_of(sizes: Capacity | View, settings: Settings) -> int:
    """The tokens that are 100%."""
    return sizes.window if settings.gauge.basis == "window" else sizes.limit


def view_of(session: Session, around: Circumstances, settings: Settings) -> View:
    gauge, capacity, skipped = session.gauge, around.capacity, session.skipped
    basis = basis_of(capacity, settings)
    total = gauge.total
    percent = 100.0 if gauge.overflowed else round(100 * total / basis, 1)
    open_tasks, turn_open = len(session.ledger.open_tasks()), turn_of(session) == "open"
    view = View(
        id=session.id,
        agent=session.agent,
        model=session.model or None,
        project=around.project,
        branch=session.branch or None,
        transcript=around.transcript,
        state=around.state,
        turns=session.turns,
        tool_calls=session.tool_calls,
        compactions=gauge.compactions,
        tokens=gauge.tokens,
        tokens_source="reported" if gauge.is_reported else "estimated",
        pending_tokens=total - gauge.tokens,
        window=capacity.window,
        limit=capacity.limit,
        limit_source=capacity.source,
        percent=percent,
        level=level_of(percent, settings.thresholds),
        turns_left=0 if percent >= 100 else gauge.turns_in(basis - total),
        updated=session.updated or around.modified,
        started=session.started,
        task=session.ledger.headline(),
        open_tasks=open_tasks,
        finished_tasks=len(session.ledger.finished_tasks()),
        unfinished=turn_open or session.cut_short or open_tasks > 0 or session.ledger.notes.is_untouched,
        cut_short=session.cut_short,
        has_edited=session.has_edited,
        phase=session.phase,
        pid=around.pid,
        continues=session.thread.continues or None,
        continued_by=session.thread.continued_in or None,
        limit_assumed=capacity.assumed,
        helper=session.is_helper,
        turn_open=turn_open and not (session.interrupted or session.cut_short),
        headless=session.headless,
        just_compacted=gauge.just_compacted and not gauge.is_reported,
        estimated_from=None if gauge.is_reported else gauge.method,
        usage_missing=gauge.blind_requests >= STALE_AFTER_REQUESTS and (around.reports_usage or bool(gauge.first)),
        partial=around.partial or bool(skipped.faulty or skipped.oversized),
        skipped={name: getattr(skipped, name) for name in skipped.__struct_fields__},
        alerts=tuple(Alert(e.kind, e.line, e.signature, e.summary) for e in session.detectors.open_alerts()),
    )
    return with_needs(view, around.needs) if around.needs != NO_NEEDS else view
