"""Which session a transcript holds, and where it ran, from its first and last lines alone."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.agents.base import Agent, Process
from ctxwatchd.agents.common.processes import ancestors
from ctxwatchd.agents.common.writers import last_lines
from ctxwatchd.events import SessionInfo
from ctxwatchd.reading.discovery import existing_roots, transcripts
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.projects import project_of
from ctxwatchd.tailing.lines import Cursor
from ctxwatchd.text.clean import label
from ctxwatchd.text.times import epoch_of

_MAX_TRANSCRIPTS = 500  # the newest
_CALL_LINES = 8  # from the end; bookkeeping may follow a call


class Head(NamedTuple):
    agent: Agent
    path: Path
    id: str
    project: str | None
    folders: tuple[str, str]  # where it began, and where it is


def recent_heads(settings: Settings) -> Iterator[Head]:
    """Newest first, without subagents' files."""
    files = sorted(transcripts(existing_roots(settings)), key=lambda found: found.stamp.modified_ns, reverse=True)
    for found in files[:_MAX_TRANSCRIPTS]:
        with suppress(OSError):
            if head := head_of(found.agent, Path(found.path), settings):
                yield head


def head_of(agent: Agent, path: Path, settings: Settings) -> Head | None:
    decoder, known = agent.decoder(), [agent.describe(path)]
    for line in agent.read(path, Cursor(), final=True).lines:
        if any(info.cwd or info.moved_to for info in known):
            break
        known += (event for event in decoder.events_in(line) if isinstance(event, SessionInfo))
    if any(info.is_subagent for info in known):
        return None
    session_id = next((info.id for info in known if info.id), path.stem)
    first = next(filter(None, (info.cwd or info.moved_to for info in known)), "")
    first, last = map(settings.watch.on_this_machine, (first, last_move(agent, path) or first))
    project = project_of(last, epoch_of(decoder.time))
    return Head(agent, path, label(session_id, 120), project, (first, last))


def last_move(agent: Agent, path: Path) -> str:
    """The folder that the transcript's end names as the session's, if it does. Clients repeat that often."""
    marks = agent.decoder.move_marks
    for line in reversed(last_lines(path)) if marks else ():
        for event in agent.decoder().events_in(line) if any(mark in line for mark in marks) else ():
            if isinstance(event, SessionInfo) and event.moved_to:
                return event.moved_to
    return ""


def is_calling(head: Head, command: str) -> bool:
    """Whether its agent is the one that runs the present command."""
    if head.agent.process(head.path, head.id, Process()).running_pid in ancestors():
        return True
    return any(command.encode() in line for line in last_lines(head.path)[-_CALL_LINES:])
