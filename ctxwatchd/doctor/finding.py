"""One line of `doctor`'s verdict. These fields are the public JSON of `doctor --json`."""

from typing import Literal, TypeAlias

from msgspec import Struct

# `broken`: something that was asked for does not happen. `warning`: it happens, but worse than it could.
Level: TypeAlias = Literal["ok", "note", "warning", "broken"]


class Finding(Struct, frozen=True):
    check: str
    level: Level
    message: str
    remedy: str = ""


class Examination(Struct, frozen=True, kw_only=True):
    version: int = 1
    ctxwatchd: str
    python: str
    system: str
    broken: bool
    findings: list[Finding]
