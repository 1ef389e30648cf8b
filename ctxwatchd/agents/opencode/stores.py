"""One session's rows, from the database or from the JSON files of older versions.

The database also holds credentials. Only the tables of sessions, messages and parts can be read through here.
"""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ctxwatchd.agents.common.databases import read_only
from ctxwatchd.agents.common.records import as_count, as_milliseconds, as_object, as_text
from ctxwatchd.tailing.lines import MAX_LINE_BYTES, Stamp, read_start, stamp_of
from ctxwatchd.tailing.walk import walk

_TABLES = ("session", "message", "part", "session_v2", "session_message", "session_part")
_ACTIVE_MESSAGES = 3  # the newest; the one being written can be followed by queued prompts


class Header(NamedTuple):
    id: str
    directory: str
    title: str
    version: str
    parent: str
    reverted: str  # the id of the first message that /undo has hidden
    permission: str
    forked_from: str = ""
    created: int = 0  # milliseconds
    is_second: bool = False  # it is in the tables of OpenCode 2
    is_busy: bool = False


class Store(Protocol):
    def header(self, session_id: str) -> Header | None: ...

    def message_ids(self, session_id: str) -> list[str]: ...

    def message(self, session_id: str, message_id: str) -> dict[str, Any]: ...

    def parts(self, message_id: str) -> Iterator[dict[str, Any]]: ...

    def stamp(self, session_id: str) -> Stamp | None: ...


class FirstTables:
    """Those of OpenCode 1."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._query = connection.execute

    def header(self, session_id: str) -> Header | None:
        query = "SELECT id, directory, title, version, parent_id, revert, permission FROM session WHERE id = ?"
        if not (row := self._query(query, (session_id,)).fetchone()):
            return None
        key, directory, title, version, parent, revert, permission = map(as_text, row)
        return Header(key, directory, title, version, parent, as_text(as_object(revert).get("messageID")), permission)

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
        return _stamp([own, *self._query(activity, (session_id,))])


class SecondTables:
    """Those of OpenCode 2."""

    def __init__(self, connection: sqlite3.Connection, *, has_parts: bool) -> None:
        self._query, self._has_parts = connection.execute, has_parts

    def header(self, session_id: str) -> Header | None:
        found = self._query("SELECT * FROM session_v2 WHERE id = ?", (session_id,))  # its columns vary by version
        if not (values := found.fetchone()):
            return None
        row = {column[0]: value for column, value in zip(found.description, values, strict=True)}
        version = as_text(row.get("version"))
        return Header(
            id=session_id,
            directory=as_text(row.get("directory")),
            title=as_text(row.get("title")),
            version="2" if version[:2] in ("", "0.", "1.") else version,  # a session from 1.x keeps its old one
            parent=as_text(row.get("parent_id")),
            reverted=as_text(as_object(row.get("revert")).get("messageID")),
            permission="",
            forked_from=as_text(row.get("fork_session_id")),
            created=as_milliseconds(row.get("time_created")),
            is_second=True,
            is_busy=as_milliseconds(row.get("time_busy")) > as_milliseconds(row.get("time_idle")),
        )

    def message_ids(self, session_id: str) -> list[str]:
        query = "SELECT id FROM session_message WHERE session_id = ? ORDER BY seq"
        return [str(row[0]) for row in self._query(query, (session_id,))]

    def message(self, session_id: str, message_id: str) -> dict[str, Any]:
        row = self._query("SELECT type, data FROM session_message WHERE id = ?", (message_id,)).fetchone()
        return as_object(row[1]) | {"type": row[0]} if row else {}

    def parts(self, message_id: str) -> Iterator[dict[str, Any]]:
        query = "SELECT type, data FROM session_part WHERE message_id = ? ORDER BY ordinal"
        for kind, data in self._query(query, (message_id,)) if self._has_parts else ():
            yield {"type": kind} | as_object(data)

    def stamp(self, session_id: str) -> Stamp | None:
        query = "SELECT time_updated, length(revert) FROM session_v2 WHERE id = ?"
        if not (own := self._query(query, (session_id,)).fetchone()):
            return None
        newest = f"SELECT id FROM session_message WHERE session_id = ?1 ORDER BY seq DESC LIMIT {_ACTIVE_MESSAGES}"
        sizes = "SELECT max(time_updated), sum(length(data))"
        activity = [
            f"{sizes} FROM session_message WHERE id IN ({newest})",
            "SELECT max(time_updated), 0 FROM session_v2 WHERE parent_id = ?1",
            *[f"{sizes} FROM session_part WHERE message_id IN ({newest})"] * self._has_parts,
        ]
        return _stamp([own, *self._query(" UNION ALL ".join(activity), (session_id,))])


class Database:
    """OpenCode 2 copies the sessions of 1.x once, under the same ids. After that each version writes its own tables."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._query = connection.execute
        names = {name for (name,) in self._query("SELECT name FROM sqlite_master")}
        self._stores: dict[str, Store] = {}
        if "session" in names or "session_v2" not in names:  # with neither, the first query names what is missing
            self._stores["session"] = FirstTables(connection)
        if "session_v2" in names:
            self._stores["session_v2"] = SecondTables(connection, has_parts="session_part" in names)

    def sessions(self, limit: int = -1) -> list[tuple[str, int]]:
        """Ids and times in milliseconds, newest first, without subagents."""
        rows = " UNION ALL ".join(
            f"SELECT id, time_updated FROM {name} WHERE parent_id IS NULL" for name in self._stores
        )
        query = f"SELECT id, max(time_updated) FROM ({rows}) GROUP BY id ORDER BY 2 DESC LIMIT ?"
        return [(str(session_id), as_milliseconds(time)) for session_id, time in self._query(query, (limit,))]

    def store_of(self, session_id: str) -> Store:
        """The tables in which the session was written last."""

        def written(table: str) -> int:
            row = self._query(f"SELECT time_updated FROM {table} WHERE id = ?", (session_id,)).fetchone()
            return as_milliseconds(row[0]) if row else -1

        return self._stores[max(self._stores, key=written)]

    def stamp(self, session_id: str) -> Stamp | None:
        return self.store_of(session_id).stamp(session_id)


def _stamp(rows: list[Any]) -> Stamp:
    """From times in milliseconds, and sizes."""
    return Stamp(max(as_milliseconds(row[0]) for row in rows) * 1_000_000, sum(as_count(row[1]) for row in rows))


@contextmanager
def open_database(path: Path) -> Iterator[Database]:
    with read_only(path, "OpenCode", _TABLES.__contains__) as connection:
        yield Database(connection)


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
