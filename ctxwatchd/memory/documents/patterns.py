"""The `patterns` document: a project's lessons."""

from ctxwatchd.memory.records import CATEGORIES, Lesson
from ctxwatchd.text.markdown import code, inline

_UNAPPROVED = "Lessons marked unapproved were inferred from a session; `ctxwatchd remember --approve ID` confirms one."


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
