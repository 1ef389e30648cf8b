"""What the ledger, the detectors and the metrics have in common: they watch events that the fold has prepared."""

from msgspec import Struct

from ctxwatchd.events import Cleared, Compaction, Plan, Rewind, ToolKind, ToolResult, TurnEnd, Usage
from ctxwatchd.settings.model import Settings
from ctxwatchd.shell.commands import Command, Run, is_log, read_command
from ctxwatchd.text.clean import safe

_NOTHING = Command()


class Edit(Struct, frozen=True, gc=False, array_like=True):
    """A change to a file, with digests in place of the text. `old` is empty when the whole file is written."""

    path: str
    old: str
    new: str
    deletes: bool = False


class Call(Struct, frozen=True, gc=False, array_like=True):
    """A tool call as it is kept: redacted and cut."""

    id: str
    name: str
    kind: ToolKind
    target: str
    digest: str  # of the name and all that was passed; of a shell call, the command alone
    line: int
    request: int  # calls made in parallel share it
    edits: tuple[Edit, ...] = ()
    subagent: bool = False
    polls: str = ""  # for a poll, the command of the background job that it reads


class Failure(Struct, frozen=True, gc=False):
    """What went wrong in a call, whether or not the agent flagged it."""

    signature: str  # a digest, equal for the same problem
    excerpt: str  # a line or two of the error, safe to keep
    tests: tuple[str, ...] = ()  # names of failing tests, safe to keep


class Moment(Struct, gc=False):
    """Where the fold stands. One object, changed in place, so observers copy what they keep."""

    settings: Settings
    line: int = 0  # 1-based, in the main transcript
    time: str = ""  # ISO 8601; empty if the agent records none
    turn: int = 0  # prompts so far, this one included
    request: int = 0  # model requests so far
    size: int = 0  # estimated tokens of this event
    context: int = 0  # tokens in the context before this event

    def quote(self, raw: str, limit: int) -> str:
        """The only way to keep a piece of raw text: redacted, cut, and empty if no text may be stored."""
        return safe(raw, limit) if self.settings.privacy.store_text else ""


class Observer(Struct):
    """Text passed as `str`, and the text of plans and calls, is already safe. `ToolResult.text` is raw."""

    def on_prompt(self, text: str, at: Moment) -> None: ...

    def on_reply(self, text: str, at: Moment) -> None: ...

    def on_thinking(self, raw: str, at: Moment) -> None: ...

    def on_injected(self, at: Moment) -> None: ...

    def on_usage(self, usage: Usage, at: Moment) -> None: ...

    def on_call(self, call: Call, at: Moment) -> None: ...

    def on_result(self, call: Call, result: ToolResult, failure: Failure | None, at: Moment) -> None: ...

    def on_plan(self, plan: Plan, at: Moment) -> None: ...

    def on_turn_end(self, end: TurnEnd, at: Moment) -> None: ...

    def on_compaction(self, compaction: Compaction, at: Moment) -> None: ...

    def on_summary(self, text: str, at: Moment) -> None: ...

    def on_cleared(self, cleared: Cleared, at: Moment) -> None: ...

    def on_rewind(self, rewind: Rewind, at: Moment) -> None: ...


def command_of(call: Call, at: Moment) -> Command:
    """Any call as a command. A poll stands for the command whose output it reads."""
    kind = call.kind
    if kind == "shell" or kind == "poll":
        text = call.target if kind == "shell" else call.polls
        if text and at.settings.privacy.store_text:
            return read_command(text)
        return Command((Run(text or call.name),), changes=kind == "shell", opaque=True)
    if kind == "read" and is_log(call.target):
        return Command(log=call.target)
    if kind == "other":
        return Command((Run(call.name),))
    return _NOTHING
