"""One session's rows, from the database or from the JSON files of older versions.

The database also holds credentials. Only the tables `session`, `message` and `part` can be read through here.
"""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ctxwatchd.agents.common.records import as_count, as_milliseconds, as_object, as_text
from ctxwatchd.tailing.lines import MAX_LINE_BYTES, Stamp, read_start, stamp_of
from ctxwatchd.tailing.walk import walk

_TABLES = ("session", "message", "part")
_BUSY_SECONDS = 0.1  # the next poll tries again
_WAL_INDEX_HEADER_BYTES = 48
_ACTIVE_MESSAGES = 3  # the newest; the one being written can be followed by queued prompts


class Header(NamedTuple):
    id: str
    directory: str
    title: str
    version: str
    parent: str
    reverted: str  # the id of the first message that /undo has hidden
    permission: str


class Store(Protocol):
    def header(self, session_id: str) -> Header | None: ...

    def message_ids(self, session_id: str) -> list[str]: ...

    def message(self, session_id: str, message_id: str) -> dict[str, Any]: ...

    def parts(self, message_id: str) -> Iterator[dict[str, Any]]: ...

    def stamp(self, session_id: str) -> Stamp | None: ...


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._query = connection.execute

    def sessions(self, limit: int = -1) -> list[tuple[str, int]]:
        """Ids and times in milliseconds, newest first, without subagents."""
        query = "SELECT id, time_updated FROM session WHERE parent_id IS NULL ORDER BY time_updated DESC LIMIT ?"
        return [(str(session_id), as_milliseconds(time)) for session_id, time in self._query(query, (limit,))]

    def header(self, session_id: str) -> Header | None:
        query = "SELECT id, directory, title, version, parent_id, revert, permission FROM session WHERE id = ?"
        if not (row := self._query(query, (session_id,)).fetchone()):
            return None
        header = Header(*map(as_text, row))
        return header._replace(reverted=as_text(as_object(header.reverted).get("messageID")))

    def message_ids(self, session_id: str) -> list[str]:
        query = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id"
        return [str(row[0]) for row in self._query(query, (session_id,))]

    def message(self, session_id: str, message_id: str) -> dict[str, Any]:
        row = self._query("SELECT data FROM message WHERE id = ?", (message_id,)).fetchone()
        return as_object(row[0]) if row else {}

    def parts(self, message_id: str) -> Iterator[dict[str, Any]]:
        for (data,) in self._query("SELECT data FROM part WHERE message_id = ? ORDER BY id", (message_id,)):
            yield as_object(data)

    def stamp(self, session_id: str) -> Stamp | None:
        """A subagent's work counts as its parent's, which would otherwise look stalled."""
        query = "SELECT time_updated, length(revert) FROM session WHERE id = ?"
        if not (own := self._query(query, (session_id,)).fetchone()):
            return None
        newest = f"SELECT id FROM message WHERE session_id = ?1 ORDER BY time_created DESC LIMIT {_ACTIVE_MESSAGES}"
        activity = f"""
            SELECT max(time_updated), sum(length(data)) FROM message WHERE id IN ({newest}) UNION ALL
            SELECT max(time_updated), sum(length(data)) FROM part WHERE message_id IN ({newest}) UNION ALL
            SELECT max(time_updated), 0 FROM session WHERE parent_id = ?1"""
        rows = [own, *self._query(activity, (session_id,))]
        return Stamp(max(as_milliseconds(row[0]) for row in rows) * 1_000_000, sum(as_count(row[1]) for row in rows))


@contextmanager
def open_database(path: Path) -> Iterator[Database]:
    """One short read-only transaction. Raises OSError if the database cannot be read just now."""
    before = database_stamps(path)
    if before[0] is None:
        raise OSError(errno.ENOENT, "not a regular file of this user's", str(path))
    # With no writer, a plain read-only open would create -wal and -shm files in the agent's folder.
    idle = before[1] is None
    uri = f"{path.absolute().as_uri()}?{'immutable=1' if idle else 'mode=ro'}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)) as connection:
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            connection.set_authorizer(_authorise)
            connection.execute("BEGIN")
            yield Database(connection)
    except sqlite3.Error as error:
        raise OSError(errno.EIO, f"not a readable OpenCode database ({error})", str(path)) from error
    if idle and stamp_of(path) != before[0]:
        raise OSError(errno.EAGAIN, "it changed while it was read", str(path))


def database_stamps(path: Path) -> tuple[Stamp | None, Stamp | None]:
    return stamp_of(path), stamp_of(f"{path}-wal")


def database_version(path: Path) -> object:
    """Changes with every commit. A commit shows in the -shm header only some time after it was written to the -wal.

    Never call this while the database is open: closing any descriptor of that file drops this process's locks on it.
    """
    try:
        index = read_start(Path(f"{path}-shm"), _WAL_INDEX_HEADER_BYTES)
    except OSError:
        index = b""
    return database_stamps(path), index


def _authorise(action: int, table: str | None, *_: str | None) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_READ and table not in _TABLES else sqlite3.SQLITE_OK


class Files:
    """`storage/session/<project>/<id>.json`, `storage/message/<session>/` and `storage/part/<message>/`."""

    def __init__(self, session_file: Path) -> None:
        self._sessions, self._storage = session_file.parent, session_file.parent.parent.parent

    def header(self, session_id: str) -> Header | None:
        if not (fields := _object_in(self._sessions / f"{session_id}.json")):
            return None
        directory, title, version, parent = (
            as_text(fields.get(k)) for k in ("directory", "title", "version", "parentID")
        )
        reverted = as_text(as_object(fields.get("revert")).get("messageID"))
        return Header(session_id, directory, title, version, parent, reverted, "")

    def message_ids(self, session_id: str) -> list[str]:
        return self._ids("message", session_id)

    def message(self, session_id: str, message_id: str) -> dict[str, Any]:
        return _object_in(self._storage / "message" / session_id / f"{message_id}.json")

    def parts(self, message_id: str) -> Iterator[dict[str, Any]]:
        for part_id in self._ids("part", message_id):
            yield _object_in(self._storage / "part" / message_id / f"{part_id}.json")

    def stamp(self, session_id: str) -> Stamp | None:
        if not (own := stamp_of(self._sessions / f"{session_id}.json")):
            return None
        stamps = [own]
        for message_id in self.message_ids(session_id)[-_ACTIVE_MESSAGES:]:
            stamps += filter(None, [stamp_of(self._storage / "message" / session_id / f"{message_id}.json")])
            stamps += [stamp for _, stamp in walk(self._storage / "part" / message_id, 0, bool)]
        return Stamp(max(stamp.modified_ns for stamp in stamps), sum(stamp.size for stamp in stamps))

    def _ids(self, kind: str, owner: str) -> list[str]:
        try:
            names = os.listdir(self._storage / kind / owner) if owner.isidentifier() else []
        except OSError:
            return []
        return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def _object_in(path: Path) -> dict[str, Any]:
    """Empty if the file is missing. A file caught while being rewritten raises, so that it is read again later."""
    try:
        data = read_start(path, MAX_LINE_BYTES)
    except FileNotFoundError:
        return {}
    if not data:
        raise OSError(errno.EAGAIN, "it is being written", str(path))
    return as_object(data)
