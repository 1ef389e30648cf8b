"""Finds conversations that an agent has written since the last one that we can read, as when it changes its store.

Agents also write when they are merely opened, so a change alone proves nothing. It takes a file that looks like a
conversation and belongs to no session that we know, or a database with newer rows in a table of conversations.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.agents.base import Agent
from ctxwatchd.agents.common.databases import read_only
from ctxwatchd.agents.common.records import OBJECTS
from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.errors import UserError
from ctxwatchd.events import Prompt, SessionInfo
from ctxwatchd.reading.discovery import Found, Root, transcripts
from ctxwatchd.reading.heads import head_of
from ctxwatchd.settings.model import Settings
from ctxwatchd.tailing.lines import read_start, stamp_of
from ctxwatchd.text.times import epoch_of

_LAG_SECONDS = 300  # titles, indexes and the like are written a little after the transcript
_MAX_FILES = 200_000  # looked at, per folder
_MAX_OPENED = 50  # the newest
_SAMPLE_BYTES = 256 << 10
_SQLITE = b"SQLite format 3\0"
_DATA = re.compile(r"\.(?:jsonl|ndjson|json|db|sqlite3?|pb|msgpack|cbor)(?:\.(?:zst|gz|br|xz|lz4))?\Z")
# A model has spoken. Logs of what the user typed also grow when that is only "/exit".
_REPLIES = re.compile(rb'(?i)": ?"(?:assistant|model)[."]|"(?:usage|(?:input|output|prompt)_?tokens)": ?[{\d]')
_CONVERSATIONS = re.compile(r"(?i)message|turn|step|thread|transcript|conversation|chat|rollout|session")
_PRIVATE = re.compile(r"(?i)auth|token|cred|account|secret|fts")
_TIMES = re.compile(r"(?i)time|_at\b|_at_ms\b|created|updated")
_OTHERS = ("node_modules", ".git", "scratch", "tool-results", "memory")  # what the agent keeps there is not its own


class Unread(NamedTuple):
    agent: str
    title: str
    folder: str  # the agent's usual one, or empty: any other path can name a project
    kind: str  # the file's ending
    modified: float


def unread_stores(roots: Sequence[Root], settings: Settings, now: float) -> Iterator[Unread]:
    """At most one for each agent, of those written recently."""
    oldest = now - settings.sessions.recent_hours * 3600
    for agent in AGENTS.values():
        own = [root for root in roots if root.agent is agent]
        known = sorted(transcripts(own), key=lambda found: -found.stamp.modified_ns)
        read = known[0].stamp.modified + _LAG_SECONDS if known else 0.0
        files = sorted(_data_files(agent, own, max(oldest, read)), reverse=True)[:_MAX_OPENED]
        ids = _ids_of(known, settings) if files else []
        for modified, path, folder, is_inside in files:
            with suppress(OSError):
                if _is_conversation(agent, Path(path), ids, read, is_inside=is_inside):
                    usual = (place for root in agent.roots(Path.home(), {}) for place in (root, root.parent))
                    shown = next((str(place) for place in usual if folder.is_relative_to(place.resolve())), "")
                    yield Unread(agent.name, agent.title, shown, "".join(_DATA.findall(path)), modified)
                    break


def _data_files(agent: Agent, roots: Sequence[Root], since: float) -> Iterator[tuple[float, str, Path, bool]]:
    """With the folder in which each was found, and whether that is one of transcripts."""
    seen: set[str] = set()
    for folder, depth, is_inside in _places(agent, roots):
        for path in islice(_files_in(str(folder), depth), _MAX_FILES):
            # A folder that is not watched below its top may be shared with other programs.
            is_its = agent.is_watched_below(folder) or not is_inside or agent.name in os.path.basename(path)
            if is_its and _DATA.search(path) and path not in seen:
                seen.add(path)
                stamps = [stamp for name in (path, f"{path}-wal") if (stamp := stamp_of(name)) and stamp.size]
                if (modified := max((stamp.modified for stamp in stamps), default=0.0)) > since:
                    yield modified, path, folder, is_inside


def _places(agent: Agent, roots: Sequence[Root]) -> Iterator[tuple[Path, int, bool]]:
    """Its folders of transcripts; and beside the usual ones, the files and the folders named for conversations."""
    for _, path in roots:
        yield path, (agent.depth + 2) * agent.is_watched_below(path), True
    usual = {root.name for root in agent.roots(Path.home(), {})}
    for root in agent.roots(Path.home(), os.environ):
        if root.name in usual and agent.is_watched_below(root) and root.parent != Path.home():
            beside = Path(os.path.realpath(root.parent))
            yield beside, 0, False
            with suppress(OSError):
                named = [beside / name for name in os.listdir(beside) if _CONVERSATIONS.search(name)]
                yield from ((folder, agent.depth + 2, False) for folder in named if folder.name != root.name)


def _files_in(folder: str, depth: int) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as listing:
        for entry in list(listing):
            if not entry.is_dir(follow_symlinks=False):
                yield entry.path
            elif depth and entry.name not in _OTHERS:
                yield from _files_in(entry.path, depth - 1)


def _ids_of(known: Sequence[Found], settings: Settings) -> list[str]:
    ids = []
    for found in known[:_MAX_OPENED]:
        with suppress(OSError):
            ids += [head.id] if (head := head_of(found.agent, Path(found.path), settings)) else []
    return ids


def _is_conversation(agent: Agent, path: Path, ids: Sequence[str], read: float, *, is_inside: bool) -> bool:
    start = read_start(path, _SAMPLE_BYTES)
    if start.startswith(_SQLITE):
        return (is_inside and _is_refused(agent, path)) or _last_row_time(path) > read
    is_text = path.suffix in (".json", ".jsonl", ".ndjson")
    if not is_text:
        return is_inside or bool(_CONVERSATIONS.search(path.parent.name))
    # Subagents write on while their session's own transcript rests.
    if any(own in path.parts for own in ids) or not _REPLIES.search(start):
        return False
    return not _is_a_subagents(agent, path, start.split(b"\n"))


def _is_a_subagents(agent: Agent, path: Path, lines: list[bytes]) -> bool:
    if not agent.recognises(path, [record for line in lines for record in OBJECTS.parse(line)]):
        return False
    decoder = agent.decoder()
    events = [agent.describe(path), *(event for line in lines for event in decoder.events_in(line))]
    is_marked = any(isinstance(event, SessionInfo) and event.is_subagent for event in events)
    return is_marked or not any(isinstance(event, Prompt) for event in events)


def _is_refused(agent: Agent, database: Path) -> bool:
    """Whether the agent keeps its sessions in such a file, and this one has none of the tables for that."""
    try:
        agent.newest_session(database)
    except OSError as error:
        return "no such" in str(error)
    except UserError:  # it holds no session yet
        pass
    return False


def _last_row_time(database: Path) -> float:
    """Of the rows last added to its tables of conversations. Only their times are read."""

    def may_read(table: str) -> bool:
        return bool(_CONVERSATIONS.search(table)) and not _PRIVATE.search(table) and table.isidentifier()

    times = [0.0]
    with read_only(database, "SQLite", may_read) as connection:
        listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
        for table in filter(may_read, [name for (name,) in connection.execute(listed)]):
            # A session can be made before any prompt, so a table of sessions alone tells nothing.
            if re.fullmatch(r"(?i)sessions?(?:_v\d+)?", table):
                continue
            columns = [column[0] for column in connection.execute(f'SELECT * FROM "{table}" LIMIT 0').description]
            for column in (name for name in columns if _TIMES.search(name) and name.isidentifier()):
                with suppress(connection.OperationalError):  # it has no row ids
                    query = f'SELECT "{column}" FROM "{table}" ORDER BY rowid DESC LIMIT 1'
                    times += [_seconds(value) for (value,) in connection.execute(query)]
    return max(times)


def _seconds(value: object) -> float:
    """From ISO 8601, or from a count of seconds or of thousandths, millionths or billionths of them."""
    if isinstance(value, str):
        return epoch_of(value)
    counts = (value / 1000**power for power in range(4)) if isinstance(value, int | float) else ()
    return next((count for count in counts if 1e9 < count < 1e10), 0.0)
