"""Builds Codex's records."""

import json
from pathlib import Path

from tests.support.recordings import append


def rollout(*records, name="T1", day="2026/01/05", **header):
    """A file with a header, in the temporary home."""
    path = Path.home() / ".codex/sessions" / day / f"rollout-2026-01-05T10-00-00-{name}.jsonl"
    meta = {"id": name.partition("_")[0], "cwd": "/home/dev/shop", "source": "cli", **header}
    return append(path, record("session_meta", **meta), *records)


def record(kind, /, **payload):
    return {"timestamp": "2026-01-05T10:00:00.000Z", "type": kind, "payload": payload}


def event(kind, /, **fields):
    return record("event_msg", type=kind, **fields)


def item(kind, /, **fields):
    return event("item_completed", item={"type": kind, **fields})


def seen(kind, /, **fields):
    """What the model sees."""
    return record("response_item", type=kind, **fields)


def prompt(text):
    return event("user_message", message=text)


def reply(text):
    return event("agent_message", message=text)


def call(name, arguments, call_id="c1"):
    return seen("function_call", name=name, arguments=json.dumps(arguments), call_id=call_id)


def script(text, call_id="c1"):
    return seen("custom_tool_call", name="exec", input=text, call_id=call_id)


def output(text, call_id="c1"):
    parts = text if isinstance(text, str) else [{"type": "input_text", "text": part} for part in text]
    return seen("function_call_output", output=parts, call_id=call_id)


def count(total, *, estimate=False, lifetime=None):
    last = {"input_tokens": total - 100, "cached_input_tokens": 1_000, "output_tokens": 100, "total_tokens": total}
    info = {
        "last_token_usage": {"input_tokens": 0, "total_tokens": total} if estimate else last,
        "total_token_usage": lifetime or {"input_tokens": 900_000, "total_tokens": 910_000},
        "model_context_window": 258_400,
    }
    return event("token_count", info=info)
