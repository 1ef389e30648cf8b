"""A temporary home with a real daemon in it. Nothing of the user's is read, written or notified."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ctxwatchd.errors import UserError
from ctxwatchd.session.view import View
from ctxwatchd.status.file import Status
from ctxwatchd.storage.layout import STATUS
from ctxwatchd.text.clean import label

FoundT = TypeVar("FoundT")

_PATIENCE_SECONDS = 60  # spent only if something is wrong
_LOOK_SECONDS = 0.02
_INHERITED = ("PATH", "TZ", "TERM", "LD_LIBRARY_PATH", "PYTHONHOME")
_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_CTXWATCHD = (sys.executable, "-m", "ctxwatchd")


class Sandbox:
    def __init__(self, home: Path, stack: ExitStack) -> None:
        self.home, self._stack = home, stack
        self._events, self._log, self._state = home / "events.jsonl", home / "daemon.log", home / "state"
        self._environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "HOME": str(home),
            "XDG_STATE_HOME": str(self._state),
            # Another HOME would lose a package that was installed with `pip install --user`.
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "PYTHONUTF8": "1",
            "CTXWATCHD_WATCH__POLL_SECONDS": "0.1",
            "CTXWATCHD_NOTIFICATIONS__DESKTOP": "false",
            "CTXWATCHD_NOTIFICATIONS__NEEDS_AFTER_SECONDS": "0",
            "CTXWATCHD_NOTIFICATIONS__COMMAND": json.dumps(["/bin/sh", "-c", 'cat >>"$0"', str(self._events)]),
        }
        self._daemon = self._start((*_CTXWATCHD, "run"))
        self.wait_for("its start", self._status)

    def start_stand_in(self) -> "subprocess.Popen[bytes]":
        """A process that does nothing, and can be killed in an agent's name."""
        return self._start(("/bin/sh", "-c", "read line"))

    def ctxwatchd(self, *arguments: str, cwd: Path, **variables: str) -> str:
        done = self.run((*_CTXWATCHD, *arguments), cwd, **variables)
        if done.returncode:
            raise UserError(f"`ctxwatchd {arguments[0]}` failed in the demo: {label(done.stderr, 400)}")
        return done.stdout

    def git(self, *arguments: str, cwd: Path) -> str | None:
        """None without git."""
        with suppress(FileNotFoundError):
            done = self.run(("git", *arguments), cwd)
            return None if done.returncode else done.stdout
        return None

    def run(self, command: Sequence[str], cwd: Path, **variables: str) -> "subprocess.CompletedProcess[str]":
        environment = self._environment | variables
        return subprocess.run(
            command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )

    def view(self, session_id: str, what: str, holds: Callable[[View], object]) -> View:
        """The daemon's own account of a session, once it `holds`."""

        def look() -> View | None:
            return next((view for view in self._status().sessions if view.id == session_id and holds(view)), None)

        return self.wait_for(what, look)

    def notification(self, topic: str) -> dict[str, Any]:
        def look() -> dict[str, Any] | None:
            events = map(json.loads, self._events.read_bytes().split(b"\n")[:-1])
            return next((event for event in events if event["event"] == topic), None)

        return self.wait_for(f"the {topic} notification", look)

    def wait_for(self, what: str, look: Callable[[], FoundT | None]) -> FoundT:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline and self._daemon.poll() is None:
            with suppress(FileNotFoundError):
                if found := look():
                    return found
            time.sleep(_LOOK_SECONDS)
        last_words = self._log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        raise UserError(f"the demo's daemon never got to {what}. Its log ends: {label(last_words, 400)}")

    def _status(self) -> Status:
        return msgspec.json.decode((self._state / "ctxwatchd" / STATUS).read_bytes(), type=Status)

    def _start(self, command: Sequence[str]) -> "subprocess.Popen[bytes]":
        with self._log.open("ab") as log:
            # In a process group of its own: killing it also ends a notifying command, and Ctrl-C reaches only us.
            process = subprocess.Popen(
                command,
                cwd=self.home,
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._stack.callback(_end, process)
        return process


@contextmanager
def sandbox() -> Iterator[Sandbox]:
    """Leaves no process and no file, also after Ctrl-C, SIGTERM or a closed terminal."""
    with ExitStack() as stack:
        for number in _ENDING_SIGNALS:
            stack.callback(signal.signal, number, signal.signal(number, _interrupt))
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ctxwatchd-demo-", ignore_cleanup_errors=True))
        try:
            yield Sandbox(Path(folder).resolve(), stack)
        finally:
            _ignore_signals()


def _interrupt(number: int, frame: object) -> None:
    _ignore_signals()  # a second Ctrl-C must not cut the cleaning short
    raise KeyboardInterrupt


def _ignore_signals() -> None:
    for number in _ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Kills it, as it has nothing to save. One that was already waited for is not: its pid may have been reused."""
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
