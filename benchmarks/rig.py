"""The real daemon, observed through the kernel and through `status.json`."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.home import PROGRAM, BenchmarkError, Home
from benchmarks.transcripts import Transcript

_PATIENCE_SECONDS = 180
_LOOK_SECONDS = 0.001
_QUIET_SECONDS = 0.03  # longer than the daemon's own pause after a file event
_QUIET_CPU_SECONDS = 0.0001


class Daemon:
    def __init__(self, home: Home, process: "subprocess.Popen[bytes]") -> None:
        self._home, self._process = home, process
        self._proc = Path(f"/proc/{process.pid}")
        self._seen: tuple[int, int] | None = None
        self._status: dict[str, Any] = {}

    def cpu(self) -> float:
        """Seconds so far: of all threads, ended ones too, and of the children that it has waited for."""
        own = time.clock_gettime(~self._process.pid << 3 | 2)  # the id that clock_getcpuclockid(3) gives
        fields = (self._proc / "stat").read_text().rpartition(")")[2].split()
        return own + (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def io(self, counter: str) -> int:
        return self._number("io", counter)

    def memory(self, counter: str = "VmRSS") -> int:
        return self._number("status", counter) * 1024

    def sessions(self) -> dict[str, dict[str, Any]]:
        path = self._home.state / "status.json"
        with suppress(FileNotFoundError):
            found = path.stat()
            if (stamp := (found.st_mtime_ns, found.st_ino)) != self._seen:
                self._seen, self._status = stamp, msgspec.json.decode(path.read_bytes())
        return {session["id"]: session for session in self._status.get("sessions", ())}

    def shows(self, transcript: Transcript) -> bool:
        session = self.sessions().get(transcript.id)
        return session is not None and (session["turns"], session["tokens"]) == (transcript.turns, transcript.reported)

    def catch_up(self, transcripts: Sequence[Transcript]) -> None:
        self.wait("the sessions to appear in status.json", lambda: all(map(self.shows, transcripts)))
        self.settle()

    def cpu_for(self, transcript: Transcript, piece: bytes) -> float:
        before, read = self.cpu(), self.io("rchar")
        transcript.append(piece)
        self.wait("a message to be read", lambda: self.io("rchar") >= read + len(piece))
        self.settle()
        return self.cpu() - before

    def settle(self) -> None:
        """Waits for work that follows the status file, such as notes."""

        def is_quiet() -> bool:
            before = self.cpu()
            time.sleep(_QUIET_SECONDS)
            return self.cpu() - before < _QUIET_CPU_SECONDS and not self._is_busy()

        self.wait("the daemon to come to rest", is_quiet)

    def wait(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            if self._process.poll() is not None:
                raise BenchmarkError(f"the daemon exited: {(self._home.path / 'daemon.log').read_text()[-300:]}")
            if time.monotonic() > deadline:
                raise BenchmarkError(f"gave up waiting for {what}")
            time.sleep(_LOOK_SECONDS)

    def has_started(self) -> bool:
        self.sessions()
        return self._status.get("pid") == self._process.pid

    def check_health(self) -> None:
        """A degraded daemon may be doing less than the benchmark assumes."""
        self.sessions()
        if problems := self._status.get("problems"):
            raise BenchmarkError(f"the daemon reports: {problems[0]['message']}")

    def _is_busy(self) -> bool:
        """A thread that waits for a core or for the disk uses no CPU either."""
        with suppress(FileNotFoundError, ProcessLookupError):
            return any(stat.read_text().rpartition(") ")[2][0] in "RD" for stat in self._proc.glob("task/*/stat"))
        return True

    def _number(self, file: str, name: str) -> int:
        lines = (self._proc / file).read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))


@contextmanager
def running_daemon(home: Home) -> Iterator[Daemon]:
    with (
        (home.path / "daemon.log").open("ab") as log,
        subprocess.Popen(
            [PROGRAM, "run"], env=home.environment, cwd=home.path, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        ) as process,
    ):
        try:
            daemon = Daemon(home, process)
            daemon.wait("the daemon to start", daemon.has_started)
            yield daemon
            daemon.check_health()
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_PATIENCE_SECONDS)
            process.kill()
