"""The records of a `wire.jsonl` as events. The file tells the conversation three times; each part is taken once."""

from collections.abc import Sequence
from typing import Any

from msgspec import field, json

from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.common.errors import failure_events
from ctxwatchd.agents.common.records import as_count, as_milliseconds, as_object, as_objects, as_text, iso_of, text_of
from ctxwatchd.agents.common.tools import kind_of, remember
from ctxwatchd.agents.kimi import tools
from ctxwatchd.events import (
    MAX_ID_CHARS,
    Approval,
    Compaction,
    Event,
    Injected,
    Prompt,
    Queued,
    Reply,
    Rewind,
    SessionInfo,
    Summary,
    TurnEnd,
    Usage,
)

# Kinds of record, by their first word, of which only those named in the decoder matter.
_FAMILIES = frozenset(
    (
        *("agent", "context", "cron", "file_history", "forked", "full_compaction", "goal", "interruptionReminder"),
        *("llm", "mcp", "metadata", "micro_compaction", "permission", "plan", "plugin", "prompt", "runtime"),
        *("subagent", "swarm_mode", "task", "token_counting", "tools", "tower_mode", "turn"),
    )
)
_INPUTS = ("inputOther", "inputCacheRead", "inputCacheCreation")
_MAX_UNDOABLE = 200  # turns
_MAX_MODE_CHARS = 20


class KimiDecoder(Decoder):
    calls: dict[str, str] = field(default_factory=dict)  # the tool of each call that has no result yet
    approvals: dict[str, bool] = field(default_factory=dict)  # the ids of those that wait
    undoable: list[tuple[int, int]] = field(default_factory=list)  # `prompts` and `size` before each typed turn
    prompts: int = 0  # that still stand
    size: int = 0
    counted: bool = False  # whether the present request has had its `Usage`
    names_model: bool = False  # older versions record only the user's alias for it
    automatic: bool | None = None  # of the compaction under way
    permissions: str = ""

    def feed(self, record: dict[str, Any]) -> Sequence[Event] | None:
        if time := as_milliseconds(record.get("time") or record.get("created_at")):
            self.time = max(self.time, iso_of(time))
        kind = as_text(record.get("type"))
        events = self._conversation(kind, record)
        if events is None:
            events = self._context(kind, record)
        if events is None:
            events = self._setup(kind, record)
        return () if events is None and kind.partition(".")[0] in _FAMILIES else events

    def oversized(self, head: bytes) -> Sequence[Event]:
        return [Compaction(self.automatic)] if head.startswith(b'{"type":"context.apply_compaction"') else ()

    def _conversation(self, kind: str, record: dict[str, Any]) -> Sequence[Event] | None:
        match kind:
            case "context.append_loop_event":
                return self._step(as_object(record.get("event")))
            case "context.append_message":
                return _injected(as_object(record.get("message")))
            case "turn.prompt" | "turn.steer":
                return self._prompt(record, opens_turn=kind == "turn.prompt")
            case "prompt.steered":
                return [Queued("typed", text)] if (text := text_of(record.get("content"))) else ()
            case "interaction.request":
                return self._asked(record) if record.get("kind") == "approval" else ()
            case "interaction.resolved":
                was_waiting = self.approvals.pop(_id(record.get("id")), False)
                return [Approval("")] if was_waiting and not self.approvals else ()
            case "task.terminated":
                return [tools.task_end(record)]
            case "tools.update_store" if record.get("key") == "todo":
                return [tools.todos(record.get("value"))]
            case "turn.cancel" if record.get("target") != "queued":
                return [TurnEnd(interrupted=True)]
            case "turn.ended":
                self.approvals.clear()
                return [Approval(""), *_end(record)]
        return None

    def _context(self, kind: str, record: dict[str, Any]) -> Sequence[Event] | None:
        match kind:
            case "usage.record":  # the other scope is that of summaries and titles
                return self._usage(record) if record.get("usageScope") == "turn" else ()
            case "full_compaction.begin":
                self.automatic = record["source"] == "auto" if "source" in record else None
                return ()
            case "context.apply_compaction":
                compaction = Compaction(
                    self.automatic, self.size or None, as_count(record.get("tokensAfter")) or None, True
                )
                self.size, self.automatic, self.undoable = 0, None, []
                summary = record.get("summary")
                return [compaction, Summary(as_text(summary) or text_of(as_object(summary).get("content")))]
            case "context.undo":
                undone = self.undoable[-(as_count(record.get("count")) or 1) :]
                del self.undoable[len(self.undoable) - len(undone) :]
                return self._back_to(*undone[0]) if undone else ()
            case "context.clear":
                self.undoable = []
                return self._back_to(0, 0)
        return None

    def _setup(self, kind: str, record: dict[str, Any]) -> Sequence[Event] | None:
        match kind:
            case "profile.bind" | "config.update":
                cwd = as_text(as_object(record.get("environmentDisclosure")).get("cwd") or record.get("cwd"))
                size = len(as_text(record.get("systemPrompt")).encode())
                is_subagent = record.get("agentId", "main") != "main"
                return [SessionInfo(cwd=cwd or None, system_prompt_bytes=size or None, is_subagent=is_subagent or None)]
            case "llm.tools_snapshot":
                return [SessionInfo(tool_definition_bytes=len(json.encode(record.get("tools"))))]
            case "llm.request" if record.get("kind") == "loop" and (model := as_text(record.get("model"))):
                self.names_model = True
                return [SessionInfo(model=model)]
            case "permission.set_mode":
                self.permissions = as_text(record.get("mode"))[:_MAX_MODE_CHARS]
                return [SessionInfo(mode=self.permissions or None)]
            case "plan_mode.enter":
                return [SessionInfo(mode="plan")]
            case "plan_mode.exit" | "plan_mode.cancel":
                return [SessionInfo(mode=self.permissions or "manual")]
        return None

    def _prompt(self, record: dict[str, Any], *, opens_turn: bool) -> Sequence[Event]:
        origin, parts = as_object(record.get("origin")), as_objects(record.get("input"))
        if not _is_typed(origin):
            # A goal, a timer or a finished job has woken it. There is no turn, but it is at work again.
            return [Reply("", thinking=True)] if opens_turn else ()
        if opens_turn:
            self.undoable = [*self.undoable[1 - _MAX_UNDOABLE :], (self.prompts, self.size)]
        self.prompts += 1
        images = sum(part.get("type") == "image_url" for part in parts)
        if command := as_text(origin.get("skillName") or origin.get("commandName")):
            said = as_text(origin.get("skillArgs") or origin.get("commandArgs"))
            return [Prompt(f"/{command} {said}".strip(), images), Injected(text_of(parts))]
        skills = len(as_objects(origin.get("skillActivations")))  # their text goes before the user's
        prompt = Prompt(text_of(parts[skills:]), images)
        return [prompt, Injected(text_of(parts[:skills]))] if skills else [prompt]

    def _step(self, event: dict[str, Any]) -> Sequence[Event] | None:
        call_id = _id(event.get("toolCallId"))
        match event.get("type"):
            case "step.begin":
                self.counted, self.approvals = False, {}  # a killed client leaves its request unanswered
                return ()
            case "content.part":
                part = as_object(event.get("part"))
                text = as_text(part.get("text") or part.get("think"))
                return [Reply(text, thinking=part.get("type") == "think")] if text else ()
            case "tool.call":
                return self._call(call_id, as_text(event.get("name")), event.get("args"))
            case "tool.result":
                return tools.result_events(call_id, self.calls.pop(call_id, ""), as_object(event.get("result")))
            case "step.end":
                was_answered = event.get("finishReason") in ("end_turn", "tool_use")
                return [Usage(None)] if was_answered and not self.counted else ()
        return None

    def _call(self, call_id: str, name: str, arguments: object) -> Sequence[Event]:
        if self.calls.get(call_id) == f"?{name}":  # it was given when its approval was asked for
            self.calls[call_id] = name
            return ()
        remember(self.calls, call_id, name if name in tools.TOOLS else "")
        return tools.call_events(call_id, name, arguments)

    def _asked(self, record: dict[str, Any]) -> Sequence[Event]:
        request, call_id = as_object(record.get("request")), _id(record.get("toolCallId"))
        name = _id(request.get("toolName"))
        remember(self.calls, call_id, f"?{name}")
        events = tools.call_events(call_id, name, tools.shown_arguments(request))
        if kind_of(tools.TOOLS, name) == "ask":
            return events
        remember(self.approvals, _id(record.get("id")), True)
        return [*events, Approval("asked")]

    def _usage(self, record: dict[str, Any]) -> Sequence[Event]:
        usage = as_object(record.get("usage"))
        given, output = sum(as_count(usage.get(key)) for key in _INPUTS), as_count(usage.get("output"))
        self.counted = True
        if not given:
            return [Usage(None)]
        self.size, cached = given + output, as_count(usage.get("inputCacheRead"))
        alias = [] if self.names_model else [SessionInfo(model=as_text(record.get("model")) or None)]
        return [*alias, Usage(self.size, given, cached, output, includes_output=True, precedes_output=True)]

    def _back_to(self, prompts: int, size: int) -> Sequence[Event]:
        rewind = Rewind(self.prompts - prompts, size or None)
        self.prompts, self.size = prompts, size
        return [rewind]


def _id(value: object) -> str:
    return as_text(value)[:MAX_ID_CHARS]


def _is_typed(origin: dict[str, Any]) -> bool:
    return origin.get("kind", "user") == "user" or origin.get("trigger") == "user-slash"


def _injected(message: dict[str, Any]) -> Sequence[Event]:
    origin = as_object(message.get("origin"))
    if _is_typed(origin):
        return ()
    text = text_of(message.get("content"))
    if origin.get("kind") == "hook_result":
        return [Injected(text.partition(">\n")[2].removesuffix("\n</hook_result>") or text, from_hook=True)]
    return [Injected(text)]


def _end(record: dict[str, Any]) -> list[Event]:
    if record.get("reason") != "failed":
        return [TurnEnd(interrupted=record.get("reason") == "cancelled")]
    error = as_object(record.get("error"))
    cause = as_object(error.get("cause"))
    message, kinds = as_text(error.get("message")), (error.get("code"), cause.get("code"))
    if "provider.rate_limit" in kinds or "Quota" in as_text(error.get("name")):
        return [TurnEnd(error=message or "The provider's limit was reached.", is_limit=True)]
    if "context.overflow" in kinds:
        return failure_events(as_text(cause.get("message")) or message, overflow=True)
    return failure_events(message)
