"""What is degraded at present. Each problem is logged once, and shown by `status` until it clears."""

from collections.abc import Collection
from typing import Literal, TypeAlias

from ctxwatchd.daemon.logs import log
from ctxwatchd.status.file import Problem
from ctxwatchd.text.clean import printable

Topic: TypeAlias = Literal[
    "settings",
    "watches",
    "sessions",
    "transcript",
    "database",
    "storage",
    "stored",
    "project",
    "desktop",
    "command",
    "push",
    "internal",
]
_MAX_PROBLEMS = 50
_FIRST_RETRY_SECONDS = 1
_LAST_RETRY_SECONDS = 60


class Problems:
    def __init__(self) -> None:
        self._open: dict[tuple[str, str | None], Problem] = {}
        self.changed = False

    def report(self, topic: Topic, message: str, path: str | None = None) -> None:
        """An empty message clears the problem."""
        key, known = (topic, path), self._open.get((topic, path))
        if not message:
            if known:
                del self._open[key]
                self.changed = True
                log.info("recovered", topic=topic, path=known.path)
        elif not known or known.message != printable(message):
            if not known and len(self._open) >= _MAX_PROBLEMS and path:
                return  # the limit applies only to problems with a path; the few others are always kept
            self._open[key] = problem = Problem(topic, printable(message), path and printable(path))
            self.changed = True
            log.warning("degraded", topic=topic, why=problem.message, path=problem.path)

    def keep_projects(self, projects: Collection[str]) -> None:
        """Drops the problems of projects that have no session any more."""
        for topic, path in list(self._open):
            if (
                topic == "project"
                and path
                and not any(f"{path}/".startswith(f"{project.rstrip('/')}/") for project in projects)
            ):
                self.report("project", "", path)

    def is_open(self, topic: Topic) -> bool:
        return (topic, None) in self._open

    def all(self) -> list[Problem]:
        return list(self._open.values())


class Backoff:
    """Spaces out the retries of something that keeps failing."""

    def __init__(self) -> None:
        self._delay = 0.0
        self.until = 0.0  # on the monotonic clock

    def failed(self, now: float) -> None:
        self._delay = min(max(self._delay * 2, _FIRST_RETRY_SECONDS), _LAST_RETRY_SECONDS)
        self.until = now + self._delay

    def succeeded(self) -> None:
        self._delay = self.until = 0.0
