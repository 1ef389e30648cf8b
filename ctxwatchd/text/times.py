"""Times as text, and back."""

from contextlib import suppress
from datetime import UTC, datetime


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def local_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds).astimezone():%Y-%m-%d %H:%M}"


def epoch_of(iso: str) -> float:
    """0 for a time that is missing or makes no sense."""
    with suppress(ValueError, OverflowError, OSError):
        seconds = datetime.fromisoformat(iso).timestamp()
        if 0 < seconds < 1e10:
            return seconds
    return 0.0


def span(seconds: float) -> str:
    """Such as 45s, 12m, 3h or 2d."""
    for size, unit in ((86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def clock_time(seconds: float, now: float) -> str:
    """Local, such as 14:00, or Fri 14:00 if that is a day or more away."""
    moment = datetime.fromtimestamp(seconds).astimezone()
    return f"{moment:%H:%M}" if abs(seconds - now) < 23 * 3600 else f"{moment:%a %H:%M}"
