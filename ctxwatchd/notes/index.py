"""A project's notes: which of them need a successor, which one its file shows, and how it lists the others."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from msgspec import Struct, field

from ctxwatchd.notes.render.note import NOTE_CHARS, Account
from ctxwatchd.session.needs import HANDOFFS
from ctxwatchd.session.view import View
from ctxwatchd.text.clean import clip, one_line
from ctxwatchd.text.figures import short_id
from ctxwatchd.text.times import epoch_of

# Whether a session's work waits for another agent.
Standing: TypeAlias = Literal[
    "none",  # it is finished, was resumed, or a later session has come and gone
    "taken up",  # a later session is at work here
    "running",  # it is unfinished, and still at work or waiting for the user
    "stalled",
    "ended",
    "crashed",
    "cut off",  # by a usage limit or an API error
]
STOPPED: tuple[Standing, ...] = ("stalled", "ended", "crashed", "cut off")
PASSED_ON: tuple[Standing, ...] = ("crashed", "cut off")  # by the start hook

_MAX_LISTED = 6
_PASSING_LIMIT_SECONDS = 300  # one that ends so soon is an error like any other
_UNKNOWN_LIMIT_SECONDS = 5 * 3600  # the shortest period of the common plans
_MAX_DECLINED = 3  # after so many, nobody seems to want it
_LINE_CHARS = 125
_LIST_AND_MARKERS_CHARS = 980
SHELVED_NOTE_CHARS = NOTE_CHARS - _LIST_AND_MARKERS_CHARS  # so that the project's file as a whole keeps the limit


class NoteEntry(Struct, forbid_unknown_fields=True, kw_only=True):
    """One session's note. Times are seconds since the epoch."""

    agent: str
    id: str
    transcript: str = ""
    task: str = ""
    state: str = "working"
    unfinished: bool = False
    cut_off_by: str = ""  # "limit" or "error"
    steps: int = 0  # of the session, when the note was saved
    begun: float = 0.0
    active: float = 0.0  # when its transcript last changed
    saved: float = 0.0
    gone: float = 0.0  # when its transcript was first found missing
    retired: bool = False  # resumed, continued, or acknowledged by deleting the file; new work brings it back
    unlisted: bool = False  # kept in the state directory only
    offer_until: float = 0.0  # until when the start hook may pass it on
    offered: bool = False
    receiver: str = ""  # the session that the hook gave it to
    receiver_pid: int = 0
    declined_by: list[str] = field(default_factory=list)  # sessions that were given it, and did something else
    handed_off: int = -1  # the turn in which `save` was last run; until the next, the work counts as unfinished
    export: str = ""
    accounts: list[Account] = field(default_factory=list)

    def follow(self, view: View, modified: float, inject_minutes: float) -> None:
        self.task, self.state, self.active, self.gone = view.task, view.state, modified, 0.0
        self.unfinished = view.unfinished or self.handed_off == view.turns
        self.cut_off_by = view.needs if view.needs in HANDOFFS else ""
        self.retired |= bool(view.continued_by)
        resets_at = epoch_of(view.resets_at or "")
        if view.needs == "limit" and not 0 <= resets_at - modified < _PASSING_LIMIT_SECONDS:
            self.offer_until = resets_at or modified + _UNKNOWN_LIMIT_SECONDS
        else:
            self.offer_until = modified + inject_minutes * 60 if view.state == "crashed" or self.cut_off_by else 0.0

    @property
    def is_listed(self) -> bool:
        return not (self.retired or self.unlisted)


class Shelf(Struct, forbid_unknown_fields=True):
    version: int = 4
    project: str | None = None
    entries: dict[str, NoteEntry] = field(default_factory=dict)  # by the name of the session's folder
    published: str = ""  # the path in the project that holds our block
    problem: str = ""  # why the last write into the project failed
    detour: str = ""  # why the note is not in its usual place, and what brings it back
    # What `decide` found, for the start hook, which reads it as plain JSON. Both are by session id.
    offers: dict[str, float] = field(default_factory=dict)  # until when a new session gets their note
    unclaimed: list[str] = field(default_factory=list)  # sessions that a new one is told of in a line


def standing_of(entry: NoteEntry, shelf: Shelf) -> Standing:
    """A later session counts if it began after this one fell silent, and has earned a note."""
    crashed = entry.state == "crashed"
    if entry.retired or not (entry.unfinished or (crashed and entry.saved)):
        return "none"
    others = (other for other in shelf.entries.values() if other.id not in (entry.id, *entry.declined_by))
    if later := [other for other in others if other.begun > entry.active]:
        return "none" if any(other.state in ("ended", "crashed") for other in later) else "taken up"
    if entry.cut_off_by and not crashed:
        return "cut off"
    return next((need for need in STOPPED if need == entry.state), "running")


def offered_until(entry: NoteEntry, shelf: Shelf) -> float:
    """Until when a session that starts here is given this note; 0 if it is not."""
    is_wanted = not entry.offered and len(entry.declined_by) < _MAX_DECLINED
    return entry.offer_until if is_wanted and standing_of(entry, shelf) in PASSED_ON else 0.0


def decide(shelf: Shelf) -> None:
    entries = [entry for entry in shelf.entries.values() if not (entry.retired or entry.offered)]
    shelf.offers = {entry.id: until for entry in entries if (until := offered_until(entry, shelf))}
    shelf.unclaimed = [entry.id for entry in entries if standing_of(entry, shelf) in ("ended", *PASSED_ON)]


def take_back_offer(shelf: Shelf, session_id: str, declined_by: str) -> None:
    """The session that the hook gave this note had other work to do, so the next one gets it."""
    for entry in shelf.entries.values():
        if entry.id == session_id and declined_by not in entry.declined_by:
            entry.offered, entry.declined_by = False, [*entry.declined_by[1 - _MAX_DECLINED :], declined_by]


def shown(shelf: Shelf) -> str | None:
    """The most recently saved, unless one has stopped and needs a successor."""
    listed = {key: entry for key, entry in shelf.entries.items() if entry.is_listed}
    if holding := [key for key, entry in listed.items() if standing_of(entry, shelf) in STOPPED]:
        return max(holding, key=lambda key: listed[key].active)
    return max(listed, key=lambda key: listed[key].saved, default=None)


def with_others(note: str, shelf: Shelf, key: str) -> str:
    others = [entry for name, entry in shelf.entries.items() if name != key and entry.is_listed]
    if not others:
        return note
    others.sort(key=lambda entry: (standing_of(entry, shelf) in STOPPED, entry.saved), reverse=True)
    lines = list(listing(others[:_MAX_LISTED]))
    if len(others) > _MAX_LISTED:
        lines.append(f"- and {len(others) - _MAX_LISTED} more")
    return f"{note.rstrip()}\n\n## Other Sessions\n`ctxwatchd resume ID` prints one.\n" + "\n".join(lines) + "\n"


def listing(entries: Iterable[NoteEntry]) -> Iterable[str]:
    for entry in entries:
        state = f"{entry.state}, unfinished" if entry.state == "ended" and entry.unfinished else entry.state
        state = {"limit": "at a usage limit", "error": "stopped by an error"}.get(entry.cut_off_by, state)
        line = f"- {short_id(entry.id)} ({entry.agent}, {state}): {entry.task or 'no task recorded'}"
        yield clip(one_line(line).replace("<", "&lt;"), _LINE_CHARS)
