"""Finds OpenCode's sessions. Each session in a database has a path of its own: `opencode.db#ses_123`."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any

from ctxwatchd.agents.base import Agent, Environment, Start, folder_from, read_object
from ctxwatchd.agents.common.databases import database_stamps, database_version
from ctxwatchd.agents.common.records import as_count, as_object, as_text
from ctxwatchd.agents.opencode.decoder import OpenCodeDecoder
from ctxwatchd.agents.opencode.log import read_log
from ctxwatchd.agents.opencode.stores import Files, Store, open_database
from ctxwatchd.errors import UserError
from ctxwatchd.session.capacity import Trigger
from ctxwatchd.tailing.lines import Batch, Cursor, Stamp, read_start
from ctxwatchd.tailing.walk import walk

_MAGIC = b"SQLite format 3\0"
_PERCENT = re.compile(r"([1-9]\d?(?:\.\d{1,9})?)%")
_RECENT_SESSIONS = 16  # these get an exact stamp in a scan
_HINTED_SESSIONS = 4  # a change need only reveal a new or resumed one: live sessions are polled anyway
_RECENT_MILLISECONDS = 24 * 3_600_000


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    decoder = OpenCodeDecoder
    start = Start("opencode", ("--prompt",), "--session {id}")
    depth = 0
    folder_variables = ("OPENCODE_DB", "XDG_DATA_HOME")
    recursive = False  # its folder also holds git snapshots and whole worktrees

    def __init__(self) -> None:
        self._named = ""  # the database that OPENCODE_DB names, which can be called anything

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        usual = home / ".local/share"
        data = folder_from(environment, "XDG_DATA_HOME", usual) / "opencode"
        named = data / (environment.get("OPENCODE_DB") or "opencode.db")
        self._named = str(named)
        return list(dict.fromkeys((named.parent, data, usual / "opencode")))

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        if records:
            return False
        if _is_session_file(path):
            return True
        database = _split(path)[0]
        with suppress(OSError):
            return read_start(database, len(_MAGIC)) == _MAGIC
        return False

    def is_transcript(self, path: str) -> bool:
        database, session_id = _split(Path(path))
        return _is_session_file(Path(path)) or bool(session_id and self._is_database(str(database)))

    def scan(self, root: Path) -> Iterator[tuple[str, Stamp]]:
        for database, _ in walk(root, 0, self._is_database):
            with suppress(OSError):
                yield from _listing(Path(database), database_version(Path(database)))
        yield from walk(root / "storage/session", 1, lambda name: name.endswith(".json") and "/ses_" in name)

    def transcripts_changed_by(self, root: Path, path: str) -> list[str]:
        database = path.removesuffix("-wal")
        if self._is_database(database):
            with suppress(OSError):
                return _recent(Path(database), database_version(Path(database)))
        return []

    def stamp(self, path: Path) -> Stamp | None:
        if _is_session_file(path):
            return Files(path).stamp(path.stem)
        database, session_id = _split(path)
        try:
            return _session_stamp(database, session_id, database_version(database))
        except OSError:
            stamps = database_stamps(database)
            return stamps[0] and max(filter(None, stamps))  # a busy database does not mean that the session is gone

    def read(self, path: Path, cursor: Cursor, *, final: bool) -> Batch:
        with _store_of(path) as (store, session_id):
            if header := store.header(session_id):
                return read_log(store, header, cursor)
        raise OSError(errno.ENOENT, "there is no such session", str(path))

    def newest_session(self, path: Path) -> Path:
        if _is_session_file(path) or _split(path)[1]:
            return path
        with open_database(path) as database:
            sessions = database.sessions(1)
        if not sessions:
            raise UserError(f"{path} holds no session yet")
        return Path(f"{path}#{sessions[0][0]}")

    def configured_window(self, path: Path, environment: Environment, model: str) -> int | None:
        for settings in _settings(environment):
            providers = as_object(settings.get("providers")) | as_object(settings.get("provider"))
            for provider in map(as_object, providers.values()):
                limit = as_object(as_object(as_object(provider.get("models")).get(model)).get("limit"))
                if window := as_count(limit.get("input")) or as_count(limit.get("context")):
                    return window
        return None

    def configured_trigger(self, path: Path, environment: Environment, default: Trigger) -> Trigger:
        compaction: dict[str, Any] = {}
        for settings in _settings(environment):
            compaction = as_object(settings.get("compaction")) | compaction
        is_second = default.share < 1  # 1.x keeps a fixed reserve
        is_off = not is_second and environment.get("OPENCODE_DISABLE_AUTOCOMPACT") in ("1", "true")
        if compaction.get("auto") is False or is_off:
            return Trigger()
        if is_second:
            room = compaction.get("buffer", compaction.get("reserved"))
            if percent := _PERCENT.fullmatch(as_text(room)):
                return Trigger(share=1 - float(percent[1]) / 100)
            return Trigger(reserve=as_count(room)) if as_count(room) else default
        return default._replace(reserve=as_count(compaction.get("reserved")) or default.reserve)

    def _is_database(self, path: str) -> bool:
        return path == self._named or fnmatchcase(path.rpartition("/")[2], "opencode*.db")


def _split(path: Path) -> tuple[Path, str]:
    name, mark, session_id = path.name.rpartition("#")
    return (path.parent / name, session_id) if mark and session_id.startswith("ses") else (path, "")


def _is_session_file(path: Path) -> bool:
    return path.suffix == ".json" and path.name.startswith("ses_") and path.parent.parent.name == "session"


@contextmanager
def _store_of(path: Path) -> Iterator[tuple[Store, str]]:
    if _is_session_file(path):
        yield Files(path), path.stem
    else:
        file, session_id = _split(path)
        with open_database(file) as database:
            yield database.store_of(session_id), session_id


# These three take the database's version so that an unchanged one is not opened again.
@lru_cache(maxsize=64)
def _session_stamp(path: Path, session_id: str, _version: object) -> Stamp | None:
    with open_database(path) as database:
        return database.stamp(session_id)


@lru_cache(maxsize=2)
def _listing(path: Path, _version: object) -> list[tuple[str, Stamp]]:
    with open_database(path) as database:
        return [
            (f"{path}#{key}", (number < _RECENT_SESSIONS and database.stamp(key)) or Stamp(time * 1_000_000, 0))
            for number, (key, time) in enumerate(database.sessions())
        ]


@lru_cache(maxsize=2)
def _recent(path: Path, _version: object) -> list[str]:
    with open_database(path) as database:
        sessions = database.sessions(_HINTED_SESSIONS)
    return [f"{path}#{key}" for key, time in sessions if sessions[0][1] - time < _RECENT_MILLISECONDS]


def _settings(environment: Environment) -> list[dict[str, Any]]:
    """The user's own settings files, highest precedence first."""
    usual = folder_from(environment, "XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
    folders = dict.fromkeys((folder_from(environment, "OPENCODE_CONFIG_DIR", usual), usual))
    files = (folder / name for folder in folders for name in ("opencode.jsonc", "opencode.json"))
    named = [Path(environment["OPENCODE_CONFIG"])] if environment.get("OPENCODE_CONFIG") else []
    return [read_object(path) for path in (*named, *files)]
