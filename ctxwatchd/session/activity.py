"""Whether a session is working, waiting or over."""

from typing import Literal, TypeAlias

from ctxwatchd.settings.sections import Sessions

State: TypeAlias = Literal["working", "waiting", "stalled", "crashed", "ended"]
LIVE_STATES = ("working", "waiting", "stalled")

# What the transcript alone shows. `state_of` adds time and the process.
Phase: TypeAlias = Literal[
    "working",
    "replied",  # the model spoke last; some clients never say that the turn is over
    "asking",
    "waiting",
    "overflowed",  # the turn ended on an overflow that the agent did not rescue
    "closed",
]

# What a client says of itself; empty if it says nothing.
Doing: TypeAlias = Literal["", "busy", "idle", "permission", "answer"]

_REPLY_SETTLES_SECONDS = 60


def state_of(phase: Phase, process: str, silent_seconds: float, rules: Sessions) -> State:
    if phase == "overflowed" or (process == "died" and phase != "closed"):
        return "crashed"
    if phase == "closed" or process == "exited":
        return "ended"
    if silent_seconds >= rules.ended_minutes * 60 and process != "running":
        return "ended"
    if phase == "working":
        return "stalled" if silent_seconds >= rules.stalled_minutes * 60 else "working"
    if phase == "replied" and silent_seconds < _REPLY_SETTLES_SECONDS:
        return "working"
    return "waiting"
