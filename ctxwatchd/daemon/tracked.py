"""What stays in memory for each transcript that is followed."""

from dataclasses import dataclass, field
from enum import IntEnum, auto
from pathlib import Path

from ctxwatchd.agents.base import Agent, Process
from ctxwatchd.reading.place import Place
from ctxwatchd.session.activity import LIVE_STATES
from ctxwatchd.session.needs import NO_NEEDS, Needs, Signs
from ctxwatchd.session.threads import Thread
from ctxwatchd.session.view import View
from ctxwatchd.settings.model import Settings
from ctxwatchd.tailing.lines import Stamp


class Claim(IntEnum):
    """Which transcripts are followed when there are too many, the strongest claim first."""

    RUNNING = auto()
    UNFINISHED = auto()
    LIVE = auto()
    FAILED_RUN = auto()  # a batch can have hundreds
    NONE = auto()


@dataclass(eq=False, slots=True)
class Tracked:
    agent: Agent
    path: Path
    born: float = 0.0  # when it was seen to appear; 0 if it was there before the daemon
    history: bool = False  # what is being read happened unobserved, so it raises no alarm
    dormant: bool = False  # it was old when the daemon started, and has changed only since
    on_trial: bool = False  # it is past the limit, and read only to learn its claim
    stamp: Stamp | None = None  # as of the last complete reading
    misses: int = 0  # checks in a row that did not find the file
    process: Process = field(default_factory=Process)
    place: Place | None = None
    cwd: str = ""
    excluded: bool = False  # known once `place` is
    view: View | None = None  # None while it is no session that the user would recognise
    settings: Settings | None = None  # with its project's overrides
    key: str = ""
    modified: float = 0.0
    steps: int = 0
    revision: int = 0
    has_subagents_at_work: bool = False
    signs: Signs = field(default_factory=Signs)
    needs: Needs = NO_NEEDS
    thread: Thread = field(default_factory=Thread)
    evidence: tuple[int, ...] = ()  # what it showed about its limit when that was last passed to `remember`

    @property
    def is_live(self) -> bool:
        return self.view is not None and self.view.state in LIVE_STATES

    @property
    def claim(self) -> Claim:
        view = self.view
        if view is None:
            return Claim.NONE
        if view.pid:
            return Claim.RUNNING
        if (view.unfinished or view.needs or view.state == "crashed") and not view.continued_by:
            return Claim.FAILED_RUN if view.headless else Claim.UNFINISHED
        return Claim.LIVE if self.is_live and not view.headless else Claim.NONE
