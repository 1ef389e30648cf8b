"""Codex's records as events.

Most things are written twice, as what the model sees and as an event. Prompts and replies are taken from the
events, because the other copy also holds injected text and summaries; calls and outputs from what the model sees.
"""

import re
from collections.abc import Sequence
from typing import ClassVar

from msgspec import field

from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.codex import prompts, tools
from ctxwatchd.agents.codex.code_mode import CodeMode
from ctxwatchd.agents.codex.meter import Meter
from ctxwatchd.agents.codex.records import Allowances, Counts, Payload, Record
from ctxwatchd.agents.common.errors import failure_events
from ctxwatchd.agents.common.goals import Goal
from ctxwatchd.agents.common.records import Shape, as_count, as_object, as_objects, as_text, text_of
from ctxwatchd.agents.common.tools import exit_code_of, kind_of, remember
from ctxwatchd.events import (
    MAX_ID_CHARS,
    Approval,
    Compaction,
    Event,
    Injected,
    Plan,
    Prompt,
    Quota,
    Reply,
    Rewind,
    SessionEnd,
    SessionInfo,
    Summary,
    ToolResult,
    TurnEnd,
    Usage,
)
from ctxwatchd.tokens.estimate import from_length

_IGNORED = frozenset(
    (
        *("world_state", "inter_agent_communication_metadata", "thread_settings_applied", "context_compacted"),
        *("agent_reasoning", "agent_reasoning_raw_content", "ghost_snapshot", "compaction", "compaction_summary"),
        *("entered_review_mode", "exited_review_mode", "web_search_end", "mcp_tool_call_end", "item_started"),
        *("tool_search_call", "tool_search_output", "view_image_tool_call", "undo_completed"),
    )
)
_IMPORTED_TURN = "external-import-turn-"
_IMPLEMENT = ("Implement the plan.", "PLEASE IMPLEMENT THIS PLAN")
_SUMMARY_PREAMBLE = "Another language model started to solve this problem"
_ESCALATES = re.compile(r'sandbox_permissions"?: ?"require_escalated|with_escalated_permissions"?: ?true')
_CWD = re.compile(r"<cwd>([^<\n]{1,4096})</cwd>|Current working directory: ([^\n]{1,4096})")
_OVERSIZED_CALL = re.compile(rb'_call_output".{0,200}?"call_id": ?"([\w-]{1,120})"')


class CodexDecoder(Decoder):
    shape: ClassVar[Shape[Record]] = Shape(Record)
    move_marks = (b'"turn_context"',)

    meter: Meter = field(default_factory=Meter)
    scripts: CodeMode = field(default_factory=CodeMode)
    calls: dict[str, str] = field(default_factory=dict)  # id -> tool, of calls awaiting their output
    exit_codes: dict[str, int | None] = field(default_factory=dict)  # from the items of direct calls
    described: bool = False
    inherited_below: int = 0  # the ordinal at which a subagent's own history starts
    window: int = 0
    quota: float = 0.0
    goal: Goal = field(default_factory=Goal)
    sets_goal: bool = False  # the model's own call does, so the next objective is none of the user's
    woken: bool = False  # the model's copy of the next prompt is marked as a heartbeat
    imported: bool = False  # the present turn is a copy of another agent's
    in_turn: bool = False
    replied: bool = False  # the model's last act was to speak

    def feed(self, record: Record) -> Sequence[Event] | None:
        if record.ordinal is not None and record.ordinal < self.inherited_below:
            return ()
        self.time = record.timestamp[:40] or self.time
        payload = record.payload
        if payload is None:
            return self._bare(record)
        match record.type:
            case "event_msg":
                return self._event(payload)
            case "response_item":
                return self._item(payload)
            case "token_usage_record":
                return self.meter.on_figure(payload.usage or Counts())
            case "turn_context":
                return [SessionInfo(model=payload.model, moved_to=payload.cwd)]
            case "session_meta":
                return self._header(payload)
            case "compacted":
                return self._compacted(as_text(payload.message))
        return () if record.type in _IGNORED else None

    def oversized(self, head: bytes) -> Sequence[Event]:
        if b'"type":"compacted"' in head[:120]:
            return self._compacted("")
        found = _OVERSIZED_CALL.search(head)
        return [ToolResult(found[1].decode(), outcome="unknown")] if found else ()

    def _header(self, meta: Payload) -> list[Event]:
        # A legacy fork copies its parent's header in after its own. A paginated one is read after its base.
        if self.described and not meta.history_base:
            return []
        self.described = True
        self.inherited_below = as_count(meta.subagent_history_start_ordinal)
        self.scripts.structured = meta.history_mode == "paginated"
        return [header_of(meta), SessionInfo(moved_to=meta.cwd)] if meta.history_base else [header_of(meta)]

    def _bare(self, record: Record) -> Sequence[Event] | None:
        if not record.type:
            return self._header(record) if record.id else () if record.record_type else None
        if record.type != "message" or record.role not in ("user", "assistant"):
            return self._item(record)
        text = text_of(record.content)
        if record.role == "assistant":
            return self._reply(text)
        if text.startswith("<environment_context>") and (found := _CWD.search(text)):
            return [SessionInfo(cwd=found[1] or found[2]), Injected(text)]
        return self._prompt(text, _images(record.content))

    def _event(self, event: Payload) -> Sequence[Event] | None:
        match event.type:
            case "token_count":
                info = event.info
                counted = [*self._window(info.model_context_window), *self.meter.on_count(info)] if info else []
                return counted + self._quota(event.rate_limits) if event.rate_limits else counted
            case "item_completed":
                return self._completed(event.item or Payload())
            case "user_message":
                images = [*_listed(event.images), *_listed(event.local_images)]
                return self._prompt(as_text(event.message), len(images))
            case "agent_message":
                return self._reply(as_text(event.message))
            case "exec_command_end" | "patch_apply_end":
                return self._tool_ended(event.call_id or "", event, shell=event.type == "exec_command_end")
            case "task_started" | "turn_started":
                self.meter.estimate, self.in_turn = 0, False
                self.imported = (event.turn_id or "").startswith(_IMPORTED_TURN)
                began = SessionInfo(mode=event.collaboration_mode_kind, imported=self.imported)
                return [began, *self._window(event.model_context_window)]
            case "thread_goal_updated":
                return self._goal_updated(as_object(event.goal))
            case "task_complete" | "turn_complete" | "turn_aborted" | "error":
                return self._turn_end(event)
            case "thread_rolled_back":
                estimate = [Usage(self.meter.estimate, estimate=True)] if self.meter.estimate else []
                return [Rewind(as_count(event.num_turns)), *estimate]
            case "thread_name_updated":
                return [SessionInfo(title=event.thread_name)]
        return () if event.type in _IGNORED else None

    def _completed(self, item: Payload) -> Sequence[Event]:
        match item.type:
            case "UserMessage":
                return self._prompt(text_of(item.content), _images(item.content))
            case "AgentMessage":
                return self._reply(text_of(item.content))
            case "Plan":
                return [*self.meter.on_output(), Plan(text=item.text)]
            case "CommandExecution" | "FileChange":
                return self._tool_ended(item.id or "", item, shell=item.type == "CommandExecution")
        return ()

    def _item(self, item: Payload) -> Sequence[Event] | None:
        match item.type:
            case "function_call" | "custom_tool_call":
                return self._call(item.call_id or "", item.name, item.arguments or item.input)
            case "local_shell_call":
                return self._call(item.call_id or item.id or "", "local_shell", item.action)
            case "function_call_output" | "custom_tool_call_output":
                return self._output(item.call_id or "", item.output)
            case "web_search_call":
                return [*tools.call_events("web", "web_search", item.action), ToolResult("web")]
            case "reasoning":
                return [Reply(text, thinking=True)] if (text := text_of(item.summary) or text_of(item.content)) else ()
            case "message" | "agent_message":
                text = "" if item.role == "assistant" else text_of(item.content)
                is_injected = text and (item.role != "user" or text.startswith(prompts.INJECTED))
                if item.role == "user":
                    self.woken = b'"user.heartbeat"' in bytes(item.internal_chat_message_metadata_passthrough)
                if not is_injected:
                    return ()
                self.sets_goal &= not text.startswith(prompts.USERS_GOAL)
                return [*self._goal(prompts.objective_in(text)), Injected(text, from_hook=item.role == "developer")]
            case "additional_tools":
                return [SessionInfo(tool_definition_bytes=len(item.tools))]
        return () if item.type in _IGNORED else None

    def _window(self, given: int | None) -> list[Event]:
        if (window := as_count(given)) in (0, self.window):
            return []
        self.window = window
        return [SessionInfo(window=window)]

    def _quota(self, given: Allowances) -> list[Event]:
        periods = [(one.used_percent, one.resets_at or 0.0) for one in (given.primary, given.secondary) if one]
        if not periods or max(periods)[0] == self.quota:
            return []
        self.quota = max(periods)[0]
        return [Quota(*max(periods))]

    def _goal_updated(self, goal: dict[str, object]) -> list[Event]:
        if goal.get("status") == "complete":
            self.goal.end()
        return self._goal(as_text(goal.get("objective"))) if goal.get("status", "active") == "active" else []

    def _goal(self, objective: str) -> list[Event]:
        if not (prompt := self.goal.stated(objective)):
            return []
        by_the_model, self.sets_goal = self.sets_goal, False
        return [] if by_the_model else self._typed(prompt.text, 0)

    def _prompt(self, text: str, images: int) -> list[Event]:
        woken, self.woken = self.woken, False
        if woken or text.lstrip().startswith(prompts.INJECTED):
            return [Injected(text)]
        typed, wrapper = prompts.unwrapped(text)
        self.sets_goal = False
        if typed.startswith("/goal "):
            return self._goal(typed.removeprefix("/goal "))
        return [*self._typed(typed, images), *([Injected(wrapper)] if wrapper else ())]

    def _typed(self, text: str, images: int) -> list[Event]:
        events = self.meter.close() if self.replied else []
        self.in_turn = self.meter.prompted = True
        self.replied = False
        events.append(Prompt(text, images))
        return [*events, Plan(approved=True)] if text.startswith(_IMPLEMENT) else events

    def _reply(self, text: str) -> list[Event]:
        self.replied = True
        return [*self.meter.on_output(), Reply(text)]

    def _call(self, call_id: str, name: str, given: object) -> list[Event]:
        self.replied, self.in_turn = False, True
        self.sets_goal |= name == "create_goal" or (name == "exec" and "tools.create_goal(" in as_text(given))
        remember(self.calls, call_id, name if name in tools.TOOLS or name == "exec" else "")
        events = self.meter.on_output()
        events += (
            self.scripts.start(call_id, as_text(given)) if name == "exec" else tools.call_events(call_id, name, given)
        )
        # Some setups grant it unasked, and no answer is recorded.
        return (
            [*events, Approval("likely")]
            if "_escalated" in as_text(given) and _ESCALATES.search(as_text(given))
            else events
        )

    def _tool_ended(self, item_id: str, item: Payload, *, shell: bool) -> Sequence[Event]:
        if item.source == "user_shell":
            return ()
        if item_id.startswith("exec-"):
            ended = self.scripts.command_ended if shell else self.scripts.patch_ended
            return self._sized(ended(item_id, item))
        # A direct call's output follows, and the failure must count once.
        if item_id in self.calls:
            remember(self.exit_codes, item_id, exit_code_of(item.exit_code))
        return ()

    def _output(self, call_id: str, output: object) -> Sequence[Event]:
        name = self.calls.pop(call_id[:MAX_ID_CHARS], "")
        if name == "exec":
            return self._sized(self.scripts.end(call_id, output))
        if name == "wait":
            return self._sized([tools.waited(call_id, output)])
        result = tools.result_of(call_id, kind_of(tools.TOOLS, name), output)
        return self._sized([tools.with_exit_code(result, self.exit_codes.pop(call_id, None))])

    def _sized(self, events: list[Event]) -> list[Event]:
        for event in events:
            if isinstance(event, ToolResult | Injected):
                self.meter.results += from_length(event.text) + 1
        return events

    def _turn_end(self, event: Payload) -> list[Event]:
        events = self._reply(event.last_agent_message) if event.last_agent_message and not self.replied else []
        self.in_turn = self.replied = False
        events += self.meter.close()
        error = {"message": event.message, "codex_error_info": event.codex_error_info} if event.message else event.error
        if error:
            facts = as_object(error)
            overflow = facts.get("codex_error_info") == "context_window_exceeded"
            return events + failure_events(as_text(facts.get("message") or error), overflow=overflow)
        return [*events, TurnEnd(interrupted=event.type == "turn_aborted"), *([SessionEnd()] if self.imported else ())]

    def _compacted(self, message: str) -> list[Event]:
        # Some versions write their estimate before this record, and some after. Between turns, nothing tells whether
        # the user asked for it. The oldest record no end of a turn, so there the model's last word stands for one.
        meter = self.meter
        compaction = Compaction(
            (self.in_turn and not self.replied) or None, meter.size or None, meter.estimate or None, True
        )
        meter.size = meter.results = 0
        summary = message.partition("\n")[2] if message.startswith(_SUMMARY_PREAMBLE) else message
        return [compaction, Summary(summary)] if summary else [compaction]


def header_of(meta: Payload) -> SessionInfo:
    return SessionInfo(
        id=meta.id,
        cwd=meta.cwd,
        forked_from=meta.forked_from_id or "",
        opened=meta.timestamp[:40] or None,
        branch=as_text(as_object(meta.git).get("branch")) or None,
        client_version=meta.cli_version or None,
        headless=meta.source == "exec" or meta.originator.startswith(("codex_exec", "codex_sdk")),
        embedded=meta.originator.startswith("codex_sdk"),
        is_subagent=isinstance(meta.source, dict) and "subagent" in meta.source,
        system_prompt_bytes=len(meta.base_instructions) if len(meta.base_instructions) > len(b"null") else None,
    )


def _images(content: object) -> int:
    return sum(["image" in as_text(part.get("type")) for part in as_objects(content)])


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else []
