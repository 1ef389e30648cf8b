"""Times that agents write as numbers."""

from datetime import UTC, datetime


def as_milliseconds(value: object) -> int:
    """A time in milliseconds since the epoch; 0 for anything that cannot be one."""
    return int(value) if isinstance(value, int | float) and 0 < value < 1e14 else 0


def iso_of(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
