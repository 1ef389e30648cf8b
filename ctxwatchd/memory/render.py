"""The project memory as text: the `events`, `decisions` and `patterns` documents. No I/O."""

from ctxwatchd.memory.incidents import recurrence_in
from ctxwatchd.memory.records import CATEGORIES, Choice, Incident, Lesson
from ctxwatchd.session.stuck.episodes import ENDINGS
from ctxwatchd.text.figures import short_id
from ctxwatchd.text.markdown import code, inline

_KINDS = {
    "three-strikes": "Strikes",
    "loop": "Loop",
    "repeat": "Came round again (no alert)",
    "fix": "Repeated failure (no alert)",
    "handoff": "Handoff",
}
_UNAPPROVED = "Lessons marked unapproved were inferred from a session; `ctxwatchd remember --approve ID` confirms one."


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
        lines += _incident_lines(incident, incidents[:position])
    return "\n".join(lines) + "\n"


def _incident_lines(incident: Incident, earlier: list[Incident]) -> list[str]:
    line = f", line {incident.line}" if incident.line else ""
    lines = [
        f"- {incident.time[11:16]} **{_KINDS[incident.kind]}**: {inline(incident.summary)}",
        f"  - {incident.agent} session {inline(short_id(incident.session))}{line}; signature {incident.signature[:8]}",
    ]
    if incident.fix:
        lines.append(f"  - Solved after {inline(incident.fix)}.")
    elif incident.is_alert:
        lines.append(f"  - {ENDINGS.get(incident.ending, ENDINGS[''])}")
    if incident.kind != "handoff" and (seen := recurrence_in(earlier, incident.session, incident.signature)):
        lines.append(f"  - **Recurring.** {inline(seen)}")
    return lines


def render_decisions(choices: list[Choice]) -> str:
    if not choices:
        return "# Decisions\n\nNothing decided or left uncertain yet.\n"
    lines = ["# Decisions", "", "Quoted from the transcripts, newest first. Later work may have overtaken an entry."]
    for heading, uncertain in (("Decided", False), ("Left Uncertain", True)):
        if entries := [choice for choice in reversed(choices) if choice.uncertain == uncertain]:
            lines += ["", f"## {heading}", "", *(line for choice in entries for line in _choice_lines(choice))]
    return "\n".join(lines) + "\n"


def _choice_lines(choice: Choice) -> list[str]:
    where = f"{choice.time[:10]}, session {inline(short_id(choice.session))}, line {choice.line}"
    lines = [f"- {choice.by.capitalize()}: “{inline(choice.text)}” ({where})"]
    if choice.why:
        lines.append(f"  - Why: “{inline(choice.why)}”")
    lines += [
        f"  - {'Alternative' if choice.uncertain else 'Instead of'}: “{inline(alternative)}”"
        for alternative in choice.alternatives
    ]
    return lines


def render_patterns(lessons: list[Lesson]) -> str:
    parts = ["# Patterns"]
    if not lessons:
        parts.append("No lessons yet. `ctxwatchd remember TEXT` adds one.")
    elif not all(lesson.approved for lesson in lessons):
        parts.append(_UNAPPROVED)
    for category in CATEGORIES:
        lines = [_line(lesson) for lesson in lessons if lesson.category == category]
        parts.append("\n".join([f"## {category.capitalize()}", *lines]))
    return "\n\n".join(parts) + "\n"


def lesson_text(lesson: Lesson) -> str:
    return inline(lesson.text) + (f" ({code(lesson.place)})" if lesson.place else "")


def archive_line(lesson: Lesson) -> str:
    return f"{_line(lesson)} — {lesson.category}"


def _line(lesson: Lesson) -> str:
    return f"- [{lesson.id}{'' if lesson.approved else ', unapproved'}] {lesson_text(lesson)}"
