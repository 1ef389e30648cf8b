"""A temporary home with a clean environment, and commands run inside it."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.transcripts import Transcript

PROGRAM = Path(sys.executable).with_name("ctxwatchd")
# Any setting makes the daemon load pydantic. This one also keeps generated sessions off a real desktop.
_CONFIG = "[notifications]\ndesktop = false\n"
_SESSIONS_PER_PROJECT = 5
_COMMAND_SECONDS = 300


class BenchmarkError(Exception):
    """The figure would not mean what its row says."""


class Run(NamedTuple):
    cpu: float  # seconds, with the command's children
    wall: float
    stdout: str
    stderr: str


class Home:
    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self.path, self._cleanup = path, cleanup
        self.projects = path / ".claude/projects"
        self.state = path / ".local/state/ctxwatchd"
        self.config = path / ".config/ctxwatchd/config.toml"
        self.environment = {"HOME": str(path), "PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8"}
        self._sessions = 0
        for folder in (self.projects, self.projects.with_name("sessions"), self.config.parent):
            folder.mkdir(parents=True)

    def session(self, size: int, *, running: bool = False, unseen: bool = False) -> Transcript:
        """A generated session in a git repository. An `unseen` one is written outside the agent's folder."""
        project = self.path / f"work/shop{self._sessions // _SESSIONS_PER_PROJECT}"
        if not project.exists():
            project.mkdir(parents=True)
            self.run(["git", "init", "--quiet", project])
        self._sessions += 1
        transcript = Transcript(self.path / "unseen" if unseen else self.projects, project, self._sessions)
        if running:
            self._start_client(transcript)
        return transcript.grow_to(size)

    def copy_in(self, transcripts: Sequence[Path]) -> None:
        """Places Claude Code transcripts where the agent would keep them."""
        for number, path in enumerate(transcripts):
            (folder := self.projects / f"copy{number}").mkdir()
            shutil.copyfile(path, folder / path.name)

    def run(self, command: Sequence[str | Path], stdin: str = "", **variables: str) -> Run:
        before, began = _children_cpu(), time.perf_counter()
        done = subprocess.run(
            command,
            input=stdin,
            env=self.environment | variables,
            cwd=self.path,
            capture_output=True,
            text=True,
            timeout=_COMMAND_SECONDS,
        )
        if done.returncode:
            raise BenchmarkError(f"{' '.join(map(str, command))} failed: {done.stderr.strip()[-300:]}")
        return Run(_children_cpu() - before, time.perf_counter() - began, done.stdout, done.stderr)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """For ctxwatchd's code in this process."""
        with patch.dict(os.environ, self.environment, clear=True):
            yield

    def _start_client(self, transcript: Transcript) -> None:
        """A process stands in for the agent, so that the daemon has one to keep an eye on. It ends with its input."""
        client = self._cleanup.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=self.environment))
        entry = {"pid": client.pid, "sessionId": transcript.id, "cwd": str(transcript.project), "status": "idle"}
        (self.projects.with_name("sessions") / f"{client.pid}.json").write_text(json.dumps(entry))


@contextmanager
def temporary_home(config: str = "") -> Iterator[Home]:
    with TemporaryDirectory(prefix="ctxwatchd-bench-") as folder, ExitStack() as cleanup:
        home = Home(Path(folder).resolve(), cleanup)
        home.config.write_text(_CONFIG + config)
        yield home


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
