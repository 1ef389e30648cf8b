"""What can happen in a session, whichever agent wrote it down.

Adapters produce these and `session` consumes them. Text in an event is raw: the fold redacts it.
"""

from typing import Literal, TypeAlias

from msgspec import Struct

MAX_ID_CHARS = 120  # whoever stores an id cuts it to this, so that they still match

ToolKind: TypeAlias = Literal[
    "shell",
    "read",
    "search",  # grep, glob, listing a folder
    "fetch",  # the web, documentation
    "edit",
    "ask",  # waits for the user: a question, or a plan to approve
    "plan",  # bookkeeping on a task list
    "delegate",  # starts a subagent
    "poll",  # reads a background job
    "other",
]
Outcome: TypeAlias = Literal[
    "ok",  # as far as the agent's flags tell; the text may still show a failure
    "failed",
    "timeout",
    "refused",  # denied, interrupted or cancelled: the tool did not run its course
    "running",  # went to the background
    "unknown",  # the agent records no results
]
TodoStatus: TypeAlias = Literal["pending", "in_progress", "completed", "dropped"]


class SessionInfo(Struct, frozen=True, gc=False):
    """Facts about the session; None means no news. The first `id` and `cwd` stand, of the others the last."""

    id: str | None = None
    cwd: str | None = None
    moved_to: str | None = None  # the folder that the session itself is in now; never one that only its shell is in
    branch: str | None = None
    model: str | None = None
    mode: str | None = None
    title: str | None = None
    client_version: str | None = None
    headless: bool | None = None
    embedded: bool | None = None  # another program runs it, through the agent's SDK
    imported: bool | None = None  # all of it so far is a copy of another agent's session
    continued_in: str | None = None  # the session to which the client handed it over
    is_subagent: bool | None = None  # the whole file is a subagent's, so it is no session of its own
    window: int | None = None  # 0 withdraws an earlier figure, as when the model changes
    pull_request: str | None = None  # its URL
    forked_from: str | None = None  # a session's id
    root: str | None = None  # the first record's id, which a fork that does not name its parent shares with it
    opened: str | None = None  # when the file was begun, if its history may be older; ISO 8601
    system_prompt_bytes: int | None = None
    tool_definition_bytes: int | None = None


class Prompt(Struct, frozen=True, gc=False):
    """A person typed this. Each one is a turn."""

    text: str
    images: int = 0


class Queued(Struct, frozen=True, gc=False):
    """What became of a message typed while the agent worked. It is no turn, and a `Prompt` may repeat it."""

    state: Literal["typed", "read", "withdrawn"]  # the last two are said of all that wait
    text: str = ""


class Injected(Struct, frozen=True, gc=False):
    """Text that takes up context but that neither the user nor the model wrote. It never reaches a note."""

    text: str
    from_hook: bool = False  # so it may be a note of ours, as a file that was attached may not


class Reply(Struct, frozen=True, gc=False):
    """The model's prose."""

    text: str
    thinking: bool = False


class Usage(Struct, frozen=True, gc=False):
    """One model request. Emit it before the content that `tokens` leaves out, and after what it includes."""

    tokens: int | None  # the size of the context; None when the request was recorded without a figure
    input: int = 0  # all input of the request, cached or not
    cache_read: int | None = None
    output: int = 0
    includes_output: bool = False  # whether `tokens` counts `output`
    precedes_output: bool = False  # it does, and yet that output is emitted afterwards
    uncounted: int = 0  # estimated tokens of results that were emitted earlier, and that `tokens` leaves out
    repeat: bool = False  # the request last seen, restated: corrects its figures and is not counted again
    estimate: bool = False  # the client's own guess, tied to no request


class Quota(Struct, frozen=True, gc=False):
    """How much of the account's allowance is used, in the period of which least is left."""

    percent: float
    resets_at: float = 0.0  # seconds since the epoch; 0 if unknown


class Change(Struct, frozen=True, gc=False):
    """One edit to one file. `old` is empty when the whole file is written."""

    path: str
    old: str = ""
    new: str = ""
    deletes: bool = False


class ToolCall(Struct, frozen=True, gc=False):
    id: str
    name: str
    kind: ToolKind
    target: str = ""  # the command, path, pattern, URL, question, job id or task description
    arguments: str = ""  # the whole input as text
    changes: tuple[Change, ...] = ()
    subagent: bool = False


class ToolResult(Struct, frozen=True, gc=False):
    """Answers a call. A background job's end is a further result for the same `call_id`, or for the same `job`."""

    call_id: str
    text: str = ""  # without the wrappers, timings and ids that the agent adds
    outcome: Outcome = "ok"
    exit_code: int | None = None
    job: str = ""  # the id by which later calls poll it
    by_rule: bool = False  # of a refusal: a hook or a permission rule made it, and no person
    user_text: str = ""  # the user's own words in it: an answer, or the reason for a refusal
    images: int = 0
    subagent: bool = False


class Approval(Struct, frozen=True, gc=False):
    """Whether a call waits for the user's permission. "likely" is for an agent that records no answer."""

    state: Literal["asked", "likely", ""]


class Todo(Struct, frozen=True, gc=False):
    """An item of the agent's own task list."""

    id: str
    text: str = ""  # in a merge, empty leaves it as it was
    status: TodoStatus | None = None  # in a merge, None leaves it as it was


class Plan(Struct, frozen=True, gc=False):
    """A task list, which replaces the last unless `merge` is set, or a plan in prose."""

    tasks: tuple[Todo, ...] | None = None
    merge: bool = False
    text: str = ""
    approved: bool = False  # the user accepted `text`, or with no text the plan last proposed


class TurnEnd(Struct, frozen=True, gc=False):
    """The agent stopped and waits for the user. May be repeated."""

    interrupted: bool = False
    error: str = ""  # an API failure that stopped it
    is_limit: bool = False  # the agent calls that a usage limit; if not, its text may still show one


class Compaction(Struct, frozen=True, gc=False):
    automatic: bool | None = None
    before: int | None = None
    after: int | None = None
    after_includes_overhead: bool = False  # whether `after` counts the system prompt and tools
    restored: int = 0  # estimated tokens that the agent attaches again without recording them


class Summary(Struct, frozen=True, gc=False):
    """What the last compaction left in place of the conversation."""

    text: str


class Cleared(Struct, frozen=True, gc=False):
    """The agent dropped old tool results without compacting."""

    tokens: int = 0
    call_ids: tuple[str, ...] = ()


class Rewind(Struct, frozen=True, gc=False):
    """The newest `prompts` prompts still standing, and all that followed them, were abandoned."""

    prompts: int
    tokens: int | None = None  # the size of what survives, where the adapter knows it


class Overflow(Struct, frozen=True, gc=False):
    """The API refused a request as too long."""

    maximum: int | None = None  # the window, if the refusal names it


class SessionEnd(Struct, frozen=True, gc=False):
    """The client recorded a clean exit."""


Event: TypeAlias = (
    SessionInfo
    | Prompt
    | Queued
    | Injected
    | Reply
    | Usage
    | Quota
    | ToolCall
    | ToolResult
    | Approval
    | Plan
    | TurnEnd
    | Compaction
    | Summary
    | Cleared
    | Rewind
    | Overflow
    | SessionEnd
)
