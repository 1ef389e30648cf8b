"""Decides when `status.json` is written. It holds every session and is replaced whole, so changes are gathered."""

import time

from msgspec.structs import replace

from ctxwatchd.session.view import View
from ctxwatchd.status.file import Problem, StatusWriter

_BYTES_PER_SECOND = 1_000_000  # at most; with 50 sessions that is a write every 60 ms
_LATER_POLLS = 5


class Publisher:
    def __init__(self, writer: StatusWriter) -> None:
        self._writer = writer
        self.due = 0.0  # on the monotonic clock; 0 while the file is up to date
        self._views: list[View] = []
        self._problems: list[Problem] | None = None
        self._rests_until = 0.0

    def offer(self, views: list[View], problems: list[Problem], poll_seconds: float, *, at_once: bool = False) -> None:
        """To be called again at `due`. Raises OSError."""
        now, promised, self.due = time.monotonic(), self.due, 0.0  # after a failure, a time gone by would wake for ever
        self._writer.write_for_prompts(views)
        if views == self._views and problems == self._problems:
            return
        is_minor = problems == self._problems and len(views) == len(self._views) and _differ_little(views, self._views)
        due = now + _LATER_POLLS * poll_seconds if is_minor else self._rests_until
        due = min(promised or float("inf"), max(due, self._rests_until))
        if due > now and not at_once:
            self.due = due
        else:
            self._rests_until = now + self._writer.write(views, problems) / _BYTES_PER_SECOND
            self._views, self._problems = views, problems


def _differ_little(views: list[View], before: list[View]) -> bool:
    """Between two requests only the estimates and counts move."""
    by_id = {view.transcript: view for view in before}
    return all(view is (old := by_id.get(view.transcript)) or (old and _gist(view) == _gist(old)) for view in views)


def _gist(view: View) -> View:
    return replace(view, updated="", pending_tokens=0, percent=0.0, turns_left=None, tool_calls=0, phase="working")
