"""Notifications that the user has silenced for a while."""

from contextlib import suppress

from msgspec import Struct, field

from ctxwatchd.storage.layout import MUTES
from ctxwatchd.storage.paths import state_folder
from ctxwatchd.storage.records import Format

EVERYTHING = "*"


class _Mutes(Struct):
    version: int = 1
    until: dict[str, float] = field(default_factory=dict)  # session id, or EVERYTHING -> seconds since the epoch


FORMAT = Format(_Mutes)


def active_mutes(now: float) -> dict[str, float]:
    with suppress(OSError):
        mutes = FORMAT.read(state_folder() / MUTES).value or _Mutes()
        return {name: until for name, until in mutes.until.items() if until > now}
    return {}


def is_muted(session_id: str, now: float) -> bool:
    return not active_mutes(now).keys().isdisjoint((session_id, EVERYTHING))


def save_mutes(until: dict[str, float]) -> None:
    FORMAT.write(state_folder() / MUTES, _Mutes(until=until))
