"""The `events` document: where agents got stuck in a project, and where work was handed off."""

from ctxwatchd.documents.state_dump import ENDINGS
from ctxwatchd.memory.history import recurrence_in
from ctxwatchd.memory.records import Incident
from ctxwatchd.text.markdown import inline

_KINDS = {
    "three-strikes": "Strikes",
    "loop": "Loop",
    "repeat": "Came round again (no alert)",
    "fix": "Repeated failure (no alert)",
    "handoff": "Handoff",
}


def render_events(incidents: list[Incident]) -> str:
    lines = ["# Events", "", "Newest first; times are UTC. Commands and errors are quoted from the transcripts."]
    if not incidents:
        lines[-1] = "No strikes, loops or handoffs yet."
    day = ""
    for position in reversed(range(len(incidents))):
        incident = incidents[position]
        if incident.time[:10] != day:
            day = incident.time[:10]
            lines += ["", f"## {day}", ""]
        lines += _entry(incident, incidents[:position])
    return "\n".join(lines) + "\n"


def _entry(incident: Incident, earlier: list[Incident]) -> list[str]:
    line = f", line {incident.line}" if incident.line else ""
    lines = [
        f"- {incident.time[11:16]} **{_KINDS[incident.kind]}**: {inline(incident.summary)}",
        f"  - {incident.agent} session {inline(incident.session[:8])}{line}; signature {incident.signature[:8]}",
    ]
    if incident.fix:
        lines.append(f"  - Solved after {inline(incident.fix)}.")
    elif incident.is_alert:
        lines.append(f"  - {ENDINGS.get(incident.ending, ENDINGS[''])}")
    if incident.kind != "handoff" and (seen := recurrence_in(earlier, incident.session, incident.signature)):
        lines.append(f"  - **Recurring.** {inline(seen)}")
    return lines
