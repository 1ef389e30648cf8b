"""Decides what is due: (situation, what was already delivered) -> actions. No I/O, and no clock.

Files and notifications have a record each, because they fail in opposite ways. `Written` is committed after the
files are written, so a crash repeats a write. `Told` is committed before sending, so a crash never repeats an alarm.
"""

from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from ctxwatchd.session.activity import LIVE_STATES
from ctxwatchd.session.needs import HANDOFFS, NO_NEEDS, Need, Needs
from ctxwatchd.session.view import Alert, View
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Notifications, Thresholds

Rung: TypeAlias = Literal["caution", "advise", "checkpoint", "full_save", "danger", "last_call"]
Write: TypeAlias = Literal[
    "note",
    "unlisted note",
    "checkpoint",
    "journal",
    "export",
    "dump",
    "solved",
    "memory",
    "standing",
    "report",
    "reminder",
]
Topic: TypeAlias = Literal["advise", "danger", "last_call", "stuck", "crash", "score", "clear"]
Call: TypeAlias = Need | Literal["reset", "met"]  # "met" takes the last one back

_RUNGS: tuple[Rung, ...] = ("caution", "advise", "checkpoint", "full_save", "danger", "last_call")
_REARMING = ("checkpoint", "full_save", "danger", "last_call")
_NOTIFYING: tuple[Literal["last_call", "danger", "advise"], ...] = ("last_call", "danger", "advise")
_STOPPED = ("crashed", "ended")
_REMEMBERED_ALERTS = 32
_LOW_QUOTA = 90
_RESET_NEWS_SECONDS = 3600  # a machine that slept through a reset may still tell of it


class Situation(NamedTuple):
    view: View
    steps: int  # grows with work
    revision: int  # grows with what the project memory should record
    silent_seconds: float
    history: bool = False  # these lines were old when they were read
    closing: bool = False  # the daemon is about to exit
    needs: Needs = NO_NEEDS
    quota: float = 0.0  # the percentage used of the account's allowance
    has_declined: bool = False  # a hook brought it a note, and its user asked for something else


class Written(Struct, frozen=True):
    ladder: tuple[Rung, ...] = ()
    has_note: bool = False
    turns: int = 0  # these four: as of the last note
    tool_calls: int = 0
    steps: int = 0
    compactions: int = 0
    standing: str = ""  # the state that the shelf knows of
    alerts: tuple[str, ...] = ()  # the open alerts for which a state dump was written
    crashed: bool = False
    cut_off: bool = False
    quota_low: bool = False
    revision: int = 0
    remembered_steps: int = 0
    reported_steps: int = 0
    project: str = ""  # that has its note


class Told(Struct, frozen=True):
    ladder: tuple[Rung, ...] = ()
    alerts: tuple[str, ...] = ()
    crashed: bool = False
    score: bool = False
    showing: Topic | None = None  # what the session's bubble says
    need: str = ""  # the last that was told, or passed over
    calling: bool = False  # it has not been taken back


class Notice(NamedTuple):
    topic: Topic  # "clear" takes the bubble away
    alert: Alert | None = None
    score: float | None = None


def due_writes(now: Situation, written: Written, settings: Settings) -> tuple[frozenset[Write], Written]:
    view = now.view
    ladder, reached = _climb(view, written.ladder, settings.thresholds)
    alerts, crashed = tuple(map(_name, view.alerts)), view.state == "crashed"
    compacted = view.compactions > written.compactions and view.phase != "overflowed"
    due = _documents_due(now, written, settings, reached, compacted)

    after = replace(
        written, ladder=ladder, alerts=alerts, crashed=crashed, revision=now.revision, compactions=view.compactions
    )
    after = replace(after, cut_off=view.needs in HANDOFFS, quota_low=now.quota >= _LOW_QUOTA)
    if due:
        after = replace(after, turns=view.turns, tool_calls=view.tool_calls, steps=now.steps)
        if not settings.privacy.store_text:
            due &= {"dump", "solved"}
        elif (view.helper or (now.history and view.state == "ended")) and not written.has_note:
            # A session that ended unobserved writes nothing into the project, nor does a program's errand.
            due = {"unlisted note"} if view.unfinished else set()
        after = replace(after, has_note=written.has_note or "note" in due)
    if after.has_note and after.project != (view.project or ""):
        after = replace(after, project=view.project or "")
    # The project memory is updated with each note, except one due only to the count of calls: then it waits until the
    # session rests.
    by_calls = due == {"note"} and not reached and not _passed_a_tenth_turn(view, written, settings)
    catching_up = after.has_note and written.remembered_steps != now.steps and _is_resting(now, settings)
    if now.revision != written.revision or ("note" in due and not by_calls) or catching_up:
        due.add("memory")
        after = replace(after, remembered_steps=now.steps)
    standing = f"{view.state} {view.unfinished}" if view.state in (*_STOPPED, "stalled") else "live"
    standing += " continued" * bool(view.continued_by) + " cut off" * (view.needs in HANDOFFS)
    standing += " declined" * now.has_declined
    if (after.has_note or now.has_declined) and standing != written.standing:
        due.add("standing")
        after = replace(after, standing=standing)
    if compacted and settings.privacy.store_text and not now.history:
        due.add("reminder")
    if compacted or (view.state in _STOPPED and now.steps != written.reported_steps):
        due.add("report")
        after = replace(after, reported_steps=now.steps if view.state in _STOPPED else 0)
    return frozenset(due), after


def _documents_due(
    now: Situation, written: Written, settings: Settings, reached: tuple[Rung, ...], compacted: bool
) -> set[Write]:
    view = now.view
    due: set[Write] = set()
    if reached or _is_time_for_a_note(now, written, settings) or _is_a_handoff(now, written):
        due.add("note")
    if written.project not in ("", view.project or ""):
        due.add("note")  # the session has moved, and its note follows
    if compacted or {"checkpoint", "full_save"} & set(reached):
        due |= {"note", "checkpoint"}
    if "danger" in reached:
        due.add("journal")
    if any(_name(alert) not in written.alerts for alert in view.alerts):
        due |= {"note", "dump"}
    elif written.alerts and not view.alerts:
        due |= {"note", "solved"}
    if view.state == "crashed" and not written.crashed and _has_work_to_lose(view, written.has_note):
        due |= {"note", "checkpoint", "journal", "export"}
    return due


def _is_a_handoff(now: Situation, written: Written) -> bool:
    """Whether work has just been left to another agent, soon may be, or was taken over from one."""
    view = now.view
    if view.needs in HANDOFFS and not written.cut_off:
        return written.has_note or has_work_to_hand_over(view)
    if now.quota >= _LOW_QUOTA and not written.quota_low and view.state in LIVE_STATES:
        return True
    return bool(view.continues) and view.unfinished and not (written.has_note or written.steps)


def _passed_a_tenth_turn(view: View, written: Written, settings: Settings) -> bool:
    # `!=`, because a rewritten transcript can lower the count, and the note then describes lines that are gone.
    return view.turns // settings.notes.every_turns != written.turns // settings.notes.every_turns


def _is_time_for_a_note(now: Situation, written: Written, settings: Settings) -> bool:
    view, rules = now.view, settings.notes
    if _passed_a_tenth_turn(view, written, settings) or view.tool_calls - written.tool_calls >= rules.every_calls:
        return True
    return written.has_note and now.steps != written.steps and _is_resting(now, settings)


def _is_resting(now: Situation, settings: Settings) -> bool:
    return now.silent_seconds >= settings.notes.quiet_seconds or now.view.state in _STOPPED or now.closing


def due_notice(
    now: Situation, told: Told, settings: Settings, *, has_note: bool, score: float | None = None
) -> tuple[Notice | None, Told]:
    """At most one, since a session has one bubble; the next call gives the next. `score` is of a report just made."""
    view = now.view
    if view.helper:
        return None, told
    crashed, live = view.state == "crashed", view.state in LIVE_STATES
    recent = now.silent_seconds < settings.sessions.ended_minutes * 60
    if crashed != told.crashed and (crashed or view.percent < 100):  # retrying an overflow is no new crash
        told = replace(told, crashed=crashed)
        if crashed and recent and not (now.history or view.continued_by) and _has_work_to_lose(view, has_note):
            # After an overflow the rungs are marked as fired, since their notifications would add nothing.
            ladder = _climb(view, told.ladder, settings.thresholds)[0] if view.percent >= 100 else told.ladder
            return Notice("crash"), replace(told, showing="crash", ladder=ladder)

    if new := [alert for alert in view.alerts if _name(alert) not in told.alerts]:
        told = replace(told, alerts=(*told.alerts, *map(_name, new))[-_REMEMBERED_ALERTS:])
        # A user who complains is at the desk.
        if live and not now.history and (unseen := [alert for alert in new if alert.kind != "complaints"]):
            return Notice("stuck", alert=unseen[-1]), replace(told, showing="stuck")

    if live:
        ladder, reached = _climb(view, told.ladder, settings.thresholds)
        if view.limit_assumed:  # a guess is no ground for an urgent notification
            ladder, reached = _without_last_call(ladder), _without_last_call(reached)
        told = replace(told, ladder=ladder)
        if rung := next((rung for rung in _NOTIFYING if rung in reached), None):
            return Notice(rung), replace(told, showing=rung)

    if score is not None and score < settings.health.notify_below_score and not told.score:
        return Notice("score", score=score), replace(told, score=True, showing=told.showing if crashed else "score")
    if _is_outdated(told.showing, view, settings.thresholds):
        return Notice("clear"), replace(told, showing=None)
    return None, told


def due_call(now: Situation, told: Told, rules: Notifications, time: float) -> tuple[Call | None, Told]:
    """Whether to call the user to a session that has stopped. Each need is told once, and only if nobody came."""
    view, needs = now.view, now.needs
    call: Call | None = None if view.dismissed or view.helper else view.needs
    if call == "limit" and 0 < needs.resets_at <= time:
        call = "reset"
    # An agent that jobs keep waking finishes one turn, or runs into one limit, many times.
    occasion = view.tool_calls if view.needs in HANDOFFS else needs.inferred if call == "review" else round(needs.since)
    name = f"{call} {view.turns} {occasion}"
    if told.calling and name != told.need:
        return "met", replace(told, calling=False)
    if call is None or name == told.need:
        return None, told
    if now.history or (call == "reset" and time - needs.resets_at > _RESET_NEWS_SECONDS):
        return None, replace(told, need=name)
    if time - needs.since < rules.needs_after_seconds:
        return None, told
    is_wanted = call in rules.needs and (needs.pressing or call == "reset")
    return call if is_wanted else None, replace(told, need=name, calling=is_wanted)


def told_already(parent: Told, view: View, thresholds: Thresholds) -> Told:
    """For a session that carries on another's context: the fill that it starts with has been told."""
    return Told(ladder=tuple(rung for rung in parent.ladder if view.percent >= getattr(thresholds, rung)))


def _without_last_call(rungs: tuple[Rung, ...]) -> tuple[Rung, ...]:
    return tuple(rung for rung in rungs if rung != "last_call")


def _is_outdated(showing: Topic | None, view: View, thresholds: Thresholds) -> bool:
    if showing and (view.continued_by or view.dismissed):
        return True
    if showing in _NOTIFYING:
        return view.state == "ended" or view.percent <= float(getattr(thresholds, showing)) - thresholds.rearm
    return (showing == "stuck" and not view.alerts) or (
        showing == "crash" and view.state in LIVE_STATES and view.percent < 100
    )


def _climb(view: View, fired: tuple[Rung, ...], thresholds: Thresholds) -> tuple[tuple[Rung, ...], tuple[Rung, ...]]:
    """The rungs that count as fired from now on, and those among them that are new."""
    if view.just_compacted and view.percent >= thresholds.caution:
        return fired, ()  # the size after a compaction is only an estimate, and one this high is probably wrong
    percent = view.percent
    kept = tuple(
        rung
        for rung in fired
        if rung not in _REARMING or percent > getattr(thresholds, rung) - max(thresholds.rearm, 0.1)
    )
    reached = (
        () if view.just_compacted else tuple(s for s in _RUNGS if s not in kept and percent >= getattr(thresholds, s))
    )
    return kept + reached, reached


def has_work_to_hand_over(view: View) -> bool:
    """After an API error. A question that got no answer is quicker asked again."""
    return bool(view.tool_calls or view.open_tasks or view.continues)


def _has_work_to_lose(view: View, has_note: bool) -> bool:
    """Whether a crash matters. Closing the terminal of a short, finished chat loses nothing."""
    return has_note or view.unfinished or view.has_edited


def _name(alert: Alert) -> str:
    return f"{alert.kind} {alert.line} {alert.signature}"
