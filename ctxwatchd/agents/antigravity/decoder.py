"""Antigravity's steps as events. Calls have no ids, so results are paired with them by order."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec import field

from ctxwatchd.agents.antigravity import tools
from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.common.errors import failure_events, is_overflow
from ctxwatchd.agents.common.records import as_count, as_objects, as_text
from ctxwatchd.events import (
    Approval,
    Compaction,
    Event,
    Injected,
    Prompt,
    Reply,
    Rewind,
    SessionInfo,
    Summary,
    ToolCall,
    ToolKind,
    ToolResult,
    TurnEnd,
    Usage,
)
from ctxwatchd.session.quota import is_limit

_MODEL = re.compile(r"`Model Selection` from [^\n]{1,80}? to ([^\n(]{1,80}?)(?: \(|\. |\.?\n|\.?\Z)")
_CHECKPOINT = re.compile(r"\s{0,9}\{\{ CHECKPOINT (\d{1,6}) \}\}")
_EARLY_REQUESTS = 20  # the first checkpoint comes within a few, and only names the conversation
_MAX_CALLS = 64
_MAX_PROMPTS = 200


class AntigravityDecoder(Decoder):
    waiting: list[tuple[str, ToolKind]] = field(default_factory=list)  # calls without a result, oldest first
    prompt_steps: list[int] = field(default_factory=list)
    requests: int = 0
    checkpoints: int = 0
    size: int = 0
    names_model: bool = False  # whether its replies do

    def feed(self, step: dict[str, Any]) -> Sequence[Event] | None:
        self.time = max(self.time, as_text(step.get("created_at"))[:40])
        kind, source, text = step.get("type"), step.get("source"), as_text(step.get("content"))
        match kind:
            case "USER_INPUT" if source != "SYSTEM":
                return self._prompt(text, step.get("step_index"))
            case "PLANNER_RESPONSE":
                return self._reply(text, step)
            case "CHECKPOINT":
                return self._checkpoint(text)
            case "EPHEMERAL_MESSAGE":  # a reminder for one request, which does not stay in the context
                return ()
            case "SYSTEM_MESSAGE" if end := tools.job_end(text):
                return [end, Reply("", thinking=True)]  # which sets the agent to work again
            case "ERROR_MESSAGE":
                return self._error(tools.without_times(as_text(step.get("error")) or text))
            case str() if source == "MODEL" and self.waiting:
                return self._result(tools.without_times(text or as_text(step.get("error"))), step.get("status"))
            case str() if isinstance(source, str):
                return [Injected(text)] if text else ()
        return None

    def _prompt(self, text: str, index: object) -> list[Event]:
        # Esc leaves no record, only calls that were never answered.
        events: list[Event] = [TurnEnd(interrupted=True)] if self.waiting else []
        self.waiting = []
        if type(index) is int and 0 <= index < 1 << 31:
            # After a rewind, the steps are numbered again from there.
            standing = [earlier for earlier in self.prompt_steps if earlier < index]
            if undone := len(self.prompt_steps) - len(standing):
                events.append(Rewind(undone))
            self.prompt_steps = [*standing[1 - _MAX_PROMPTS :], index]
        typed, closed, rest = text.partition("<USER_REQUEST>")[2].rpartition("</USER_REQUEST>")
        if not closed:  # it was cut, or not wrapped
            typed, rest = rest or text, ""
        if not self.names_model and (model := _MODEL.search(rest)):
            events.append(SessionInfo(model=model[1]))
        return [*events, Prompt(typed.strip()), *([Injected(rest)] if rest.strip() else ())]

    def _reply(self, text: str, step: dict[str, Any]) -> list[Event]:
        events: list[Event] = [ToolResult(call_id, outcome="unknown") for call_id, _ in self.waiting]
        self.waiting, self.requests = [], self.requests + 1
        if (model := as_text(step.get("model"))) and not model.startswith("MODEL_"):
            self.names_model = True
            events.append(SessionInfo(model=model))
        cached = as_count(step.get("cache_read_tokens"))
        self.size = as_count(step.get("input_tokens")) + cached
        usage = Usage(self.size, self.size, cached, as_count(step.get("output_tokens"))) if self.size else Usage(None)
        events.append(usage)
        if thinking := as_text(step.get("thinking")):
            events.append(Reply(thinking, thinking=True))
        if text:
            events.append(Reply(text))
        for number, call in enumerate(as_objects(step.get("tool_calls"))[:_MAX_CALLS]):
            arguments, call_id = tools.arguments_of(call), f"{self.time}/{self.requests}/{number}"
            events += tools.call_events(call_id, as_text(call.get("name")), arguments)
            if folder := tools.folder_in(arguments):
                events.append(SessionInfo(cwd=folder))
        self.waiting = [(event.id, event.kind) for event in events if isinstance(event, ToolCall)]
        if self.waiting or step.get("status") in ("RUNNING", "GENERATING"):
            return events
        return [*events, TurnEnd(interrupted=step.get("status") == "CANCELED")]

    def _result(self, text: str, status: object) -> Sequence[Event]:
        if status == "WAITING":
            return [Approval("asked")]
        call_id, kind = self.waiting.pop(0)
        if status == "CANCELED":
            return [ToolResult(call_id, text, "refused")]
        return [tools.result_of(call_id, kind, text, failed=status == "ERROR")]

    def _error(self, text: str) -> Sequence[Event]:
        if self.waiting:
            return self._result(text, "ERROR")
        # It tries again after most errors. If it does not, the silence tells.
        return failure_events(text) if is_limit(text[:1_000]) or is_overflow(text) else [Injected(text)]

    def _checkpoint(self, text: str) -> Sequence[Event]:
        numbered = _CHECKPOINT.match(text)
        is_first = not (int(numbered[1]) if numbered else self.checkpoints)
        self.checkpoints += 1
        if is_first and self.requests <= _EARLY_REQUESTS:
            return ()
        compaction, self.size = Compaction(True, self.size or None), 0
        return [compaction, Summary(text.partition("**\n")[2].strip() or text)]
