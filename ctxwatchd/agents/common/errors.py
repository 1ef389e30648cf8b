"""API failures, for agents that record only the provider's message."""

import re

from ctxwatchd.events import Event, Overflow, TurnEnd

_SEARCHED_CHARS = 2_000
_TOO_LONG = re.compile(
    r"prompt is too long|input is too long|context[_ ](?:length|window)[_ ]exceeded|maximum (?:context|prompt) length"
    r"|exceeds the (?:available )?context (?:window|size)|token count[^\n]{0,40}exceeds the (?:maximum|limit)"
)


def failure_events(message: str, *, overflow: bool = False) -> list[Event]:
    """The turn's end, after an overflow if the message says that the request was too long."""
    end = TurnEnd(error=message or "The request failed.")
    return [Overflow(), end] if overflow or is_overflow(message) else [end]


def is_overflow(message: str) -> bool:
    return bool(_TOO_LONG.search(message[:_SEARCHED_CHARS].lower()))
