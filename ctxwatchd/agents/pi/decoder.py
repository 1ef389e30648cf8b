"""Pi's entries as events."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar

from msgspec import Raw, Struct, field

from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.branch import Branch
from ctxwatchd.agents.common.errors import failure_events, is_overflow, overflow_in
from ctxwatchd.agents.common.records import Shape, as_count, text_of
from ctxwatchd.events import (
    MAX_ID_CHARS,
    Compaction,
    Event,
    Injected,
    Prompt,
    Reply,
    SessionInfo,
    Summary,
    ToolResult,
    TurnEnd,
    Usage,
)

_TOOLS: tools.Tools = {
    "bash": ("shell", "command"),
    "read": ("read", "path"),
    "grep": ("search", "pattern"),
    "find": ("search", "pattern"),
    "ls": ("search", "path"),
    "edit": ("edit", "path"),
    "write": ("edit", "path"),
}
_IGNORED = frozenset(("thinking_level_change", "custom", "label", "usage", "context_edit"))
_ENDING = re.compile(r"Command (?:exited with code (-?\d{1,10})|(timed out) after [^\n]{1,30}|aborted)")
_SKIPPED = ("Skipped due to queued user message", "Operation aborted", "Tool execution was blocked")
_SKILL = re.compile(r'<skill name="([^"\n]{1,100})"')


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    arguments: Any = None


class _Counts(Struct, gc=False, rename="camel"):
    input: int = 0  # without the cached tokens
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    total_tokens: int = 0


class _Message(Struct, gc=False, rename="camel"):
    role: str = ""
    content: str | list[_Block] = ""
    model: str = ""
    usage: _Counts | None = None
    stop_reason: str = ""
    error_message: str = ""
    tool_call_id: str = ""
    is_error: bool = False
    sections: Raw = Raw()
    command: str = ""
    output: str = ""
    exclude_from_context: bool = False


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    id: str = ""
    parent_id: str | None = ""  # None at a root
    timestamp: str = ""
    cwd: str = ""
    parent_session: str = ""
    model_id: str = ""
    name: str = ""
    message: _Message | None = None
    content: Any = None
    summary: str = ""
    tokens_before: int = 0


class PiDecoder(Decoder):
    shape: ClassVar[Shape[Record]] = Shape(Record)

    branch: Branch = field(default_factory=Branch)
    leaf: str = ""
    rescuing: bool = False  # a request was too long, so Pi compacts and tries once more
    model: str = ""

    def feed(self, entry: Record) -> Sequence[Event] | None:
        self.time = max(self.time, entry.timestamp[:40])
        if entry.type == "session":
            parent = entry.parent_session.removesuffix(".jsonl").rpartition("_")[2]  # its file is TIME_ID.jsonl
            return [
                SessionInfo(id=entry.id or None, cwd=entry.cwd or None, forked_from=parent),
                *self._model(entry.model_id),
            ]
        moved = self._move_to(entry)
        events = self._entry(entry)
        return [*moved, *(events or ())] if moved else events

    def _move_to(self, entry: Record) -> list[Event]:
        """An entry whose parent is not the entry before it starts another branch."""
        if not entry.id:
            return []
        events: list[Event] = []
        if self.leaf and entry.parent_id != self.leaf:
            kept = 0 if entry.parent_id is None else self.branch.seen.position(entry.parent_id)
            events = [] if kept is None else self.branch.rewind(kept)
        self.leaf = entry.id[:MAX_ID_CHARS]
        self.branch.seen.add(entry.id, maybe_old=False)
        return events

    def _entry(self, entry: Record) -> Sequence[Event] | None:
        match entry.type:
            case "message":
                return self._message(entry.message or _Message())
            case "model_change":
                return self._model(entry.model_id)
            case "compaction":
                self.branch.note_reading(0)
                return [
                    Compaction(self.rescuing or None, as_count(entry.tokens_before) or None),
                    Summary(entry.summary),
                ]
            case "branch_summary" | "custom_message":
                return [Injected(entry.summary or text_of(entry.content))]
            case "session_info":
                return [SessionInfo(title=entry.name or None)]
        return () if entry.type in _IGNORED else None

    def _model(self, model: str) -> list[Event]:
        if model[:80] in ("", self.model):
            return []
        self.model = model[:80]
        return [SessionInfo(model=model)]

    def _message(self, message: _Message) -> Sequence[Event] | None:
        blocks = [_Block("text", message.content)] if isinstance(message.content, str) else message.content
        if message.role == "assistant":
            return self._assistant(message, blocks)
        text = "\n".join([block.text for block in blocks if block.text])
        images = sum([block.type == "image" for block in blocks])
        match message.role:
            case "toolResult":
                if message.is_error:
                    return [_error(message.tool_call_id, text)]
                return [ToolResult(message.tool_call_id, "" if text == "(no output)" else text, images=images)]
            case "user":
                self.branch.note_prompt()
                return _prompt(text, images)
            case "system":
                return [SessionInfo(system_prompt_bytes=len(message.sections) + len(text) or None)]
            case "bashExecution":
                return () if message.exclude_from_context else [Injected(message.command + message.output)]
            case "custom" | "hookMessage":
                return [Injected(text)]
        return None

    def _assistant(self, message: _Message, blocks: list[_Block]) -> list[Event]:
        events = self._model(message.model)
        events += [Reply(one.text or one.thinking, not one.text) for one in blocks if one.text or one.thinking]
        # The calls of a reply that was cut off never run, and its usage is not the context's size.
        if message.stop_reason == "aborted":
            return [*events, TurnEnd(interrupted=True)]
        if message.stop_reason == "error":
            if is_overflow(message.error_message) and not self.rescuing:
                self.rescuing = True
                return [*events, overflow_in(message.error_message)]
            return events + failure_events(message.error_message)
        self.rescuing = False
        calls = [block for block in blocks if block.type == "toolCall"]
        for call in calls:
            events += tools.call_events(_TOOLS, call.id, call.name, call.arguments)
        events.append(self._usage(message.usage or _Counts()))
        return events if calls else [*events, TurnEnd()]

    def _usage(self, counts: _Counts) -> Usage:
        given, output = as_count(counts.input + counts.cache_read + counts.cache_write), as_count(counts.output)
        size = as_count(counts.total_tokens) or (given and given + output)
        self.branch.note_reading(size)
        return Usage(size or None, given, as_count(counts.cache_read), output, includes_output=True)


def _prompt(text: str, images: int) -> list[Event]:
    """`/skill:name` is recorded as the skill's whole text, followed by what the user added."""
    if (skill := _SKILL.match(text)) and "</skill>" in text:
        body, _, typed = text.rpartition("</skill>")
        return [Prompt(f"/skill:{skill[1]} {typed.strip()}".strip(), images), Injected(body)]
    return [Prompt(text, images)]


def _error(call_id: str, text: str) -> ToolResult:
    output, _, last_line = text.rpartition("\n")
    if not (ending := _ENDING.fullmatch(last_line)):
        return ToolResult(call_id, text, "refused" if text.startswith(_SKIPPED) else "failed")
    if ending[1]:
        return ToolResult(call_id, output.rstrip().removeprefix("(no output)"), "failed", int(ending[1]))
    return ToolResult(call_id, text, "timeout" if ending[2] else "refused")
