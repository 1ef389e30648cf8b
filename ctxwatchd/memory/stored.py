"""Reads and rewrites a project's stored memory. The daemon and commands both write, so each change holds a lock.

The worktrees of one repository share it: agents that run side by side each have their own, and often throw it away.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from ctxwatchd.memory import incidents as history
from ctxwatchd.memory import lessons
from ctxwatchd.memory.records import Greeting, Lesson, Memory
from ctxwatchd.memory.render import archive_line, lesson_text, render_decisions, render_events, render_patterns
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.storage.files import locked, read_stored, write_private, write_stored
from ctxwatchd.storage.layout import GREETING, MEMORY
from ctxwatchd.storage.paths import project_folder
from ctxwatchd.storage.projects import repository_of

DOCUMENTS = ("events", "decisions", "patterns")


class Changed(NamedTuple):
    documents: dict[str, str]
    lesson: Lesson | None  # the one that the change was about
    archived: list[Lesson]


def shared_folder(project: str | None) -> Path:
    return project_folder(project and repository_of(project))


def document_path(project: str | None, name: str) -> Path:
    """Up to date whichever worktree made the last change, unlike each worktree's own copy."""
    return shared_folder(project) / "memory" / f"{name}.md"


def record_session(
    project: str | None, session: Session, view: View, *, now: datetime, handoff: str = ""
) -> dict[str, str]:
    """Merges what the session has shown so far, as often as it is called. Returns the documents by name."""

    def merge(memory: Memory) -> None:
        history.merge_incidents(memory, session, view, now, handoff)
        history.merge_choices(memory, session, view, now)
        lessons.learn(memory, session, view, now)

    return change(project, merge, now=now).documents


def change(project: str | None, apply: Callable[[Memory], Lesson | None], *, now: datetime) -> Changed:
    """Applies a change under the lock. The lesson that it returns is safe from the archive this time."""
    folder = shared_folder(project)
    with locked((folder / MEMORY).parent):
        memory = read_stored(folder / MEMORY, Memory) or Memory()
        lesson = apply(memory)
        # The archive comes first: dying between the two writes must not lose a lesson.
        if archived := lessons.trim(memory, lesson):
            _archive(project, archived, now)
        write_stored(folder / MEMORY, memory)
        text, until = history.warning_in(memory, now)
        approved = [lesson_text(lesson) for lesson in memory.lessons if lesson.approved]
        write_stored(folder / GREETING, Greeting(1, text, int(until.timestamp()) if text else 0, approved))
        documents = documents_of(memory)
        for name, document in documents.items():
            write_private(document_path(project, name), document)
    return Changed(documents, lesson, archived)


def documents_of(memory: Memory) -> dict[str, str]:
    return {
        "events": render_events(memory.incidents),
        "decisions": render_decisions(memory.choices),
        "patterns": render_patterns(memory.lessons),
    }


def peek(project: str | None) -> Memory:
    """The memory as it stands. Takes no lock and touches nothing, not even a damaged file."""
    try:
        return msgspec.json.decode((shared_folder(project) / MEMORY).read_bytes(), type=Memory)
    except (OSError, ValueError, RecursionError):
        return Memory()


def recurrence(project: str | None, session_id: str, signature: str) -> str:
    """One line if another session met this problem, with what fixed it then if that is known."""
    return history.recurrence_in(peek(project).incidents, session_id, signature)


def warning(project: str | None, *, now: datetime) -> str:
    """One line if agents got stuck in a similar way twice or more lately."""
    return history.warning_in(peek(project), now)[0]


def _archive(project: str | None, archived: list[Lesson], now: datetime) -> None:
    path = shared_folder(project) / "archive" / f"patterns-{now:%Y-%m}.md"
    text = f"# Archived patterns — {now:%Y-%m}\n\n"
    with suppress(FileNotFoundError):
        text = path.read_text("utf-8", "replace")
    lines = [line for line in map(archive_line, archived) if line not in text]
    write_private(path, text + "".join(f"{line}\n" for line in lines), durable=True)
