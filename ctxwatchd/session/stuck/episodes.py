"""What the detectors find."""

from typing import Literal, TypeAlias

from msgspec import Struct, field

Ending: TypeAlias = Literal["", "solved", "changed", "moved on", "rewound"]
ENDINGS = {
    "": "Not seen to be solved.",
    "solved": "Solved.",
    "changed": "The error changed or shrank.",
    "moved on": "The work moved on, with no sign of a fix.",
    "rewound": "The conversation was rewound.",
}


class Attempt(Struct, frozen=True, omit_defaults=True):
    """One approach and what came of it."""

    line: int
    call: str  # the command, or the tool and its target
    result: str
    intent: str = ""  # what the agent said just before
    edited: tuple[str, ...] = ()  # since the attempt before
    ran: tuple[str, ...] = ()


class Episode(Struct):
    kind: Literal["three-strikes", "loop", "complaints", "uncertainty"]
    line: int  # where it fired
    signature: str
    summary: str  # one safe line
    open: bool = True
    ending: Ending = ""
    time: str = ""
    count: int = 1  # tries or rounds so far
    action: str = ""  # the kind of command that fails, such as "go test"
    hang: bool = False
    error: str = ""
    tests: tuple[str, ...] = ()
    place: str = ""  # file:line
    files: list[str] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)  # the first and the latest few
    hypothesis: str = ""  # the agent's own words
    fix: str = ""  # what came between the last failure and the success
    alternatives: tuple[str, ...] = ()  # of an uncertainty
    last_call: int = 0  # the number of the tool call at which it was last seen
    last_turn: int = 0

    def close(self, ending: Ending) -> None:
        self.open, self.ending = False, ending


class Fix(Struct, frozen=True):
    """A failure that was repeated, and then went away."""

    line: int
    time: str
    signature: str
    count: int
    call: str
    action: str
    error: str
    remedy: str
    place: str
    alerted: bool


class Repeat(Struct, frozen=True):
    """An approach that came round a second time. It is logged, and alerts nobody."""

    line: int
    time: str
    signature: str
    summary: str
