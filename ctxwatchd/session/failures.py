"""Decides whether a call failed, and on what."""

from ctxwatchd.events import ToolResult
from ctxwatchd.session.observer import Call, Failure, Moment
from ctxwatchd.text.clean import digest, one_line

_EXCERPT_CHARS = 200


def diagnose(call: Call, result: ToolResult, at: Moment) -> Failure | None:
    if result.outcome not in ("failed", "timeout"):
        return None
    last_line = result.text.strip().rpartition("\n")[2]
    return Failure(digest(last_line or call.digest), one_line(at.quote(last_line, _EXCERPT_CHARS)))
