"""The `decisions` document: what was decided or left uncertain in a project."""

from ctxwatchd.memory.records import Choice
from ctxwatchd.text.markdown import inline


def render_decisions(choices: list[Choice]) -> str:
    if not choices:
        return "# Decisions\n\nNothing decided or left uncertain yet.\n"
    lines = ["# Decisions", "", "Quoted from the transcripts, newest first. Later work may have overtaken an entry."]
    for heading, uncertain in (("Decided", False), ("Left Uncertain", True)):
        if entries := [choice for choice in reversed(choices) if choice.uncertain == uncertain]:
            lines += ["", f"## {heading}", "", *(line for choice in entries for line in _entry(choice))]
    return "\n".join(lines) + "\n"


def _entry(choice: Choice) -> list[str]:
    where = f"{choice.time[:10]}, session {inline(choice.session[:8])}, line {choice.line}"
    lines = [f"- {choice.by.capitalize()}: “{inline(choice.text)}” ({where})"]
    if choice.why:
        lines.append(f"  - Why: “{inline(choice.why)}”")
    lines += [
        f"  - {'Alternative' if choice.uncertain else 'Instead of'}: “{inline(alternative)}”"
        for alternative in choice.alternatives
    ]
    return lines
