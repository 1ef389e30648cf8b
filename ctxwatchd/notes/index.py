"""A project's notes: which one its file shows, and how it lists the others."""

from collections.abc import Iterable

from msgspec import Struct, field

from ctxwatchd.notes.render.note import NOTE_CHARS, Account
from ctxwatchd.session.view import View
from ctxwatchd.text.clean import clip, one_line
from ctxwatchd.text.figures import short_id

_MAX_LISTED = 6
_LINE_CHARS = 130
_LIST_AND_MARKERS_CHARS = 980
SHELVED_NOTE_CHARS = NOTE_CHARS - _LIST_AND_MARKERS_CHARS  # so that the project's file as a whole keeps the limit


class NoteEntry(Struct, kw_only=True):
    """One session's note. Times are seconds since the epoch. The start hook reads these fields as plain JSON."""

    agent: str
    id: str
    transcript: str = ""
    task: str = ""
    state: str = "working"
    unfinished: bool = False
    steps: int = 0  # of the session, when the note was saved
    begun: float = 0.0
    active: float = 0.0  # when its transcript last changed
    saved: float = 0.0
    retired: bool = False  # resumed, or acknowledged by deleting the file; new work brings it back
    unlisted: bool = False  # kept in the state directory only
    offer_until: float = 0.0  # of a crash: until when the start hook may pass it on
    offered: bool = False
    handed_off: int = -1  # the turn in which `save` was last run; until the next, the work counts as unfinished
    export: str = ""
    accounts: list[Account] = field(default_factory=list)

    def follow(self, view: View, modified: float) -> None:
        self.task, self.state, self.active = view.task, view.state, modified
        self.unfinished = view.unfinished or self.handed_off == view.turns

    @property
    def is_listed(self) -> bool:
        return not (self.retired or self.unlisted)

    @property
    def stopped_unfinished(self) -> bool:
        return self.state == "crashed" or (self.unfinished and self.state in ("stalled", "ended"))


class Shelf(Struct):
    version: int = 1
    project: str | None = None
    entries: dict[str, NoteEntry] = field(default_factory=dict)  # by the name of the session's folder
    published: str = ""  # the path in the project that holds our block
    problem: str = ""  # why the last write into the project failed


def shown(shelf: Shelf) -> str | None:
    """The most recently saved, unless one stopped unfinished and no session begun since has earned a note."""
    standing = {key: entry for key, entry in shelf.entries.items() if entry.is_listed}
    holding = [key for key, entry in standing.items() if entry.stopped_unfinished and not successors(entry, shelf)]
    if holding:
        return max(holding, key=lambda key: standing[key].active)
    return max(standing, key=lambda key: standing[key].saved, default=None)


def successors(entry: NoteEntry, shelf: Shelf) -> list[NoteEntry]:
    """Sessions that began after this one stopped, and have earned a note."""
    return [other for other in shelf.entries.values() if other.begun > entry.active and other.id != entry.id]


def with_others(note: str, shelf: Shelf, key: str) -> str:
    others = [entry for name, entry in shelf.entries.items() if name != key and entry.is_listed]
    if not others:
        return note
    others.sort(key=lambda entry: (entry.stopped_unfinished, entry.saved), reverse=True)
    lines = list(listing(others[:_MAX_LISTED]))
    if len(others) > _MAX_LISTED:
        lines.append(f"- and {len(others) - _MAX_LISTED} more")
    return f"{note.rstrip()}\n\n## Other Sessions\n`ctxwatchd resume ID` prints one.\n" + "\n".join(lines) + "\n"


def listing(entries: Iterable[NoteEntry]) -> Iterable[str]:
    for entry in entries:
        state = f"{entry.state}, unfinished" if entry.state == "ended" and entry.unfinished else entry.state
        line = f"- {short_id(entry.id)} ({entry.agent}, {state}): {entry.task or 'no task recorded'}"
        yield clip(one_line(line).replace("<", "&lt;"), _LINE_CHARS)
