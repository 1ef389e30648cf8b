"""Gemini CLI's records as events. The file logs changes: a message is written again whenever it grows."""

import re
from collections.abc import Sequence
from typing import ClassVar, Literal

from msgspec import field

from ctxwatchd.agents.base import Decoder
from ctxwatchd.agents.common import tools
from ctxwatchd.agents.common.branch import Branch
from ctxwatchd.agents.common.errors import failure_events
from ctxwatchd.agents.common.records import Shape, as_count, as_object, as_objects, as_text
from ctxwatchd.agents.gemini.parts import Part, images_in, parts_of, result_events, text_in, whole_text
from ctxwatchd.agents.gemini.records import Call, Record, Tokens
from ctxwatchd.events import (
    MAX_ID_CHARS,
    Compaction,
    Event,
    Injected,
    Plan,
    Prompt,
    Reply,
    SessionInfo,
    Summary,
    Todo,
    ToolKind,
    ToolResult,
    TurnEnd,
    Usage,
)

_TOOLS: tools.Tools = {
    "run_shell_command": ("shell", "command"),
    "read_background_output": ("poll", "pid"),
    "read_file": ("read", "file_path absolute_path"),
    "read_many_files": ("read", ""),
    "list_directory": ("search", "dir_path path"),
    "glob": ("search", "pattern"),
    "grep_search": ("search", "pattern"),
    "search_file_content": ("search", "pattern"),
    "web_fetch": ("fetch", "url prompt"),
    "google_web_search": ("fetch", "query"),
    "write_file": ("edit", "file_path"),
    "replace": ("edit", "file_path"),
    "write_todos": ("plan", ""),
    "tracker_create_task": ("plan", "title"),
    "tracker_update_task": ("plan", "id"),
    "tracker_list_tasks": ("plan", ""),
    "update_topic": ("plan", "title"),
    "ask_user": ("ask", ""),
    "exit_plan_mode": ("ask", ""),
    "invoke_agent": ("delegate", "prompt"),
    "delegate_to_agent": ("delegate", "objective agent_name"),
    "codebase_investigator": ("delegate", "objective"),
    "activate_skill": ("other", "name"),
}
_FINISHED = ("success", "error", "cancelled")
_GENERATED = ("<session_context>", "I ran the following shell command:", "System: ", "[System: ")
_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
_HOOK = "<hook_context>"
_REFERENCED_FILES = "--- Content from referenced files ---"
_WORKSPACE = re.compile(r"(?:Workspace Directories:\*\*\n  - |working in the directory: )([^\n]{1,4096})")
_COMPRESSED_SHARE = 0.6  # a compression keeps 30% of the history, besides its summary and the system prompt
_CREATED = re.compile(r"Created task (\w{1,40})")


class GeminiDecoder(Decoder):
    shape: ClassVar[Shape[Record]] = Shape(Record)

    branch: Branch = field(default_factory=Branch)
    calls: dict[str, ToolKind | None] = field(default_factory=dict)  # None once answered
    reply_id: str = ""  # of the newest reply, which may still grow
    reply_has_text: bool = False
    size: int = 0  # that reply's input tokens
    last: Literal["", "prompt", "reply", "tool"] = ""
    # A compression restarts the chat, then writes its summary, an acknowledgement, and copies of the kept messages.
    step: Literal["", "restarted", "summarised", "copying"] = ""
    # 0.42 writes only the restart, as it does for a resume. A notice or the next figure tells the two apart.
    size_at_restart: int = 0  # the size before a restart, until it is known which of the two it was
    whole_file: bool = False  # such a file shows no restart, so there is only the notice

    def feed(self, record: Record) -> Sequence[Event] | None:
        if record.id and record.type:
            return self._message(record)
        if record.set:
            return self._set(record.set)
        if record.patch:
            self.step, self.size_at_restart = "", 0
            return [event for update in record.patch.updates or () for event in self._calls(update)]
        if record.rewind_to is not None:
            return self._rewind(record.rewind_to)
        if record.session_id:
            self.time, self.whole_file = self.time or record.start_time[:40], record.whole_file
            header = SessionInfo(id=record.session_id, is_subagent=record.kind == "subagent", title=record.summary)
            return [header, *self._list(record.messages or [])]
        return None

    def _set(self, change: Record) -> list[Event]:
        if change.session_id:
            self.step, self.size_at_restart = "restarted", self.size
        events: list[Event] = [SessionInfo(title=change.summary)] if change.summary else []
        if change.messages is not None:
            events += self._list(change.messages)
            self.step, self.size_at_restart = "", 0
        return events

    def _list(self, messages: list[Record]) -> list[Event]:
        """The whole history, written again. An unseen message in it is a compression's summary, or has a new id."""
        events: list[Event] = []
        replayed = self.last != ""
        for message, following in zip(messages, [*messages[1:], Record()], strict=False):
            if not self.branch.seen.position(message.id) and _acknowledges(following):
                self.branch.seen.add(message.id)
                events += self._compressed(text_in(parts_of(message.content)))
            elif replayed and self.step in ("", "restarted"):
                self.branch.seen.add(message.id)
            elif message.id:
                events += self._message(message) or ()
        return events

    def _message(self, message: Record) -> Sequence[Event] | None:
        if not self.branch.seen.add(message.id):
            return self._again(message)
        self.time = max(self.time, message.timestamp[:40])
        parts = parts_of(message.content)
        if message.type == "gemini":
            return self._reply(message, parts)
        if message.type == "user":
            return self._user(message, parts)
        restarted, self.step, text = self.step == "restarted", "", text_in(parts)
        if message.type == "info" and (self.size_at_restart or (self.whole_file and self.size)):
            if text.startswith("Context compressed from"):
                return [self._compaction(automatic=True)]
            if not text and (restarted or self.whole_file):  # the notice of /compress has no words
                return [self._compaction(automatic=False)]
        if message.type == "error":
            self.last = "prompt"
            return failure_events(text)
        if message.type == "info" and text.startswith("Request cancelled"):
            self.last = "prompt"
            return [TurnEnd(interrupted=True)]
        if message.type == "info" and "remaining context window limit" in text:
            return failure_events(text, overflow=True)
        return () if message.type in ("info", "warning") else None

    def _user(self, message: Record, parts: list[Part]) -> list[Event]:
        text, answers = text_in(parts), [part for part in parts if part.function_response]
        if self.step == "copying":
            if not answers and not text.startswith(_GENERATED):
                self.branch.note_prompt()  # a later rewind names the copy's id, not the original's
            return [Injected(whole_text(parts))]
        if answers:
            return [
                event
                for part in answers
                if part.function_response
                for event in self._result(part.function_response.id, "", [part])
            ]
        if text.startswith("<session_context>"):
            found = _WORKSPACE.search(text)
            return [SessionInfo(cwd=found[1] if found else None), Injected(text)]
        if self.step == "restarted" and "<state_snapshot" in text:
            return self._compressed(text)
        self.step = ""
        return self._prompt(text, text_in(parts_of(message.display_content)), images_in(parts))

    def _prompt(self, text: str, shown: str, images: int) -> list[Event]:
        typed = _without_hooks(shown or text).partition(_REFERENCED_FILES)[0].strip()
        if not (typed or images) or typed.startswith(_GENERATED) or typed == "Please continue.":
            return [Injected(text, from_hook=text.startswith(_HOOK))]
        # Only now is it certain that the last reply was the turn's last.
        events: list[Event] = [TurnEnd()] if self.last == "reply" else []
        self.last = "prompt"
        self.branch.note_prompt()
        events.append(Prompt(typed, images))
        added = text.replace(typed, "", 1).strip()
        return (
            [*events, Injected(added, from_hook=_HOOK in added and _REFERENCED_FILES not in added)] if added else events
        )

    def _compaction(self, *, automatic: bool | None = None) -> Compaction:
        if automatic is None and self.last == "tool":
            automatic = True  # nobody types /compress between a tool's result and the next request
        compaction = Compaction(automatic, self.size_at_restart or self.size or None)
        self.size = self.size_at_restart = 0
        self.branch.note_reading(0)
        return compaction

    def _compressed(self, summary: str) -> list[Event]:
        compaction = self._compaction()
        self.step, self.reply_id = "summarised", ""
        start = max(0, summary.find("<state_snapshot"))  # a scratchpad may come first
        return [compaction, Summary(summary[start:])] if summary else [compaction]

    def _reply(self, message: Record, parts: list[Part]) -> list[Event]:
        if _acknowledges(message):
            events = [] if self.step == "summarised" else self._compressed("")
            self.step = "copying"
            return events
        streamed = self.step != "copying" and (message.tool_calls or isinstance(message.content, str))
        if not (message.model or message.tokens or streamed):
            return [Injected(whole_text(parts))]  # a copy, or the client's stand-in for a reply that it cut off
        self.step, self.reply_id, self.reply_has_text = "", message.id[:MAX_ID_CHARS], False
        self.calls = {call_id: kind for call_id, kind in self.calls.items() if kind}
        events = [SessionInfo(model=message.model or None), *self._usage(message.tokens or Tokens(), repeat=False)]
        thoughts = "\n".join(as_text(thought.get("description")) for thought in as_objects(message.thoughts))
        if thoughts:
            events.append(Reply(thoughts, thinking=True))
        return events + self._text(parts) + self._calls(message)

    def _again(self, message: Record) -> list[Event]:
        if message.id != self.reply_id:
            return self._calls(message)
        tokens = message.tokens or Tokens()
        events = self._usage(tokens, repeat=True) if as_count(tokens.input) not in (0, self.size) else []
        return events + self._text(parts_of(message.content)) + self._calls(message)

    def _usage(self, tokens: Tokens, *, repeat: bool) -> list[Event]:
        size, events = as_count(tokens.input), list[Event]()
        if size:
            if size < self.size_at_restart * _COMPRESSED_SHARE:
                events.append(self._compaction())
            self.size_at_restart = 0
        self.size = size
        self.branch.note_reading(size)
        cached, output = tokens.cached and as_count(tokens.cached), as_count(tokens.output + tokens.thoughts)
        return [*events, Usage(size or None, size, cached, output, repeat=repeat)]

    def _text(self, parts: list[Part]) -> list[Event]:
        if self.reply_has_text or not (text := text_in(parts)):
            return []
        self.reply_has_text, self.last = True, "reply"
        return [Reply(text)]

    def _calls(self, message: Record) -> list[Event]:
        events: list[Event] = []
        calls = message.tool_calls or ()
        for call in calls:
            if message.id == self.reply_id and call.id[:MAX_ID_CHARS] not in self.calls:
                self.last = "tool"
                tools.remember(self.calls, call.id, tools.kind_of(_TOOLS, call.name))
                events += tools.call_events(_TOOLS, call.id, call.name, call.args)
        for call in calls:
            if call.status in _FINISHED and (results := self._result(call.id, call.status, parts_of(call.result))):
                events += results + _bookkeeping(call, results[0])
        return events

    def _result(self, call_id: str, status: str, parts: list[Part]) -> list[Event]:
        key = call_id[:MAX_ID_CHARS]
        if not (kind := self.calls.get(key)):
            return []
        self.calls[key] = None
        return result_events(call_id, kind, status, parts)

    def _rewind(self, message_id: str) -> list[Event]:
        kept = (self.branch.seen.position(message_id) or 1) - 1
        self.last = "prompt"
        if not self.branch.replied_after(kept):
            # The client rewinds over a request that failed. The prompt is kept, since it has not been answered.
            return [TurnEnd(interrupted=True)]
        self.reply_id, self.size, self.size_at_restart = "", 0, 0
        return self.branch.rewind(kept)


def _acknowledges(message: Record) -> bool:
    return message.type == "gemini" and not message.tokens and text_in(parts_of(message.content)) == _ACKNOWLEDGEMENT


def _without_hooks(text: str) -> str:
    first, *rest = text.split(_HOOK)
    return first + "".join(part.partition("</hook_context>")[2] for part in rest)


def _bookkeeping(call: Call, result: Event) -> list[Event]:
    """The optional task tracker, and the topic, which serves as a title."""
    if not isinstance(result, ToolResult) or result.outcome != "ok":
        return []
    given = as_object(call.args)
    title = as_text(given.get("title"))
    if call.name == "update_topic":
        return [SessionInfo(title=title or None)]
    if call.name == "tracker_update_task":
        return [Plan((Todo(tools.first_of(given, "id"), title, tools.status_of(given.get("status"))),), merge=True)]
    if call.name == "tracker_create_task" and (created := _CREATED.match(result.text)):
        return [Plan((Todo(created[1], title, "pending"),), merge=True)]
    return []
