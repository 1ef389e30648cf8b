"""Reads and rewrites a project's stored memory. The daemon and commands both write, so each change holds a lock.

The worktrees of one repository share it: agents that run side by side each have their own, and often throw it away.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.memory import incidents, lessons
from ctxwatchd.memory.records import Greeting, Lesson, Memory
from ctxwatchd.memory.render import archive_line, lesson_text, render_decisions, render_events, render_patterns
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.storage.files import locked, write_private
from ctxwatchd.storage.layout import GREETING, MEMORY
from ctxwatchd.storage.paths import project_folder
from ctxwatchd.storage.projects import filed_under, repository_of
from ctxwatchd.storage.records import Format, NewerFormatError

DOCUMENTS = ("events", "decisions", "patterns")


FORMAT = Format(Memory)
_GREETING = Format(Greeting, cache=True)


class Changed(NamedTuple):
    documents: dict[str, str]
    lesson: Lesson | None  # the one that the change was about
    archived: list[Lesson]


def shared_folder(project: str | None) -> Path:
    return project_folder(project and filed_under(repository_of(project)))


def document_path(project: str | None, name: str) -> Path:
    """Up to date whichever worktree made the last change, unlike each worktree's own copy."""
    return shared_folder(project) / "memory" / f"{name}.md"


def record_session(
    project: str | None, session: Session, view: View, *, now: datetime, handoff: str = ""
) -> dict[str, str]:
    """Merges what the session has shown so far, as often as it is called. Returns the documents by name."""

    def merge(memory: Memory) -> None:
        incidents.merge_incidents(memory, session, view, now, handoff)
        incidents.merge_choices(memory, session, view, now)
        lessons.learn(memory, session, view, now)

    return change(project, merge, now=now).documents


def change(project: str | None, apply: Callable[[Memory], Lesson | None], *, now: datetime) -> Changed:
    """Applies a change under the lock. The lesson that `apply` returns is spared if others must be archived."""
    folder = shared_folder(project)
    with locked((folder / MEMORY).parent):
        stored = FORMAT.read(folder / MEMORY)
        if stored.condition == "newer":
            raise NewerFormatError(folder / MEMORY)
        memory = stored.value or Memory()
        lesson = apply(memory)
        # The archive comes first: dying between the two writes must not lose a lesson.
        if archived := lessons.trim(memory, lesson):
            _archive(project, archived, now)
        FORMAT.write(folder / MEMORY, memory, stored)
        text, until = incidents.warning_in(memory, now)
        approved = [lesson_text(lesson) for lesson in memory.lessons if lesson.approved]
        _GREETING.write(folder / GREETING, Greeting(1, text, int(until.timestamp()) if text else 0, approved))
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
    """The memory as it stands. Takes no lock, and changes nothing."""
    with suppress(OSError):
        return FORMAT.read(shared_folder(project) / MEMORY).value or Memory()
    return Memory()


def recurrence(project: str | None, session_id: str, signature: str) -> str:
    """One line if another session met this failure, with what fixed it then if that is known."""
    return incidents.recurrence_in(peek(project).incidents, session_id, signature)


def warning(project: str | None, *, now: datetime) -> str:
    """One line if agents got stuck in a similar way twice or more lately."""
    return incidents.warning_in(peek(project), now)[0]


def _archive(project: str | None, archived: list[Lesson], now: datetime) -> None:
    path = shared_folder(project) / "archive" / f"patterns-{now:%Y-%m}.md"
    text = f"# Archived patterns — {now:%Y-%m}\n\n"
    with suppress(FileNotFoundError):
        text = path.read_text("utf-8", "replace")
    lines = [line for line in map(archive_line, archived) if line not in text]
    write_private(path, text + "".join(f"{line}\n" for line in lines), durable=True)
