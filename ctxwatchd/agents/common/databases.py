"""Reads an agent's SQLite database without waiting for it, changing it or leaving a file beside it."""

import errno
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ctxwatchd.tailing.lines import Stamp, read_start, stamp_of

_BUSY_SECONDS = 0.1  # the next poll tries again
_WAL_INDEX_HEADER_BYTES = 48


@contextmanager
def read_only(path: Path, owner: str, may_read: Callable[[str], bool]) -> Iterator[sqlite3.Connection]:
    """One short transaction on the tables that `may_read` allows. Raises OSError if it cannot be read just now."""

    def authorise(action: int, table: str | None, *_: str | None) -> int:
        is_barred = action == sqlite3.SQLITE_READ and table != "sqlite_master" and not may_read(table or "")
        return sqlite3.SQLITE_DENY if is_barred else sqlite3.SQLITE_OK

    before = database_stamps(path)
    if before[0] is None:
        raise OSError(errno.ENOENT, "not a regular file of this user's", str(path))
    # With no writer, a plain read-only open would create -wal and -shm files in the agent's folder.
    idle = before[1] is None
    uri = f"{path.absolute().as_uri()}?{'immutable=1' if idle else 'mode=ro'}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None)) as connection:
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            connection.set_authorizer(authorise)
            connection.execute("BEGIN")
            yield connection
    except sqlite3.Error as error:
        raise OSError(errno.EIO, f"not a readable {owner} database ({error})", str(path)) from error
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
