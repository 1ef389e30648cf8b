"""The stored form of a project's memory. All text in it is already redacted."""

from typing import Literal, TypeAlias

from msgspec import Struct, field

IncidentKind: TypeAlias = Literal["three-strikes", "loop", "repeat", "fix", "handoff"]
Category: TypeAlias = Literal["architecture", "conventions", "gotchas", "integrations"]
CATEGORIES: tuple[Category, ...] = ("architecture", "conventions", "gotchas", "integrations")


class Incident(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """An entry of the `events` document."""

    key: str  # the same whenever the same thing is recorded again
    time: str  # ISO 8601, UTC
    session: str
    agent: str
    kind: IncidentKind
    signature: str
    summary: str
    line: int = 0
    action: str = ""  # the kind of command that failed
    ending: str = ""
    fix: str = ""

    @property
    def is_alert(self) -> bool:
        return self.kind in ("three-strikes", "loop")


class Choice(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """An entry of the `decisions` document."""

    key: str
    time: str
    session: str
    line: int
    by: Literal["user", "agent"]
    text: str
    uncertain: bool = False
    why: str = ""
    alternatives: tuple[str, ...] = ()


class Lesson(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """An entry of the `patterns` document."""

    id: str
    text: str
    category: Category
    source: Literal["remember", "correction", "fix"]
    approved: bool  # the user said it or approved it
    used: str  # when it last came up
    uses: int = 1
    place: str = ""  # file or file:line


class Memory(Struct, forbid_unknown_fields=True):
    version: int = 1
    incidents: list[Incident] = field(default_factory=list)  # oldest first
    choices: list[Choice] = field(default_factory=list)
    lessons: list[Lesson] = field(default_factory=list)
    counted: list[str] = field(default_factory=list)  # keys of the occasions that lessons were drawn from
    removed: list[str] = field(default_factory=list)  # ids that are never learned again


class Greeting(Struct):
    """What the start hook reads."""

    version: int
    warning: str
    warning_until: int  # seconds since the epoch
    lessons: list[str]
