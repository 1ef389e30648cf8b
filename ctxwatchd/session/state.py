"""All that is known about one session. Bounded, and saved together with its cursor."""

import posixpath

from msgspec import Struct, field

from ctxwatchd.session.activity import Phase
from ctxwatchd.session.calls import Call
from ctxwatchd.session.failures.failures import Failures
from ctxwatchd.session.gauge import Gauge
from ctxwatchd.session.ledger.ledger import Ledger
from ctxwatchd.session.metrics.metrics import Metrics
from ctxwatchd.session.stuck.detectors import Detectors
from ctxwatchd.session.threads import Thread
from ctxwatchd.text.secrets.answers import Answers


class Skipped(Struct):
    """Lines that gave nothing, by cause."""

    malformed: int = 0
    unknown: int = 0
    oversized: int = 0
    faulty: int = 0  # raised an exception in our own code


class Session(Struct):
    agent: str
    id: str = ""
    cwd: str = ""  # as the agent names it
    folder: str = ""  # the same on this machine; it differs for a session in a container
    left: list[str] = field(default_factory=list)  # each earlier `cwd`
    branch: str = ""
    recorded_branch: str = ""  # as the agent last gave it
    model: str = ""
    mode: str = ""
    title: str = ""
    client_version: str = ""
    headless: bool = False
    embedded: bool = False
    imported: bool = False
    is_subagent: bool = False
    window: int = 0  # as the transcript gives it
    window_since: str = ""  # when that last changed
    pull_requests: list[str] = field(default_factory=list)
    system_prompt_bytes: int | None = None
    tool_definition_bytes: int | None = None

    started: str = ""  # ISO 8601; empty if the agent records no times
    updated: str = ""
    phase: Phase = "waiting"
    turns: int = 0
    tool_calls: int = 0
    steps: int = 0  # prompts, replies, calls and results: grows with work, and not with bookkeeping
    has_edited: bool = False  # an edit was at least attempted
    edits: int = 0  # calls that changed a file
    cut_short: bool = False  # the last turn ended on an API error, such as a usage limit
    limited: bool = False  # that error was a usage limit
    approval: str = ""  # as in `events.Approval`
    attended: str = ""  # when the user last typed or answered
    stopped: str = ""  # when that error came
    quota: float = 0.0  # the percentage used of the account's allowance, where the agent records it
    resets_at: float = 0.0  # when a limit that was reached ends, in seconds since the epoch
    interrupted: bool = False  # the user stopped the last turn
    delegated: bool = False
    open_calls: dict[str, Call] = field(default_factory=dict)  # made, and not yet answered
    skipped: Skipped = field(default_factory=Skipped)

    thread: Thread = field(default_factory=Thread)
    gauge: Gauge = field(default_factory=Gauge)
    failures: Failures = field(default_factory=Failures)
    ledger: Ledger = field(default_factory=Ledger)
    detectors: Detectors = field(default_factory=Detectors)
    metrics: Metrics = field(default_factory=Metrics)
    answers: Answers = field(default_factory=Answers)

    @property
    def folders(self) -> tuple[str, ...]:
        """All that it has been in. If one is excluded so is the session, which still holds what was said there."""
        return tuple(dict.fromkeys((self.folder, self.cwd, *self.left)))

    @property
    def is_its_own(self) -> bool:
        """Whether it is neither a part nor a copy of another session."""
        return not (self.is_subagent or self.imported)

    @property
    def is_helper(self) -> bool:
        """A program's errand, such as a plugin's summary: it changes nothing, and looks at no repository."""
        return self.embedded and not self.has_edited and not (self.tool_calls and self.branch)

    def on_this_machine(self, path: str) -> str:
        """A path from the transcript, made absolute."""
        if self.folder != self.cwd and posixpath.isabs(path):
            path = posixpath.relpath(path, self.cwd)
        return posixpath.normpath(posixpath.join(self.folder, path))
