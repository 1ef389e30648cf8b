"""A failure as it is met once, and as it is kept until something settles it."""

from msgspec import Struct, field

from ctxwatchd.session.calls import Call
from ctxwatchd.session.failures.diagnosis import Failure
from ctxwatchd.shell.commands import is_log
from ctxwatchd.shell.programs import Kind
from ctxwatchd.shell.runs import Run


class Sighting(Struct, frozen=True, gc=False):
    call: Call  # whose result shows it
    origin: Call  # what failed, which for a log or a poll is what wrote it
    failure: Failure
    source: str  # the job or log entry that it was read from; one source is one try, however often it is read
    runs: tuple[Run, ...]  # of the origin

    @property
    def action(self) -> str:
        return self.runs[-1].action if self.runs else ""


class KnownFailure(Struct):
    """Its lists are replaced and never changed, so a shallow copy keeps an earlier state."""

    number: int
    signature: str
    subject: str  # of a tool other than the shell: its file, address or name
    hang: bool
    vague: bool  # never yet seen in detail
    first_call: int
    times: int = 0  # how often it was met, counting each source once
    test_marks: tuple[str, ...] = ()
    error_marks: tuple[str, ...] = ()
    exceptions: tuple[str, ...] = ()  # the classes that its tests have failed with
    size: int = 0  # how many things last failed; 0 if that is not known
    error: str = ""
    tests: tuple[str, ...] = ()
    place: str = ""
    # The call that last showed it.
    tool: str = ""  # empty for a command
    target: str = ""
    barred: bool = False  # it was not allowed to run
    looks: bool = False  # it was a read or a search, for which finding nothing is an answer too
    checks: dict[Kind, str] = field(default_factory=dict)
    runs: tuple[Run, ...] = ()
    earlier: tuple[Run, ...] = ()  # other forms of that command that showed it
    sources: tuple[str, ...] = ()
    line: int = 0
    last_call: int = 0
    last_turn: int = 0
    last_step: int = 0
    edits: int = 0  # how many edits had been made by then
    # What has happened since.
    recent: bool = True  # the work has not moved on: see `stuck.moved_on_calls`
    persistent: bool = False  # it has raised an alert; the only field that the `stuck` package sets
    displaced: int = 0  # times in a row that its command has failed on something else
    superseded: bool = False  # a later failure of the same action replaces it, or that action has since worked
    doubtful: bool = False  # a check of its kind has run without failing, but may not cover it
    green: tuple[Run, ...] = ()  # the last of those that passed

    @property
    def action(self) -> str:
        return self.runs[-1].action if self.runs else ""

    @property
    def name(self) -> str:
        return ", ".join(self.tests) or self.error or self.target


class Meeting(Struct, frozen=True, gc=False):
    """A sighting, and the known failure that it belongs to."""

    sighting: Sighting
    known: KnownFailure
    before: KnownFailure | None  # as it stood; None if it is new
    likeness: int = 0


class Verdict(Struct, frozen=True, gc=False):
    """What one result means."""

    failure: Failure | None = None
    met: Meeting | None = None
    passed: bool | None = None  # None where no result was recorded, or a pipe hides it
    solved: tuple[KnownFailure, ...] = ()


def subject_of(call: Call) -> str:
    if call.kind in ("shell", "poll") or (call.kind == "read" and is_log(call.target)):
        return ""
    return call.name if call.kind == "other" else f"{call.kind} {call.target[-200:]}"
