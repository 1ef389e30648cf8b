"""Merges a session's episodes and decisions into the memory, and reads recurrences from it."""

import re
from datetime import UTC, datetime, timedelta

from ctxwatchd.memory.records import Choice, Incident, IncidentKind, Memory
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.clean import clip, digest, one_line

RECENT = timedelta(days=7)
_MAX_INCIDENTS = 200  # months of work, and still quick to rewrite
_MAX_CHOICES = 150
_CHOICE_CHARS = 400
_REASON = re.compile(r"[,;]? (?:because|since|so that) ")
_REJECTED = re.compile(r"\b(?:instead of|rather than) ([^,;]{2,100}?)(?=[,;]|\.?$|\. )")


def stamp(time: str, now: datetime) -> str:
    """A transcript's time in one form that sorts; `now` where it has none, or lies ahead."""
    try:
        moment = datetime.fromisoformat(time)
        moment = min(now, moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        moment = now.astimezone(UTC)
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def key_of(session: str, kind: str, signature: str, line: int, time: str) -> str:
    # A forked session repeats its parent's past under another id, but with the same times.
    return digest(f"{kind} {signature} {time or f'{session} {line}'}")


def merge_incidents(memory: Memory, session: Session, view: View, now: datetime, handoff: str) -> None:
    known = {incident.key: incident for incident in memory.incidents}

    def entry(kind: IncidentKind, signature: str, summary: str, line: int, time: str) -> Incident:
        key = key_of(view.id, kind, signature, line, time)
        new = Incident(key, stamp(time, now), view.id, view.agent, kind, signature, summary, line)
        incident = known.setdefault(key, new)
        incident.summary = summary
        return incident

    detectors = session.detectors
    for episode in detectors.alerts():
        kind: IncidentKind = "loop" if episode.kind == "loop" else "three-strikes"
        incident = entry(kind, episode.signature, episode.summary, episode.line, episode.time)
        incident.action, incident.ending, incident.fix = episode.action, episode.ending, episode.fix
    for repeat in detectors.repeats:
        entry("repeat", repeat.signature, repeat.summary, repeat.line, repeat.time)
    for fix in detectors.fixes:
        if not fix.alerted:
            summary = f"`{fix.call}` failed {fix.count} times: {fix.error}"
            entry("fix", fix.signature, summary, fix.line, fix.time).fix = fix.remedy
    if handoff:
        # Once for each reason and each stretch between compactions, however often it is reported.
        key = digest(f"{view.id} {view.compactions} {handoff}")
        time, reason = stamp("", now), one_line(handoff)
        known.setdefault(key, Incident(key, time, view.id, view.agent, "handoff", digest(reason), reason))
    memory.incidents = sorted(known.values(), key=lambda incident: incident.time)[-_MAX_INCIDENTS:]


def merge_choices(memory: Memory, session: Session, view: View, now: datetime) -> None:
    known = {choice.key: choice for choice in memory.choices}
    for decision in sorted(session.ledger.decisions(), key=lambda decision: decision.line):
        text = clip(one_line(decision.text), _CHOICE_CHARS)
        reason, key = _REASON.search(text), digest(text)
        what, why = (text[: reason.start()], text[reason.start() :].lstrip(",; ")) if reason else (text, "")
        rejected = tuple(_REJECTED.findall(what))
        choice = Choice(key, stamp(view.updated, now), view.id, decision.line, decision.by, what, False, why, rejected)
        known.setdefault(key, choice)
    for doubt in session.detectors.episodes:
        if doubt.kind == "uncertainty":
            key, time = key_of(view.id, doubt.kind, doubt.signature, doubt.line, doubt.time), stamp(doubt.time, now)
            choice = Choice(key, time, view.id, doubt.line, "agent", doubt.summary, True, "", doubt.alternatives)
            known.setdefault(key, choice)
    memory.choices = sorted(known.values(), key=lambda choice: choice.time)[-_MAX_CHOICES:]


def recurrence_in(incidents: list[Incident], session: str, signature: str) -> str:
    """One line on the other sessions that met this failure, or nothing."""
    earlier = [
        incident
        for incident in incidents
        if incident.signature == signature
        and incident.session != session
        and incident.kind not in ("handoff", "repeat")
    ]
    if not earlier:
        return ""
    sessions = len({incident.session for incident in earlier})
    where = "an earlier session" if sessions == 1 else f"{sessions} earlier sessions, last"
    fix = next((incident.fix for incident in reversed(earlier) if incident.fix), "")
    return f"Seen in {where} on {earlier[-1].time[:10]}" + (f"; it went away then after {fix}." if fix else ".")


def warning_in(memory: Memory, now: datetime) -> tuple[str, datetime]:
    """The warning about similar recent alerts, and when it lapses.

    It reaches a new agent's context unapproved, so it quotes nothing from a transcript.
    """
    oldest = stamp("", now - RECENT)
    groups: dict[tuple[bool, str], list[Incident]] = {}
    for incident in memory.incidents:
        if incident.is_alert and incident.time > oldest and incident.ending != "rewound":
            groups.setdefault((True, incident.signature), []).append(incident)
            if incident.action:
                groups.setdefault((False, incident.action), []).append(incident)
    repeated = [(same, group) for (same, _), group in groups.items() if len(group) > 1]
    if not repeated:
        return "", now
    same, group = max(repeated, key=lambda found: (found[0], found[1][-1].time))
    last = group[-1]
    text = (
        f"Agents got stuck on the same {'problem' if same else 'command'} {len(group)} times in this project in the "
        f"last {RECENT.days} days, last on {last.time[:10]} (signature {last.signature[:8]}). `ctxwatchd show events` "
        f"has the details{' and what fixed it' if any(incident.fix for incident in group) else ''}."
    )
    return text, datetime.fromisoformat(group[-2].time) + RECENT
