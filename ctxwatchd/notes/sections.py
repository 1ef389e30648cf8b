"""The note's sections: the one table that writing a note, the reminder and reading a note back all follow."""

from enum import Flag, StrEnum, auto
from typing import Literal, Self, TypeAlias

TITLE = "# Crash Context — "
ACCOUNT_LABEL = "Saved by hand at "
CARRY_ON = "Carry on: "  # opens a planned handoff, so that the next agent's list of threads shows its subject
EARLIER_TODOS = "Earlier task list"
ALL_DONE = "Ask the user what is next."
SUBJECT = "About: "
# What stands below a message of the user's.
ANSWERING, REFUSING, PASTED, REFERRING = "In answer to the agent: ", "Turning down: ", "Pasted: ", "The agent's list:"

# What a passage of a note, or of a compaction's summary, is about.
Topic: TypeAlias = Literal[
    "goal", "rules", "quotes", "todos", "pending", "present", "errors", "findings", "files", "other"
]


class Shown(Flag):
    ALWAYS = auto()  # its heading is promised, and stands even with nothing under it
    QUICK = auto()  # in a quick save
    REMINDER = auto()  # after a compaction
    FULL_ONLY = 0


class Section(StrEnum):
    """In order: the heading, where it is shown, and what its lines are taken for when a note is read back."""

    shown: Shown
    topic: Topic | None

    ROLE = "Current Role", Shown.ALWAYS | Shown.QUICK
    MOVED = "Moved Since This Note", Shown.FULL_ONLY
    DROPPED = "Dropped by the Last Compaction", Shown.QUICK | Shown.REMINDER, "pending"
    TASK = "Current Task", Shown.ALWAYS | Shown.QUICK, "goal"
    INSTRUCTIONS = "Standing Instructions", Shown.QUICK | Shown.REMINDER, "rules"
    PROGRESS = "Progress", Shown.QUICK, "other"
    UNFINISHED = "Unfinished", Shown.ALWAYS | Shown.QUICK | Shown.REMINDER, "pending"
    BLOCKERS = "Blockers", Shown.REMINDER, "pending"
    DECISIONS = "Key Decisions", Shown.ALWAYS | Shown.REMINDER, "findings"
    DETOURS = "Ways Round This Machine", Shown.REMINDER, "errors"
    FILES = "Files", Shown.FULL_ONLY, "files"
    EARLIER = "Earlier Work", Shown.FULL_ONLY
    QUESTION = "User's Last Question", Shown.ALWAYS | Shown.QUICK
    NEXT = "Suggested Next Steps", Shown.ALWAYS | Shown.QUICK, "present"

    def __new__(cls, heading: str, shown: Shown = Shown.FULL_ONLY, topic: Topic | None = None) -> Self:
        section = str.__new__(cls, heading)
        section._value_, section.shown, section.topic = heading, shown, topic
        return section


def sections_shown(where: Shown) -> tuple[Section, ...]:
    return tuple(section for section in Section if where in section.shown)
