"""Whether a restart with nothing new reads transcripts again. The kernel tells which files are opened."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from watchdog.events import FileOpenedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from benchmarks.home import BenchmarkError, Home, temporary_home
from benchmarks.options import SESSIONS, Options
from benchmarks.rig import running_daemon
from benchmarks.table import MB, Row
from benchmarks.transcripts import Transcript

_LINGER_SECONDS = 6  # past the slowest of the daemon's polls


class _Start(NamedTuple):
    opened: int  # transcripts
    read: int  # bytes of any file, Python's own and the database included
    cpu: float


class _Opened(FileSystemEventHandler):
    def __init__(self) -> None:
        self.paths: set[str | bytes] = set()

    def on_opened(self, event: FileSystemEvent) -> None:
        self.paths.add(event.src_path)


def measure(options: Options) -> Iterator[Row]:
    with temporary_home() as home:
        sessions = [home.session(options.scaled(MB), running=number % 2 == 0) for number in range(SESSIONS)]
        first, second = _start(home, sessions), _start(home, sessions)
    if first.opened != SESSIONS:
        raise BenchmarkError(f"the first start was seen to open only {first.opened} transcripts")
    figure = (
        f"{second.opened} of {SESSIONS} transcripts opened; {second.read / MB:.0f} MB of any file read "
        f"and {second.cpu:.1f} s of CPU (first start: {first.read / MB:.0f} MB, {first.cpu:.1f} s)"
    )
    yield Row("Restart with nothing new", figure, "Reads no transcript again", not second.opened)


def _start(home: Home, sessions: Sequence[Transcript]) -> _Start:
    opened, observer = _Opened(), Observer()
    observer.schedule(opened, str(home.projects), recursive=True, event_filter=[FileOpenedEvent])
    observer.start()
    try:
        with running_daemon(home) as daemon:
            daemon.catch_up(sessions)
            time.sleep(_LINGER_SECONDS)
            read, cpu = daemon.io("rchar"), daemon.cpu()
    finally:
        observer.stop()
        observer.join()
    return _Start(sum(str(session.path) in opened.paths for session in sessions), read, cpu)
