"""Copilot's events as ours. Subagents write to the same file, and only their edits are taken."""

from collections.abc import Sequence
from typing import Any, ClassVar

from msgspec import Raw, Struct, field

from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.errors import failure_events
from ctxwatchd.agents.common.records import Shape, as_count, as_object, as_objects, as_text
from ctxwatchd.agents.copilot.todos import Todos
from ctxwatchd.agents.copilot.tools import TOOLS, result_events
from ctxwatchd.events import (
    MAX_ID_CHARS,
    Approval,
    Cleared,
    Compaction,
    Event,
    Injected,
    Prompt,
    Reply,
    SessionEnd,
    SessionInfo,
    Summary,
    ToolKind,
    ToolResult,
    TurnEnd,
    Usage,
)

_IGNORED_FAMILIES = ("model.", "hook.", "subagent.", "permission.")
_IGNORED = frozenset(
    (
        *("session.info", "session.warning", "session.permissions_changed", "session.usage_checkpoint"),
        *("session.plan_changed", "session.workspace_file_changed"),
        *("tool.user_requested", "assistant.reasoning", "assistant.intent"),
    )
)
_SIZE_PARTS = ("systemTokens", "conversationTokens", "toolDefinitionsTokens")


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    timestamp: str = ""
    agent_id: str | None = None
    data: Raw = Raw()


class CopilotDecoder(Decoder):
    shape: ClassVar[Shape[Record]] = Shape(Record)
    move_marks = (b'"session.context_changed"', b'"session.resume"')

    todos: Todos = field(default_factory=Todos)
    calls: dict[str, ToolKind] = field(default_factory=dict)
    size: int = 0  # as last reported; 0 if the last request had no figure
    compacting: int = 0  # the whole context's size when the present compaction started
    measured: bool = False  # whether any request had a figure
    counted: bool = False  # whether the present request has had its `Usage`
    finished: bool = False  # the present request's reply asks for no tool

    def feed(self, record: Record) -> Sequence[Event] | None:
        self.time = record.timestamp[:40] or self.time
        kind = record.type
        if kind == "hook.end":
            said = as_text(as_object(as_object(record.data).get("output")).get("additionalContext"))
            return [Injected(said, from_hook=True)] if said else ()
        if kind in ("permission.requested", "permission.completed"):
            return [Approval("asked" if kind == "permission.requested" else "")]
        if kind in _IGNORED or kind.startswith(_IGNORED_FAMILIES):
            return ()
        data = as_object(record.data)
        subagent = bool(record.agent_id or data.get("parentToolCallId"))
        if kind.startswith("tool.execution_"):
            return self._tool(kind, data, subagent)
        if subagent:
            return ()
        return self._session(kind, data) if kind.startswith("session.") else self._conversation(kind, data)

    def _conversation(self, kind: str, data: dict[str, Any]) -> Sequence[Event] | None:
        text = as_text(data.get("content"))
        match kind:
            case "user.message":
                return _user(text, data)
            case "assistant.turn_start":  # of a request
                self.counted = self.finished = False
                return ()
            case "assistant.message":
                return self._reply(text, data)
            case "assistant.turn_end":
                self.counted = False
                return [TurnEnd()] if self.finished else ()
            case "abort":
                return [TurnEnd(interrupted=True)]
            case "system.message":
                return [SessionInfo(system_prompt_bytes=len(text.encode()))] if data.get("role") == "system" else ()
            case "system.notification":
                return [Injected(text), *_job_end(as_object(data.get("kind")))]
            case "skill.invoked":
                return [Injected(text)]
        return None

    def _session(self, kind: str, data: dict[str, Any]) -> Sequence[Event] | None:
        match kind.removeprefix("session."):
            case "start" | "resume" | "context_changed":
                return [_header(data, moved=kind != "session.start")]
            case "usage_record":
                return self._usage(as_object(data.get("usage")))
            case "model_change" | "auto_mode_resolved":
                return [SessionInfo(model=_model(data.get("newModel") or data.get("chosenModel")))]
            case "mode_changed":
                return [SessionInfo(mode=as_text(data.get("newMode")) or None)]
            case "title_changed":
                return [SessionInfo(title=as_text(data.get("title")) or None)]
            case "compaction_start":
                self.compacting = as_count(data.get("currentTokens"))
                return ()
            case "compaction_complete":
                return self._compacted(data) if data.get("success") is True else ()
            case "truncation":
                return [Cleared(as_count(data.get("tokensRemovedDuringTruncation")))]
            case "task_complete":
                self.finished = True
                return [Reply(summary)] if (summary := as_text(data.get("summary"))) else ()
            case "error":
                return failure_events(as_text(data.get("message")), overflow=data.get("errorType") == "context_limit")
            case "shutdown":
                # The client's own estimate. It can be far from the API's figure, so it never replaces one.
                guess = 0 if self.measured else as_count(data.get("currentTokens"))
                return [*([Usage(guess, estimate=True)] if guess else ()), SessionEnd()]
        return None

    def _usage(self, usage: dict[str, Any]) -> Sequence[Event]:
        size = as_count(usage.get("inputTokens"))
        if usage.get("interactionType") != "conversation-agent" or not size:
            return ()
        cached = as_count(usage["cacheReadTokens"]) if "cacheReadTokens" in usage else None
        repeat = self.counted and not self.size  # its reply came first
        self.size, self.counted, self.measured = size, True, True
        return [
            SessionInfo(model=_model(usage.get("model")), window=as_count(usage.get("maxPromptTokens")) or None),
            Usage(size, size, cached, as_count(usage.get("outputTokens")), repeat=repeat),
        ]

    def _reply(self, text: str, data: dict[str, Any]) -> list[Event]:
        events: list[Event] = [SessionInfo(model=_model(data.get("model")))]
        if not self.counted:
            self.size, self.counted = 0, True
            events.append(Usage(None))
        self.finished = not data.get("toolRequests")
        if thinking := as_text(data.get("reasoningText")):
            events.append(Reply(thinking, thinking=True))
        return [*events, Reply(text)] if text else events

    def _tool(self, kind: str, data: dict[str, Any], subagent: bool) -> Sequence[Event]:
        call_id, name = as_text(data.get("toolCallId"))[:MAX_ID_CHARS], as_text(data.get("toolName"))
        if kind == "tool.execution_start":
            tool_kind = tools.kind_of(TOOLS, name)
            if subagent and tool_kind != "edit":
                return ()
            tools.remember(self.calls, call_id, tool_kind)
            events = tools.call_events(TOOLS, call_id, name, data.get("arguments"), subagent=subagent)
            if name == "sql":
                events += self.todos.follow(as_text(as_object(data.get("arguments")).get("query")))
            return events
        if kind != "tool.execution_complete" or (subagent and call_id not in self.calls):
            return ()
        if data.get("isUserRequested"):  # a `!` command
            return [Injected(as_text(as_object(data.get("result")).get("content")))]
        return result_events(call_id, self.calls.pop(call_id, "other"), data, subagent=subagent)

    def _compacted(self, data: dict[str, Any]) -> list[Event]:
        # Whether `postCompactionTokens` counts the system prompt and tools depends on the version; the parts do not.
        whole = sum(as_count(data.get(key)) for key in _SIZE_PARTS) if _SIZE_PARTS[0] in data else 0
        after = whole or as_count(data.get("postCompactionTokens"))
        # Without the parts, it is taken to count them if `preCompactionTokens` covered the whole context.
        complete = bool(whole) or 0 < self.compacting <= as_count(data.get("preCompactionTokens"))
        automatic = data["trigger"] != "manual" if "trigger" in data else None
        compaction = Compaction(automatic, self.size or None, after or None, complete)
        self.size = self.compacting = 0
        window = SessionInfo(window=as_count(data.get("tokenLimit")) or None)
        return [window, compaction, Summary(as_text(data.get("summaryContent")))]


def _model(name: object) -> str | None:
    return as_text(name) if as_text(name) not in ("", "auto") else None


def _header(data: dict[str, Any], *, moved: bool) -> SessionInfo:
    context = as_object(data.get("context")) or data
    cwd = as_text(context.get("cwd")) or None
    return SessionInfo(
        id=as_text(data.get("sessionId")) or None,
        cwd=cwd,
        moved_to=cwd if moved else None,
        branch=as_text(context.get("branch")) or None,
        model=_model(data.get("selectedModel")),
        client_version=as_text(data.get("copilotVersion")) or None,
    )


def _user(text: str, data: dict[str, Any]) -> list[Event]:
    if data.get("isAutopilotContinuation") or data.get("source") not in (None, "user"):
        return [Injected(as_text(data.get("transformedContent")) or text)]
    images = sum(as_text(one.get("mimeType")).startswith("image/") for one in as_objects(data.get("attachments")))
    return [SessionInfo(mode=as_text(data.get("agentMode")) or None), Prompt(text, images)]


def _job_end(notice: dict[str, Any]) -> list[Event]:
    """Ends the job with no outcome: the agent reads the output next, and a failure must not count twice."""
    job = tools.first_of(notice, "shellId")
    return [ToolResult("", outcome="unknown", job=job)] if job and notice.get("type") == "shell_completed" else []
