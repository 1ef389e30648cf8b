"""What an agent's module provides: a `Decoder`, which does no I/O, and an `Agent`, which knows its files."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from msgspec import Struct, json

from ctxwatchd.agents.common.records import OBJECTS, Shape, as_object
from ctxwatchd.events import Event, SessionInfo
from ctxwatchd.session.activity import Doing
from ctxwatchd.session.capacity import Trigger
from ctxwatchd.tailing.lines import Batch, Cursor, Stamp, Version, read_lines, read_start, stamp_of, version_of
from ctxwatchd.tailing.walk import walk

Environment: TypeAlias = Mapping[str, str]

_MAX_SETTINGS_BYTES = 4 << 20
_PROFILE = re.compile(r"(?i)(?!.*(?:backup|bak\b|\bold\b|copy))[-_.\d].*")  # a copy's sessions would show twice
_STRING = rb'("(?>(?:[^"\\]++|\\.)*)"?)'
_COMMENT = re.compile(_STRING + rb"|//[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + rb"|,(?=\s*+[]}])", re.DOTALL)


class Decoder(Struct):
    """Turns one transcript's records into events.

    Its fields are saved with the cursor, unredacted. So they are bounded, and hold ids but never transcript text.
    """

    shape: ClassVar[Shape[Any]] = OBJECTS
    move_marks: ClassVar[tuple[bytes, ...]] = ()  # one of these is in each line that, read alone, gives `moved_to`

    time: str = ""  # ISO 8601, of the last record that had one

    def feed(self, record: Any) -> Sequence[Event] | None:
        """The record's events; None if its kind is unknown."""
        raise NotImplementedError

    def events_in(self, line: bytes) -> list[Event]:
        """For a look at single lines. One that makes our own code fail gives none; the reader reports those."""
        try:
            return [event for record in self.shape.parse(line) for event in self.feed(record) or ()]
        except Exception:
            return []

    def oversized(self, head: bytes) -> Sequence[Event]:
        """What can be told from the first bytes of a line that is too long to read."""
        return ()


class Process(Struct, frozen=True):
    """Evidence about the client that writes a session. The daemon passes the last one back to `Agent.process`."""

    state: Literal["unknown", "running", "died", "exited"] = "unknown"
    pid: int = 0
    started: str = ""  # tells a reused pid from the original
    doing: Doing = ""  # as the client itself says
    since: float = 0.0

    @property
    def running_pid(self) -> int | None:
        return self.pid or None if self.state == "running" else None


class Inherited(NamedTuple):
    """The earlier history of a forked session, which stays in another file."""

    path: Path
    end: int  # bytes


class Start(NamedTuple):
    """How an agent is started at a terminal."""

    program: str
    prompting: tuple[str, ...] | None = ()  # the options before a first prompt; None if it takes none
    resuming: str = ""  # its own arguments for opening a session again, with {id} or {path}
    private_way: Literal["", "stdin", "file"] = ""  # for a prompt to stay out of the process list


class Agent:
    name: ClassVar[str]  # as in `status.json`
    title: ClassVar[str]  # for people
    decoder: ClassVar[type[Decoder]]
    depth: ClassVar[int]  # folders between a root and its transcripts, at most
    start: ClassVar[Start | None] = None
    folder_variables: ClassVar[tuple[str, ...]] = ()  # environment variables that move its folders
    recursive: ClassVar[bool] = True  # False where only a root's own files matter, and its folders are large
    is_described_late: ClassVar[bool] = False  # True where what `describe` reads may be written after the first lines
    reports_usage: ClassVar[bool] = True  # False where a transcript without figures is normal

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        """The folders to watch. They need not exist."""
        raise NotImplementedError

    def is_watched_below(self, root: Path) -> bool:
        return self.recursive

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        """Whether a file that starts with these records is this agent's, whatever its name.

        Asked first with no records, for transcripts that are not files of lines.
        """
        raise NotImplementedError

    def is_transcript(self, path: str) -> bool:
        """Whether a file below a root is, by its name, a session's main transcript."""
        return path.endswith(".jsonl")

    def scan(self, root: Path) -> Iterator[tuple[str, Stamp]]:
        return walk(root, self.depth, self.is_transcript)

    def transcripts_changed_by(self, root: Path, path: str) -> list[str]:
        """The transcripts worth a look after a file system event on `path`."""
        below = path.count("/", len(str(root)) + 1)
        return [path] if below <= self.depth and self.is_transcript(path) else []

    def stamp(self, path: Path) -> Stamp | None:
        """None once the transcript is gone."""
        return stamp_of(path)

    def read(self, path: Path, cursor: Cursor, *, final: bool) -> Batch:
        return read_lines(path, cursor, final=final)

    def newest_session(self, path: Path) -> Path:
        """The transcript meant by a path that the user gave. Differs only where a file holds many sessions."""
        return path

    def describe(self, path: Path) -> SessionInfo:
        """What the path and nearby files tell, asked before the first line. Without an id, the file's name is used."""
        return SessionInfo()

    def told_at_start(self, path: Path) -> str:
        """What our start hook said, for an agent that does not record it."""
        return ""

    def inherited(self, path: Path) -> list[Inherited]:
        """Files to read before this one, oldest first."""
        return []

    def subagent_transcripts(self, path: Path, session_id: str) -> list[Path]:
        """Asked only of sessions that delegated. Of these files only the edits are used."""
        return []

    @property
    def names_its_process(self) -> bool:
        return type(self).process is not Agent.process

    def process(self, path: Path, session_id: str, last: Process) -> Process:
        """Asked every second about live sessions, so it must be cheap."""
        return last

    def named_pane(self, path: Path, pid: int) -> str:
        """The id of the tmux pane that a running client says it is in."""
        return ""

    def configured_window(self, path: Path, environment: Environment, model: str) -> int | None:
        """The window, if the agent's own user-level settings fix it."""
        return None

    def configured_trigger(self, path: Path, environment: Environment, default: Trigger) -> Trigger:
        """`default`, as moved by the agent's own user-level settings."""
        return default

    def trigger_for_model(self, path: Path, environment: Environment, default: Trigger, model: str) -> Trigger:
        """For an agent whose settings can differ by model."""
        return self.configured_trigger(path, environment, default)


def folder_from(environment: Environment, variable: str, default: Path) -> Path:
    value = environment.get(variable)
    return Path(value).expanduser().absolute() if value else default


def own_folders(environment: Environment, variable: str, usual: Path, holding: str) -> list[Path]:
    """An agent's folders: those that its variable lists, the usual one, and other profiles such as `~/.claude-work`.

    A profile is known by the subfolder `holding`, since other programs name their folders alike.
    """
    value = environment.get(variable, "")
    named = [value] if os.path.isdir(value) else map(str.strip, value.split(","))
    moved = [Path(os.path.expanduser(name)).absolute() for name in named if name]
    return list(dict.fromkeys((*moved, usual, *profiles_beside(usual, holding))))


def profiles_beside(usual: Path, holding: str) -> list[Path]:
    try:
        names = sorted(name for name in os.listdir(usual.parent) if name.startswith(usual.name))
    except OSError:
        return []
    others = (usual.with_name(name) for name in names if _PROFILE.fullmatch(name, len(usual.name)))
    return [folder for folder in others if os.path.isdir(folder / holding)]


def share_of(setting: object) -> float | None:
    """A setting that is a fraction of the window."""
    return min(float(setting), 1.0) if isinstance(setting, int | float) and 0 < setting < 1e6 else None


def scan_below(root: Path, name: str, depth: int, wanted: Callable[[str], bool]) -> Iterator[tuple[str, Stamp]]:
    """Walks `<root>/*/<name>` alone, for agents that keep much else per project."""
    try:
        with os.scandir(root) as listing:
            folders = [f"{entry.path}/{name}" for entry in listing if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return
    for folder in folders:
        if not os.path.islink(folder):
            yield from walk(folder, depth, wanted)


def read_settings(path: Path) -> bytes:
    """An agent's small file; empty if missing or unreadable. Links are followed, as dotfile managers make them."""
    try:
        return read_start(path.resolve(), _MAX_SETTINGS_BYTES)
    except (OSError, RuntimeError, ValueError):
        return b""


def read_object(path: Path) -> dict[str, Any]:
    """An agent's JSON file, which may have comments and trailing commas; empty if it is missing or unreadable."""
    return _parsed(path, version) if (version := version_of(path)) else {}


def read_toml(path: Path, keys: tuple[str, ...]) -> dict[str, Any]:
    """The same for TOML. Only these keys stay in memory, since such a file can hold a credential."""
    return _parsed_toml(path, keys, version) if (version := version_of(path)) else {}


@lru_cache(maxsize=8)
def _parsed_toml(path: Path, keys: tuple[str, ...], _version: Version) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_settings(path).decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return {}
    return {key: settings[key] for key in keys if key in settings}


@lru_cache(maxsize=16)
def _parsed(path: Path, _version: Version) -> dict[str, Any]:
    """Cached, since settings are asked for at every round. Callers share the result, and must not change it."""
    text = read_settings(path)
    try:
        return as_object(json.decode(text))
    except (ValueError, RecursionError):
        return as_object(_TRAILING_COMMA.sub(rb"\1", _COMMENT.sub(rb"\1", text)))
