"""`status.json` and the prompt file, and whether the daemon that writes them is running."""

import fcntl
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

import ctxwatchd
from ctxwatchd.errors import UserError
from ctxwatchd.session.activity import LIVE_STATES
from ctxwatchd.session.view import View
from ctxwatchd.status.dismissals import dismissals, with_dismissal
from ctxwatchd.status.prompt_file import HEARTBEAT_SECONDS, render_prompt_file, render_tally
from ctxwatchd.storage.files import make_private_folder, try_lock, write_private
from ctxwatchd.storage.layout import LOCK, PROMPT, STATUS, TALLY
from ctxwatchd.storage.paths import state_folder

_LOCK_BYTES = 200
_LOCK_PATIENCE_SECONDS = 1  # a command that only looks holds the lock for an instant


class Problem(msgspec.Struct, frozen=True):
    """Something that the daemon is working around."""

    topic: str
    message: str
    path: str | None = None  # the project or transcript concerned


class Status(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    pid: int | None
    sessions: Sequence[View]
    problems: Sequence[Problem] = ()


class StatusWriter:
    """Holds the lock that makes this the only daemon, for the rest of the process's life."""

    def __init__(self) -> None:
        self._folder = state_folder()
        self._lock, self._lock_path = _take_lock(), str(self._folder / LOCK)
        self._failing = False
        self._inscribe("")
        self._prompt = self._tally = ""
        self._live = False
        self._beat = 0.0

    def write(self, views: Sequence[View], problems: Sequence[Problem]) -> int:
        """Returns its size."""
        status = msgspec.json.encode(Status(pid=os.getpid(), sessions=views, problems=problems))
        self._replace(STATUS, status)
        if self._failing:
            self._inscribe("")
        return len(status)

    def write_for_prompts(self, views: Sequence[View]) -> None:
        prompt, tally = render_prompt_file(os.getpid(), views), render_tally(views)
        if tally != self._tally:
            self._replace(TALLY, tally)
        if prompt != self._prompt:
            self._replace(PROMPT, prompt)
        self._prompt, self._tally = prompt, tally
        self._live = bool(tally.strip()) or any(view.state in LIVE_STATES for view in views)

    def has_lost_its_lock(self) -> bool:
        """Whether the lock file is gone or replaced (say, with the state directory), so a second daemon could start."""
        try:
            return os.stat(self._lock_path).st_ino != os.fstat(self._lock).st_ino
        except FileNotFoundError:
            return True
        except OSError:
            return False

    def heartbeat(self, now: float) -> None:
        if self._live and abs(now - self._beat) >= HEARTBEAT_SECONDS:
            self._beat = now
            with suppress(OSError):
                os.utime(self._folder / PROMPT)

    def close(self) -> None:
        with suppress(OSError):
            (self._folder / PROMPT).unlink()
            (self._folder / TALLY).unlink()

    def _replace(self, name: str, content: str | bytes) -> None:
        try:
            write_private(self._folder / name, content)
        except OSError as error:
            self._inscribe(f"cannot write to the state directory ({error.strerror}), so these figures are out of date")
            raise

    def _inscribe(self, trouble: str) -> None:
        """Overwriting the lock file takes no new space, so this gets through on a full disk."""
        self._failing = bool(trouble)
        with suppress(OSError):
            os.pwrite(self._lock, f"{os.getpid()}\n{trouble}".encode().ljust(_LOCK_BYTES)[:_LOCK_BYTES], 0)


def _take_lock() -> int:
    make_private_folder(state_folder())
    descriptor = os.open(state_folder() / LOCK, os.O_RDWR | os.O_CREAT | os.O_CLOEXEC, 0o600)
    if not try_lock(descriptor, _LOCK_PATIENCE_SECONDS):
        pid = os.read(descriptor, 20).decode("ascii", "replace").partition("\n")[0]
        os.close(descriptor)
        raise UserError(f"the daemon is already running (pid {pid or 'unknown'})")
    return descriptor


def daemon_is_running() -> bool:
    try:
        with (state_folder() / LOCK).open("rb") as lock:
            return not try_lock(lock.fileno(), 0, fcntl.LOCK_SH)
    except OSError:
        return False


def read_status() -> Status | None:
    """What the running daemon last wrote; None if it is down."""
    if not daemon_is_running():
        return None
    pid, _, trouble = (state_folder() / LOCK).read_text("utf-8", "replace").strip().partition("\n")
    status = last_status() or Status(pid=int(pid) if pid.isdecimal() else None, sessions=())
    return replace(status, problems=[*status.problems, Problem("storage", trouble)]) if trouble else status


def last_status() -> Status | None:
    """Whether or not the daemon that wrote it still runs."""
    with suppress(OSError, ValueError):
        return msgspec.json.decode((state_folder() / STATUS).read_bytes(), type=Status)
    return None


def last_status_time() -> float:
    try:
        return (state_folder() / STATUS).stat().st_mtime
    except OSError:
        return 0.0


def daemon_predates_install() -> bool:
    """The daemon writes its lock file once, at its start; an installer makes the package's folder anew."""
    try:
        return (state_folder() / LOCK).stat().st_mtime < Path(ctxwatchd.__file__).parent.stat().st_mtime
    except OSError:
        return False


def sessions_now() -> Status:
    """From the daemon, or without it from the transcripts; with what has just been dismissed."""
    if (status := read_status()) is None:
        from ctxwatchd.reading.lookup import recent_sessions
        from ctxwatchd.settings.load import load_settings

        settings = load_settings()
        found = recent_sessions(settings, hours=settings.sessions.recent_hours)
        status = Status(pid=None, sessions=[survey.view for survey in found])
    marks = dismissals()
    return replace(status, sessions=[with_dismissal(view, marks) for view in status.sessions])
