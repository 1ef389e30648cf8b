"""Reads an API's last word: whether it is a usage limit, and when that ends. What cannot be read is not guessed."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo

_LIMIT = re.compile(
    r"(?i)(?:usage|rate|session|weekly|daily|hour|spend(?:ing)?|your(?: \w{1,20})?)[ _-]limit|limit reached"
    r"|out of (?:extra )?(?:usage|credits)|quota(?![a-z])"
    r"|resource.exhausted|credit balance|too many requests|(?:error|status|code)\W{1,3}429"
)
_EPOCH = re.compile(r"limit reached\|(\d{10})\b")
_CLOCK = re.compile(
    r"(?i)(?:resets?|try again)(?: at| on)? (?:([a-z]{3})[a-z]{0,6} (\d{1,2})(?:st|nd|rd|th)?(?:, (\d{4}))?"
    r"(?:,| at)? )?(\d{1,2})(?::(\d\d))? ?([ap]m)?"
    r"(?: ?\(([^()]{1,60})\)| ?((?-i:[A-Z]{1,5}\b(?:[+-]\d+)?)|[+-]\d+))?"
)
_UNITS = {
    "w|weeks?": 604_800,
    "d|days?": 86_400,
    "h|hours?|hrs?": 3_600,
    "m|minutes?|mins?": 60,
    "s|seconds?|secs?": 1,
    "ms|milliseconds?": 0.001,
}
_PART = rf"(\d{{1,6}}(?:\.\d{{1,12}})?) ?({'|'.join(_UNITS)})(?![a-z])"
_DURATION = re.compile(rf"(?i)(?:resets?|try again|retry) (?:in|after) ((?:{_PART},? ?(?:and )?){{1,5}})")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def is_limit(error: str) -> bool:
    return _LIMIT.search(error) is not None


def reset_time(error: str, said_at: float) -> float:
    """Seconds since the epoch, or 0."""
    if found := _EPOCH.search(error):
        return float(found[1])
    if said_at and (found := _DURATION.search(error)):
        parts = re.findall(_PART, found[1].lower())
        return said_at + sum(
            float(count) * seconds
            for count, unit in parts
            for names, seconds in _UNITS.items()
            if re.fullmatch(names, unit)
        )
    if said_at and (found := _CLOCK.search(error)):
        with suppress(ValueError, LookupError, OSError):
            return _next_such_time(found, said_at)
    return 0.0


def _next_such_time(found: re.Match[str], said_at: float) -> float:
    month, day, year, hour, minute, half, zone, short_zone = found.groups()
    zone = zone or ("UTC" if short_zone in ("UTC", "GMT", "Z") else None)
    if short_zone and not zone:  # such as CST, which is three zones
        return 0.0
    if not (half or minute) or (half and not 1 <= int(hour) <= 12):
        return 0.0
    # Without a zone it is this machine's, whose clock the client read.
    now = datetime.fromtimestamp(said_at, _zone(zone) if zone else None)
    hour = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    then = now.replace(hour=hour, minute=int(minute or 0), second=0, microsecond=0)
    if month:
        number = _MONTHS.index(month.lower()) + 1
        then = then.replace(year=int(year or now.year + (number < now.month)), month=number, day=int(day))
    elif then < now.replace(second=0, microsecond=0):
        then += timedelta(days=1)
    return then.timestamp()


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo  # seldom needed, and slow to import

    return ZoneInfo(name)
