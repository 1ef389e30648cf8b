"""Chat JSONL in OpenAI or Anthropic message shape: one message a line, with `role`, `content` and perhaps `usage`."""

import glob
import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ctxwatchd.agents.base import Agent, Decoder, Environment
from ctxwatchd.agents.common.records import as_count, as_object, as_objects, as_text, text_of
from ctxwatchd.events import (
    Change,
    Event,
    Injected,
    Prompt,
    Reply,
    SessionInfo,
    ToolCall,
    ToolKind,
    ToolResult,
    TurnEnd,
    Usage,
)

# Nothing fixes tool names here, so a word in the name decides. The first match wins.
_KIND_WORDS: tuple[tuple[ToolKind, tuple[str, ...]], ...] = (
    ("plan", ("todo",)),
    ("shell", ("bash", "shell", "exec", "command", "terminal")),
    ("edit", ("edit", "write", "patch", "replace", "create_file")),
    ("fetch", ("web", "fetch")),
    ("search", ("grep", "glob", "search", "find", "list")),
    ("read", ("read", "view", "open")),
)
_TARGET_KEYS = ("command", "cmd", "file_path", "path", "filename", "pattern", "query", "url")


class GenericDecoder(Decoder):
    def feed(self, record: dict[str, Any]) -> Sequence[Event] | None:
        message = _message_in(record)
        role, content = message.get("role"), message.get("content")
        self.time = as_text(record.get("timestamp"))[:40] or self.time
        events: list[Event] = []
        model, cwd = as_text(message.get("model") or record.get("model")), as_text(record.get("cwd"))
        if model or cwd:
            events.append(SessionInfo(model=model or None, cwd=cwd or None))
        if role == "user":
            events += _from_user(content)
        elif role == "assistant":
            events += _from_assistant(message, as_object(message.get("usage") or record.get("usage")))
        elif role in ("tool", "function"):
            events.append(ToolResult(as_text(message.get("tool_call_id")), text_of(content)))
        elif role in ("system", "developer"):
            events.append(Injected(text_of(content)))
        return events or None


def _message_in(record: dict[str, Any]) -> dict[str, Any]:
    """The record itself, or the message in an envelope or in a whole API response."""
    if "role" in record:
        return record
    envelope = next(iter(as_objects(record.get("choices"))), record)
    return as_object(envelope.get("message"))


def _from_user(content: object) -> list[Event]:
    parts = as_objects(content)
    results: list[Event] = [
        ToolResult(
            as_text(part.get("tool_use_id")), text_of(part.get("content")), "failed" if part.get("is_error") else "ok"
        )
        for part in parts
        if part.get("type") == "tool_result"
    ]
    images = sum(part.get("type") in ("image", "image_url", "input_image") for part in parts)
    return results or [Prompt(text_of(content), images)]


def _from_assistant(message: dict[str, Any], usage: dict[str, Any]) -> Iterator[Event]:
    yield _usage(usage)
    if text := text_of(message.get("content")):
        yield Reply(text)
    calls = [
        _call(part.get("id"), part.get("name"), part.get("input"))
        for part in as_objects(message.get("content"))
        if part.get("type") == "tool_use"
    ]
    for call in as_objects(message.get("tool_calls")):
        function = as_object(call.get("function"))
        calls.append(_call(call.get("id"), function.get("name"), function.get("arguments")))
    yield from calls
    if not calls:
        yield TurnEnd()


def _usage(usage: dict[str, Any]) -> Usage:
    # OpenAI counts cached tokens inside the input; Anthropic lists them beside it.
    tokens = as_count(usage.get("prompt_tokens")) or sum(
        as_count(usage.get(key)) for key in ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    )
    details = as_object(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    cached = details.get("cached_tokens", usage.get("cache_read_input_tokens"))
    output = as_count(usage.get("completion_tokens") or usage.get("output_tokens"))
    return Usage(tokens or None, tokens, None if cached is None else as_count(cached), output)


def _call(call_id: object, tool: object, given: object) -> ToolCall:
    name, arguments = as_text(tool), as_object(given)
    kind: ToolKind = next((kind for kind, words in _KIND_WORDS if any(word in name.lower() for word in words)), "other")
    target = next((text for key in _TARGET_KEYS if (text := as_text(arguments.get(key)))), "")
    change = Change(
        target, as_text(arguments.get("old_string")), as_text(arguments.get("new_string") or arguments.get("content"))
    )
    changes = (change,) if kind == "edit" and target else ()
    return ToolCall(as_text(call_id), name, kind, target, json.dumps(arguments, ensure_ascii=False), changes)


class Generic(Agent):
    name = "generic"
    title = "OpenAI or Anthropic chat JSONL"
    decoder = GenericDecoder
    depth = 4
    reports_usage = False

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        return []  # the setting `watch.generic_folders` names them

    def describe(self, path: Path) -> SessionInfo:
        """Some programs give each session a folder, and every transcript the same name."""
        twins = islice(path.parent.parent.glob(f"*/{glob.escape(path.name)}"), 2)
        return SessionInfo(id=f"{path.parent.name}-{path.stem}" if len(list(twins)) > 1 else None)

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        messages = map(_message_in, records)
        return any(
            message.get("role") in ("user", "assistant", "system") and "content" in message for message in messages
        )
