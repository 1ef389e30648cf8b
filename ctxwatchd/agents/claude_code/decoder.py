"""Claude Code's records as events. Dispatch is on the top-level `type`: other records copy whole messages."""

from collections.abc import Sequence
from typing import ClassVar
from zlib import crc32

from msgspec import field

from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.claude_code import commands, prompts, tools
from ctxwatchd.agents.claude_code.records import Attachment, Counts, Message, Record, images_in, own_text, text_in
from ctxwatchd.agents.common.branch import Branch
from ctxwatchd.agents.common.errors import is_overflow, overflow_in
from ctxwatchd.agents.common.goals import Goal
from ctxwatchd.agents.common.records import Shape, as_count, as_object, as_objects, as_text
from ctxwatchd.agents.common.tools import remember
from ctxwatchd.events import (
    Cleared,
    Compaction,
    Event,
    Injected,
    Plan,
    Prompt,
    Reply,
    SessionEnd,
    SessionInfo,
    Summary,
    TurnEnd,
    Usage,
)

LONG_WINDOW = 1_000_000
_RESTORED_TOKENS = 10_000  # recent files and the plan; clients that write no `postTokens` do not record them
_CHAIN = frozenset(("user", "assistant", "system", "attachment"))
_IGNORED = frozenset(
    (
        "agent-name",
        "agent-color",
        "agent-setting",
        "api-request",
        "api-request-blob",
        "api-request-route",
        "atis-latch",
        "call-started",
        "file-history-delta",
        "file-history-snapshot",
        "last-prompt",
        "mode",
        "tag",
        "tools-used",
        "api-request-shape",
    )
)
_NEXT_MODEL = "?"  # as `long_model`: /model shows a name for people, and only the next reply has the id


class ClaudeCodeDecoder(Decoder):
    shape: ClassVar[Shape[Record]] = Shape(Record)
    move_marks = (b'"relocatedCwd"', b'"worktreeSession"')

    branch: Branch = field(default_factory=Branch)
    first_time: str = ""
    newest_time: str = ""
    replaying: bool = False  # the session is being written again from its start, under new ids
    followed: dict[str, str] = field(default_factory=dict)  # call id -> tool
    message_id: str = ""
    counts: tuple[int, int] = (0, 0)  # input and output last reported for that message
    model: str = ""
    long_model: str = ""  # the model that was asked for with the suffix [1m]
    header: int = 0  # checksum of the fields that every record repeats
    goal: Goal = field(default_factory=Goal)
    worktree: int = 0  # checksum of its path
    moving: bool = False  # the session has moved, and the next record's `cwd` says where to

    def feed(self, record: Record) -> Sequence[Event] | None:
        kind = record.type
        if kind == "progress":
            self.branch.seen.add(record.uuid, maybe_old=False)  # a prompt may name it as its parent
            return ()
        if kind not in _CHAIN:
            return self._bookkeeping(record)
        # History that is written again keeps its timestamps, so a record that moves time on is not old.
        maybe_old = record.timestamp <= self.newest_time
        if record.uuid and not self.branch.seen.add(record.uuid, maybe_old=maybe_old):
            return ()
        if not maybe_old:
            self.time = self.newest_time = record.timestamp[:40]
            self.first_time, self.replaying = self.first_time or self.time, False
        elif self.replaying or self._starts_replay(record):
            self.replaying = True
            return ()
        if record.is_sidechain:
            return _subagent_tools(record)
        has_moved, self.moving = self.moving, False
        if kind == "assistant":
            events = self._assistant(record, record.message or Message())
        elif kind == "user":
            events = self._user(record, record.message or Message())
        elif kind == "attachment":
            events = self._attachment(record, record.attachment or Attachment())
        elif record.subtype == "local_command":
            events = self._command(own_text(record))
        else:
            events = _system(record)
        if has_moved:
            events.insert(0, SessionInfo(moved_to=record.cwd or None))
        if not self.header:
            events.insert(0, SessionInfo(root=record.uuid or None))
        header = crc32(f"{record.cwd}{record.git_branch}{record.version}{record.entrypoint}".encode())
        if header != self.header:
            self.header = header
            events.insert(0, _header(record))
        return events

    def oversized(self, head: bytes) -> Sequence[Event]:
        if b'"subtype":"compact_boundary"' in head and b'"isSidechain":true' not in head:
            return [Compaction()]
        return ()

    def _starts_replay(self, record: Record) -> bool:
        is_root = record.type == "user" and not (record.parent_uuid or record.is_sidechain)
        return is_root and record.timestamp == self.first_time != self.newest_time

    def _bookkeeping(self, record: Record) -> Sequence[Event] | None:
        match record.type:
            case "summary" if self.branch.seen.position(record.leaf_uuid) is None:
                return ()  # clients file other sessions' titles here too
            case "ai-title" | "custom-title" | "summary":
                return [SessionInfo(title=record.custom_title or record.ai_title or record.summary or None)]
            case "queue-operation":
                opened = [] if self.header else [SessionInfo(opened=record.timestamp[:40] or None)]
                return [*opened, *prompts.queued(record)]
            case "permission-mode":
                return [SessionInfo(mode=record.permission_mode or None)]
            case "relocated":
                return [SessionInfo(moved_to=record.relocated_cwd or None)]
            case "worktree-state":
                return self._in_worktree(as_text(as_object(record.worktree_session).get("worktreePath")))
            case "continued-in":
                return [SessionInfo(continued_in=record.continued_in_session_id or None), SessionEnd()]
            case "pr-link":
                return [SessionInfo(pull_request=record.pr_url or None)]
            case "cost-state":
                asked = f"{self.model}[1m]"
                # Totals list every model ever used, so they decide nothing once both forms appear.
                used = as_object(record.model_usage)
                return self._asked_for(asked) if asked in used and self.model not in used else ()
            case "api-request-shape" if record.shape and len(record.shape.tools) > len(b"[]"):
                sizes = len(record.shape.system), len(record.shape.tools)
                return [SessionInfo(system_prompt_bytes=sizes[0], tool_definition_bytes=sizes[1])]
        return () if record.type in _IGNORED else None

    def _in_worktree(self, path: str) -> list[Event]:
        """The state is repeated often, also after /cd has led elsewhere, so only a change counts."""
        last, self.worktree = self.worktree, crc32(path.encode())
        if last == self.worktree:
            return []
        self.moving = not path
        return [SessionInfo(moved_to=path)] if path else []

    def _command(self, text: str) -> list[Event]:
        kind, argument = commands.effect_of(text)
        if kind in ("goal", "request"):
            return self._request(self.goal.stated(argument) if kind == "goal" else Prompt(argument))
        if kind in ("long window", "usual window"):
            return self._asked_for(f"{_NEXT_MODEL}[1m]" if kind == "long window" else "")
        if kind == "no goal":
            self.goal.end()
        self.moving |= kind == "moved"
        return []

    def _request(self, prompt: Prompt | None) -> list[Event]:
        if prompt:
            self.branch.note_prompt()
        return [prompt] if prompt else []

    def _asked_for(self, model_id: str) -> list[Event]:
        """Replies never carry the suffix [1m]; only the request shows it."""
        long_model = model_id.removesuffix("[1m]")[:80] if model_id.endswith("[1m]") else ""
        if long_model == self.long_model:
            return []
        self.long_model = long_model
        return [SessionInfo(window=LONG_WINDOW if long_model else 0)]

    def _assistant(self, record: Record, message: Message) -> list[Event]:
        if record.is_api_error_message or message.model == "<synthetic>":
            return _synthetic(record, text_in(message.content))
        events: list[Event] = []
        if self.long_model == _NEXT_MODEL:
            self.long_model = message.model[:80]
        if message.model and message.model != self.model:
            self.model = message.model[:80]
            events.append(SessionInfo(model=message.model))
            if self.long_model not in message.model:
                events += self._asked_for(message.model)
        if record.requested_model:
            events += self._asked_for(record.requested_model)
        events += self._usage(message)
        if isinstance(message.content, str):
            events.append(Reply(message.content))
        else:
            for block in message.content:
                if block.type == "tool_use":
                    events += tools.call_events(block, subagent=False)
                    if block.name in tools.FOLLOWED:
                        remember(self.followed, block.id, block.name)
                elif block.text or block.thinking:
                    events.append(Reply(block.text or block.thinking, thinking=not block.text))
        if message.stop_reason == "end_turn":
            events.append(TurnEnd())
        return events

    def _usage(self, message: Message) -> list[Event]:
        counts = message.usage or Counts()
        if counts.iterations:
            # The top level sums the iterations, which doubles it after an advisor call.
            counts = next((entry for entry in reversed(counts.iterations) if entry.type == "message"), counts)
        cached = counts.cache_read_input_tokens
        tokens = as_count(counts.input_tokens + (counts.cache_creation_input_tokens or 0) + (cached or 0))
        output = as_count(counts.output_tokens)
        repeat = bool(message.id) and message.id == self.message_id
        if repeat and (not tokens or (tokens, output) == self.counts):
            return []
        self.message_id, self.counts = message.id[:80], (tokens, output)
        return [Usage(tokens or None, tokens, cached and as_count(cached), output, repeat=repeat)]

    def _user(self, record: Record, message: Message) -> list[Event]:
        events: list[Event] = []
        if isinstance(message.content, list):
            for block in message.content:
                if block.type == "tool_result":
                    tool = self.followed.pop(block.tool_use_id, "")
                    self.moving |= tool in tools.MOVING and not block.is_error
                    events += tools.result_events(block, record, tool)
            if events:
                return events
        text = text_in(message.content)
        if record.is_compact_summary:
            return [Summary(text)]
        if record.is_meta:
            return [Injected(text)]
        event = prompts.classify(text, images_in(message.content), record.origin)
        if not isinstance(event, Prompt):
            first = None if self.branch.prompts else prompts.scheduled_request(text)
            return self._request(first) or self._command(text) or [event]
        if event.text.startswith("/goal ") and not self.goal.stated(event.text.removeprefix("/goal ")):
            return []
        events += self._rewind(record)
        self.branch.note_prompt()
        if record.permission_mode:
            events.append(SessionInfo(mode=record.permission_mode))
        events.append(event)
        if record.plan_content:
            events.append(Plan(text=record.plan_content, approved=True))
        return events

    def _rewind(self, record: Record) -> list[Event]:
        """A rewind writes nothing; the next prompt just names an earlier parent. An unknown parent means file order."""
        # Unrelated chains can share a file, so a new root is a rewind only if the client counts from 1 again.
        from_the_top = as_object(record.turn_position).get("promptIndex") == 1
        position = self.branch.seen.position(record.parent_uuid) if record.parent_uuid else 0 if from_the_top else None
        return self.branch.rewind(position) if position is not None and self.branch.prompted_after(position) else []

    def _attachment(self, record: Record, attachment: Attachment) -> list[Event]:
        if attachment.type == "queued_command":
            text = text_in(attachment.prompt)
            event = prompts.classify(text, images_in(attachment.prompt), attachment.origin)
            if isinstance(event, Prompt):
                if attachment.command_mode != "prompt" or attachment.is_meta:
                    return [Injected(text)]
                self.branch.note_prompt()
            return [event]
        if attachment.type == "goal_status":
            if attachment.met or attachment.failed:
                self.goal.end()
                return []
            return self._request(self.goal.stated(as_text(attachment.condition)))
        events: list[Event] = []
        if attachment.type == "model":
            events += self._asked_for(as_text(as_object(attachment.identity).get("modelId")))
        if attachment.type == "hook_additional_context" and isinstance(attachment.content, list):
            return [Injected(as_text(text), from_hook=True) for text in attachment.content]
        rendered = "".join(as_text(part.get("content")) for part in as_objects(record.rendered))
        # What a hook prints reaches the model only from these events.
        unheard = attachment.type == "hook_success" and attachment.hook_event not in (
            "SessionStart",
            "UserPromptSubmit",
        )
        if text := rendered or ("" if unheard else as_text(attachment.content)):
            events.append(Injected(text))
        return events


def _header(record: Record) -> SessionInfo:
    return SessionInfo(
        cwd=record.cwd or None,
        branch=record.git_branch if record.git_branch not in ("", "HEAD") else None,
        client_version=record.version or None,
        headless=record.entrypoint.startswith("sdk-") if record.entrypoint else None,
        embedded=record.entrypoint.startswith("sdk-") and record.entrypoint != "sdk-cli" if record.entrypoint else None,
    )


def _subagent_tools(record: Record) -> list[Event]:
    events: list[Event] = []
    if record.message and isinstance(record.message.content, list):
        for block in record.message.content:
            if block.type == "tool_use":
                events += tools.call_events(block, subagent=True)
            elif block.type == "tool_result":
                events += tools.result_events(block, record, "")
    return events


def _synthetic(record: Record, text: str) -> list[Event]:
    """The client's own stand-in for a reply. Its zero usage means nothing."""
    is_error, is_limit = record.is_api_error_message or text.startswith("API Error"), record.error == "rate_limit"
    said = f"{text}\n{as_text(record.error_details)}"
    if (
        record.api_error == "prompt_too_long"
        or text.startswith("Prompt is too long")
        or (is_error and is_overflow(said))
    ):
        return [overflow_in(said), TurnEnd(error=text)]
    return [TurnEnd(error=text if is_error else "", is_limit=is_limit)]


def _system(record: Record) -> list[Event]:
    match record.subtype:
        case "compact_boundary":
            facts = as_object(record.compact_metadata)
            before, after = as_count(facts.get("preTokens")), as_count(facts.get("postTokens"))
            restored = 0 if after else _RESTORED_TOKENS
            return [Compaction(facts.get("trigger") == "auto", before or None, after or None, restored=restored)]
        case "microcompact_boundary":
            facts = as_object(record.microcompact_metadata)
            ids = facts.get("compactedToolIds")
            return [Cleared(as_count(facts.get("tokensSaved")), tuple(map(str, ids)) if isinstance(ids, list) else ())]
        case "turn_duration" | "stop_hook_summary":
            return [TurnEnd()]
    return []
