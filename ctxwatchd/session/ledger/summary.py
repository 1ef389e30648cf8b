"""The account that stands for an earlier part of the work: a compaction's summary, or a note handed over."""

import re

from msgspec import Struct

from ctxwatchd.notes.sections import Topic
from ctxwatchd.text.sentences import length, without_code

_MAX_BYTES = 12_000
_MAX_FILES_BYTES = 2_000  # the ledger has its own list of files
_MAX_HEADING_CHARS = 60
_FRESH_CALLS = 5
_OVERTAKING_CALLS = 30
_MAX_PARTS = 40
_MIN_SECTIONS = 4  # with fewer after the goal, they are not the summary proper


# Agents ask for their summaries in English, so the headings are English whatever the language of the work.
_TOPICS: tuple[tuple[Topic, tuple[str, ...]], ...] = (
    ("quotes", ("user messages",)),
    ("rules", ("constraint", "preference", "instruction")),
    ("pending", ("pending", "remaining", "remains", "to do", "todo", "blocked", "open ", "task state")),
    ("present", ("current work", "current state", "next step", "in progress", "current plan")),
    ("goal", ("request", "intent", "goal", "objective", "overview")),
    ("errors", ("error", "failed")),
    ("findings", ("concept", "decision", "knowledge", "problem solving", "context", "discover", "technical")),
    ("files", ("file", "artifact")),
)
_HEADING = re.compile(r"#{1,3} (.++)|\d{1,2}\. \**+([^:*]++)[:*]++|\*\*([^*]++)\*\*:?|\s*+<([a-z_]++)>")
_FRAMING = ("being continued", "full transcript", "continue the conversation", "another language model")


class Part(Struct, array_like=True):
    topic: Topic
    text: str


class KeptSummary(Struct):
    parts: list[Part]
    step: int
    line: int
    calls_since: int = 0
    turn_finished: bool = False  # since, and with work in it

    @property
    def overtaken(self) -> bool:
        """Whether so much has happened since that what it calls pending is as likely to be done."""
        return self.turn_finished or self.calls_since > _OVERTAKING_CALLS

    @property
    def is_fresh(self) -> bool:
        """Whether what it calls the present still is."""
        return self.calls_since <= _FRESH_CALLS


def parts_of(text: str) -> list[Part]:
    sections: list[tuple[Topic, list[str]]] = [("other", [])]
    for line in without_code(text).split("\n"):
        if not line:
            continue
        if line[0] in " -" and "<" not in line[:8]:
            sections[-1][1].append(line)
        elif topic := _topic(line):
            sections.append((topic, []))
        elif not line.lstrip().startswith("</") and not any(map(line.lower().__contains__, _FRAMING)):
            sections[-1][1].append(line)
    # What precedes the goal is the model's draft of the same content.
    start = max((index for index, (topic, _) in enumerate(sections) if topic == "goal"), default=0)
    if len(sections) - start < _MIN_SECTIONS:
        start = 0
    return bounded([Part(topic, "\n".join(lines).strip("\n")) for topic, lines in sections[start:] if any(lines)])


def _topic(line: str) -> Topic | None:
    """What follows this line, if it is a heading."""
    heading = _HEADING.fullmatch(line.rstrip()) if len(line) <= _MAX_HEADING_CHARS else None
    if not heading:
        return None
    title = heading[heading.lastindex or 0].lower().replace("_", " ")
    for topic, words in _TOPICS:
        if any(map(title.__contains__, words)):
            return topic
    return "other" if line.startswith(("# ", "## ", "<")) else None


def bounded(parts: list[Part]) -> list[Part]:
    """Shortens the longest parts, so that the short ones at the end, which say what is open, stay whole."""
    parts = parts[:_MAX_PARTS]
    room = _MAX_BYTES
    for done, part in enumerate(sorted(parts, key=lambda part: len(part.text))):
        share = min(room // (len(parts) - done), _MAX_FILES_BYTES if part.topic == "files" else room)
        if length(part.text) > share:
            head = part.text[: share * len(part.text) // length(part.text)]
            part.text = head.rpartition("\n")[0] or head
        room -= length(part.text)
    return parts
