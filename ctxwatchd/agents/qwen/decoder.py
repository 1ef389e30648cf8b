"""Qwen Code's records as events. Dispatch is on `type`: tool results have the role `user` too."""

from collections.abc import Sequence
from typing import Any, ClassVar
from zlib import crc32

from msgspec import Raw, Struct, field

from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.branch import Branch
from ctxwatchd.agents.common.errors import is_overflow, overflow_in
from ctxwatchd.agents.common.records import Shape, as_count, as_object, as_objects, as_text, text_of
from ctxwatchd.agents.gemini.parts import Content, Part, images_in, parts_of, result_events, text_in
from ctxwatchd.events import Compaction, Event, Injected, Prompt, Reply, SessionInfo, Summary, TurnEnd, Usage

_TOOLS: tools.Tools = {
    "run_shell_command": ("shell", "command"),
    "read_file": ("read", "file_path absolute_path"),
    "read_many_files": ("read", ""),
    "list_directory": ("search", "path"),
    "glob": ("search", "pattern"),
    "grep_search": ("search", "pattern"),
    "search_file_content": ("search", "pattern"),
    "web_fetch": ("fetch", "url"),
    "web_search": ("fetch", "query"),
    "write_file": ("edit", "file_path"),
    "edit": ("edit", "file_path"),
    "replace": ("edit", "file_path"),
    "notebook_edit": ("edit", "notebook_path"),
    "todo_write": ("plan", ""),
    "ask_user_question": ("ask", ""),
    "exit_plan_mode": ("ask", ""),
    "agent": ("delegate", "description"),
    "task": ("delegate", "description"),
    "skill": ("other", "skill"),
}
_COMPRESSED = 1  # the other statuses are failures
_RESUME_INSTRUCTION = "\n\nResume the prior task using the summary above."


class _Message(Struct, gc=False):
    parts: Content = None


class _Counts(Struct, gc=False, rename="camel"):
    prompt_token_count: int = 0
    candidates_token_count: int = 0
    total_token_count: int = 0
    cached_content_token_count: int | None = None


class _CallResult(Struct, gc=False, rename="camel"):
    call_id: str = ""
    status: str = ""


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str = ""
    provenance: str = "real_user"
    uuid: str = ""
    parent_uuid: str | None = None
    session_id: str = ""
    timestamp: str = ""
    cwd: str = ""
    version: str = ""
    git_branch: str | None = None
    is_sidechain: bool = False
    model: str = ""
    message: _Message | None = None
    usage_metadata: _Counts | None = None
    context_window_size: int | None = None
    tool_call_result: _CallResult | None = None
    system_payload: Raw = Raw()


class QwenDecoder(Decoder):
    shape: ClassVar[Shape[Record]] = Shape(Record)
    move_marks = (b'"cwd"',)

    branch: Branch = field(default_factory=Branch)
    header: int = 0  # checksum of the fields that every record repeats

    def feed(self, record: Record) -> Sequence[Event] | None:
        if record.type not in ("user", "assistant", "tool_result", "system"):
            return None
        self.time = record.timestamp[:40] or self.time
        if record.uuid and not self.branch.seen.add(record.uuid, maybe_old=False):
            return ()
        parts = parts_of(record.message.parts) if record.message else []
        if record.type == "assistant":
            events = self._assistant(record, parts)
        elif record.type == "user":
            events = self._user(record, parts)
        elif record.type == "tool_result":
            events = _results(record.tool_call_result or _CallResult(), parts)
        else:
            events = self._system(record)
        header = crc32(f"{record.cwd}{record.git_branch}{record.version}".encode())
        if header != self.header:
            self.header = header
            events.insert(0, _header(record))
        return events

    def _user(self, record: Record, parts: list[Part]) -> list[Event]:
        text = text_in(parts)
        if record.provenance != "real_user" or record.subtype not in ("", "mid_turn_user_message"):
            return [Injected(text)]
        self.branch.note_prompt()
        typed = as_text(as_object(record.system_payload).get("displayText")) or text
        added = text.replace(typed, "", 1).strip()
        return [Prompt(typed, images_in(parts)), *([Injected(added)] if added else ())]

    def _assistant(self, record: Record, parts: list[Part]) -> list[Event]:
        counts = record.usage_metadata or _Counts()
        size, cached = as_count(counts.prompt_token_count), counts.cached_content_token_count
        output = as_count(counts.total_token_count - size) or as_count(counts.candidates_token_count)
        self.branch.note_reading(size)
        events: list[Event] = [
            SessionInfo(model=record.model or None, window=as_count(record.context_window_size) or None),
            Usage(size or None, size, cached and as_count(cached), output if size else 0),
        ]
        events += [Reply(part.text, thinking=True) for part in parts if part.thought and part.text]
        if text := text_in(parts):
            events.append(Reply(text))
        calls = [part.function_call for part in parts if part.function_call]
        for call in calls:
            events += tools.call_events(_TOOLS, call.id, call.name, call.args)
        return events if calls else [*events, TurnEnd()]

    def _system(self, record: Record) -> list[Event]:
        """Telemetry repeats the usage and mixes in side requests, so only its errors are read."""
        match record.subtype:
            case "ui_telemetry" if b"api_error" in bytes(record.system_payload):
                return _refusal(as_object(as_object(record.system_payload).get("uiEvent")))
            case "goal_state":
                return self._goal(as_object(record.system_payload))
            case "chat_compression":
                return self._compressed(as_object(record.system_payload))
            case "rewind":
                kept = self.branch.seen.position(record.parent_uuid) if record.parent_uuid else 0
                return [] if kept is None else self.branch.rewind(kept)
            case "custom_title":
                return [SessionInfo(title=as_text(as_object(record.system_payload).get("customTitle")) or None)]
        return []

    def _goal(self, payload: dict[str, Any]) -> list[Event]:
        objective = as_text(as_object(as_object(payload.get("snapshot")).get("goal")).get("objective"))
        if not objective or payload.get("cause") not in ("create", "replace", "edit"):
            return []
        self.branch.note_prompt()
        return [Prompt(objective)]

    def _compressed(self, payload: dict[str, Any]) -> list[Event]:
        info = as_object(payload.get("info"))
        if info.get("compressionStatus", _COMPRESSED) != _COMPRESSED:
            return []
        self.branch.note_reading(0)
        reason = as_text(info.get("triggerReason"))
        before, after = as_count(info.get("originalTokenCount")), as_count(info.get("newTokenCount"))
        compaction = Compaction(reason == "token_limit" if reason else None, before or None, after or None, True)
        first = next(iter(as_objects(payload.get("compressedHistory"))), {})
        summary = text_of(first.get("parts")).partition(_RESUME_INSTRUCTION)[0]
        return [compaction, Summary(summary)] if summary else [compaction]


def _header(record: Record) -> SessionInfo:
    return SessionInfo(
        id=record.session_id or None,
        moved_to=record.cwd or None,  # each command starts in the session's folder, which only /cd changes
        branch=record.git_branch if record.git_branch != "HEAD" else None,
        client_version=record.version or None,
        is_subagent=record.is_sidechain,
    )


def _refusal(error: dict[str, Any]) -> list[Event]:
    """The client may compress and try again, and records no end of the turn if it does not."""
    message = as_text(error.get("error_message"))
    is_own = not (error.get("subagent_name") or error.get("subagent_id")) and "side-query" not in str(
        error.get("prompt_id")
    )
    return [overflow_in(message)] if is_own and is_overflow(message) else []


def _results(told: _CallResult, parts: list[Part]) -> list[Event]:
    images = [part for part in parts if len(part.inline_data)]
    return [
        event
        for part in parts
        if (response := part.function_response)
        for event in result_events(
            response.id or told.call_id, tools.kind_of(_TOOLS, response.name), told.status, [part, *images]
        )
    ]
