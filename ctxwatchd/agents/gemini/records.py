"""The parts of Gemini CLI's records that are read. Terminal renderings and whole-file diffs are skipped."""

from typing import Any

from msgspec import Struct, field

from ctxwatchd.agents.gemini.parts import Content


class Tokens(Struct, gc=False):
    input: int = 0
    output: int = 0
    cached: int | None = None
    thoughts: int = 0


class Call(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Any = None
    status: str = ""
    result: Content = None


class Record(Struct, gc=False, rename="camel"):
    """A header, a message or a change; also what `$set` and `$patch` hold."""

    session_id: str = ""
    kind: str = ""
    whole_file: bool = False  # set by our `whole_file` module, not by the client
    start_time: str = ""
    last_updated: str = ""
    summary: str | None = None
    messages: "list[Record] | None" = None

    id: str = ""
    type: str = ""
    timestamp: str = ""
    content: Content = None
    display_content: Content = None
    model: str = ""
    tokens: Tokens | None = None
    thoughts: Any = None
    tool_calls: list[Call] | None = None

    set: "Record | None" = field(default=None, name="$set")
    patch: "Record | None" = field(default=None, name="$patch")
    rewind_to: str | None = field(default=None, name="$rewindTo")
    updates: "list[Record] | None" = None
