"""SQLite: each transcript's cursor and state, and what was delivered for each session.

All of it can be rebuilt from the transcripts. Notes, reports and project memory are files, since they cannot.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import json

from ctxwatchd import __version__
from ctxwatchd.storage.files import make_private_folder
from ctxwatchd.storage.layout import DATABASE
from ctxwatchd.storage.paths import state_folder
from ctxwatchd.tailing.lines import Stamp

RecordT = TypeVar("RecordT")


# Entry n takes the schema from version n to n + 1. Released entries never change.
_MIGRATIONS = (
    """
    CREATE TABLE transcripts (
        path BLOB PRIMARY KEY, agent TEXT NOT NULL, inode TEXT NOT NULL, modified_ns INTEGER NOT NULL,
        size INTEGER NOT NULL, caught_up INTEGER NOT NULL, active REAL NOT NULL,
        flavour TEXT NOT NULL, state BLOB NOT NULL
    );
    CREATE TABLE records (
        session TEXT NOT NULL, kind TEXT NOT NULL, changed REAL NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (session, kind)
    ) WITHOUT ROWID;
    """,
)
SCHEMA_VERSION = len(_MIGRATIONS)
PROCESS = "process"  # the kind of record that holds what was last seen of a session's agent
_BUSY_SECONDS = 5


class StoreError(Exception):
    """A write failed and was rolled back."""


class SavedState(NamedTuple):
    stamp: Stamp
    caught_up: bool  # the state covers the whole file as of `stamp`
    active: float  # when the session last showed life
    state: bytes


def decode_record(record: bytes | None, kind: type[RecordT]) -> RecordT:
    """A record that is missing, or no longer decodes, starts afresh."""
    with suppress(ValueError):
        return json.decode(record or b"{}", type=kind)
    return kind()


def database_path() -> Path:
    return state_folder() / DATABASE


def _flavour(store_text: bool) -> str:
    return f"{_code_digest()} {'text' if store_text else 'no-text'}"


@cache
def _code_digest() -> str:
    """Saved state fits only the code that wrote it: much is stored by position, and a rule can change its meaning.

    With any other code the transcripts are read again, silently. So nobody has to remember to raise a version.
    """
    hashed = blake2b(__version__.encode(), digest_size=8)
    for folder, inner, names in os.walk(os.path.dirname(os.path.dirname(__file__))):
        inner[:] = sorted(name for name in inner if name != "__pycache__")
        for name in sorted(name for name in names if name.endswith((".py", ".toml"))):
            with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                hashed.update(file.read())
    return hashed.hexdigest()


class Store:
    """The daemon's one writing connection. `trouble` says what it had to work around."""

    def __init__(self, store_text: bool) -> None:
        self.trouble = ""
        self._written = self._rebuilt = False
        self._flavour, self._path = _flavour(store_text), database_path()
        make_private_folder(self._path.parent)
        try:
            self._open()
        except (sqlite3.Error, OSError) as error:
            self._recover(error)

    def close(self) -> None:
        with suppress(sqlite3.Error, AttributeError):
            self._db.close()

    def take_written(self) -> bool:
        """Whether a write succeeded since the last call."""
        written, self._written = self._written, False
        return written

    def take_rebuilt(self) -> bool:
        """Whether all that was stored has been lost since the last call."""
        rebuilt, self._rebuilt = self._rebuilt, False
        return rebuilt

    def load(self, path: str) -> SavedState | None:
        with self._guarded():
            return _load(self._db, path, self._flavour)

    def save(self, path: str, agent: str, row: SavedState) -> None:
        """Cursor, decoder state and session state are one value, so they are committed together."""
        stamp = row.stamp
        values = (
            os.fsencode(path),
            agent,
            str(stamp.inode),
            stamp.modified_ns,
            stamp.size,
            row.caught_up,
            row.active,
            self._flavour,
            row.state,
        )
        with self._guarded():
            self._db.execute("REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
        self._written = True

    def paths_with_inode(self, agent: str, inode: int) -> list[str]:
        with self._guarded():
            found = self._db.execute("SELECT path FROM transcripts WHERE agent = ? AND inode = ?", (agent, str(inode)))
            return [os.fsdecode(path) for (path,) in found]

    def forget(self, path: str) -> None:
        with self._guarded():
            self._db.execute("DELETE FROM transcripts WHERE path = ?", (os.fsencode(path),))

    def recorded(self, session: str, kind: str) -> bytes | None:
        with self._guarded():
            return _recorded(self._db, session, kind)

    def record(self, session: str, kind: str, record: bytes, now: float) -> None:
        with self._guarded():
            self._db.execute("REPLACE INTO records VALUES (?, ?, ?, ?)", (session, kind, now, record))
        self._written = True

    def prune(self, states_before: float, records_before: float) -> None:
        with self._guarded():
            self._db.execute("DELETE FROM transcripts WHERE modified_ns < ?", (int(states_before * 1e9),))
            self._db.execute("DELETE FROM records WHERE changed < ?", (records_before,))

    def _open(self) -> None:
        os.close(os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600))  # SQLite gives its other files this mode
        self._db = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA_VERSION:
            self._db.close()
            self.trouble = f"{self._path.name} is from a newer ctxwatchd and is left untouched; upgrade to use it"
            self._path = self._path.with_name(f"{self._path.stem}-v{SCHEMA_VERSION}.db")
            self._open()
            return
        self._prepare(version)

    def _prepare(self, version: int) -> None:
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512;")
        for number, script in enumerate(_MIGRATIONS[version:], version + 1):
            self._db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
        if self._db.execute("DELETE FROM transcripts WHERE flavour != ?", (self._flavour,)).rowcount:
            # Turning `store_text` off must leave no text behind in free pages or the write-ahead log.
            self._db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if _is_corruption(error):
                self._recover(error)
                self._rebuilt = True
            self._written = False
            raise StoreError(str(error)) from error

    def _recover(self, error: Exception) -> None:
        """Sets a corrupt database aside. Busy or full is not corrupt: then this run keeps its state in memory."""
        self.close()
        if _is_corruption(error):
            with suppress(sqlite3.Error, OSError):
                for suffix in ("", "-wal", "-shm"):
                    with suppress(FileNotFoundError):
                        os.replace(f"{self._path}{suffix}", f"{self._path}.corrupt{suffix}")
                self._open()
                self.trouble = f"{self._path.name} was corrupt; it was set aside and is rebuilt from the transcripts"
                return
        self._db = sqlite3.connect(":memory:", isolation_level=None)
        self._prepare(0)
        self.trouble = f"{self._path.name} cannot be opened ({error}); state is kept in memory until the next start"


@contextmanager
def stored_states(store_text: bool) -> Iterator["StoredStates"]:
    """For commands. They work without the database too, only more slowly."""
    try:
        db = sqlite3.connect(f"{database_path().as_uri()}?mode=ro", uri=True, timeout=_BUSY_SECONDS)
    except sqlite3.Error:
        yield StoredStates(None, "")
        return
    with closing(db):
        yield StoredStates(db, _flavour(store_text))


class StoredStates(NamedTuple):
    db: sqlite3.Connection | None
    flavour: str

    def load(self, path: str) -> SavedState | None:
        with suppress(sqlite3.Error):
            return _load(self.db, path, self.flavour) if self.db else None
        return None

    def recorded(self, session: str, kind: str) -> bytes | None:
        with suppress(sqlite3.Error):
            return _recorded(self.db, session, kind) if self.db else None
        return None


def _recorded(db: sqlite3.Connection, session: str, kind: str) -> bytes | None:
    found = db.execute("SELECT record FROM records WHERE session = ? AND kind = ?", (session, kind))
    return next((record for (record,) in found.fetchall()), None)


def _load(db: sqlite3.Connection, path: str, flavour: str) -> SavedState | None:
    query = "SELECT modified_ns, size, inode, caught_up, active, state FROM transcripts WHERE path = ? AND flavour = ?"
    for modified_ns, size, inode, caught_up, active, state in db.execute(
        query, (os.fsencode(path), flavour)
    ).fetchall():
        return SavedState(Stamp(modified_ns, size, int(inode)), bool(caught_up), active, state)
    return None


def _is_corruption(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such table" in str(error)
