"""Turns a session's rows into JSON lines, in an order that later updates only add to.

A reply gives its texts and calls as each becomes final, so a call shows while it runs. Its usage, its results and its
end follow once the step is over: calls finish in any order, and the lines must not depend on when we looked.
"""

from collections.abc import Iterator
from typing import Any

from msgspec import json

from ctxwatchd.agents.common.records import as_milliseconds, as_object, as_text
from ctxwatchd.agents.opencode.second import EDIT_TOOLS, MAX_SUBAGENT_MESSAGES, Line, row_lines
from ctxwatchd.agents.opencode.stores import Header, Store
from ctxwatchd.tailing.lines import ROUND_BYTES, Batch, Cursor

_REWRITTEN = Batch([], Cursor(), more=True, rewritten=True)


def read_log(store: Store, header: Header, cursor: Cursor) -> Batch:
    """`cursor.position` is the index and id of the message last looked at, how many of its lines were given, and
    whether they came from the tables of OpenCode 2.
    """
    ids = store.message_ids(header.id)
    if header.reverted in ids:
        ids = ids[: ids.index(header.reverted)]
    index, message_id, given, was_second = json.decode(
        cursor.position or '[0,"",0,false]', type=tuple[int, str, int, bool]
    )
    if message_id and (ids[index : index + 1] != [message_id] or was_second != header.is_second):
        return _REWRITTEN
    lines = [] if cursor.line else [json.encode({"kind": "session", **header._asdict()})]
    size, more = 0, False
    while index < len(ids):
        message_id = ids[index]
        ready, complete = (row_lines if header.is_second else _message_lines)(store, header, ids, index)
        if len(ready) < given:
            return _REWRITTEN
        fresh = [json.encode(line) for line in ready[given:]]
        lines, size, given = lines + fresh, size + sum(map(len, fresh)), len(ready)
        more = complete and index + 1 < len(ids)
        if not more or size > ROUND_BYTES:
            break
        index, given = index + 1, 0
    position = json.encode((index, message_id, given, header.is_second)).decode()
    return Batch(lines, Cursor(line=cursor.line + len(lines), position=position), more)


def _message_lines(store: Store, header: Header, ids: list[str], index: int) -> tuple[list[Line], bool]:
    """The lines that are final, and whether those are all."""
    message, parts = store.message(header.id, ids[index]), store.parts(ids[index])
    times = as_object(message.get("time"))
    about = {"message": ids[index], "role": message.get("role"), "time": times.get("created")}
    about |= {"model": message.get("modelID"), "mode": message.get("agent"), "summary": message.get("summary") is True}
    if message.get("role") != "assistant":
        return [{"kind": "part", **about, "part": _slim(part)} for part in parts], True
    # A client that is killed leaves its reply open for ever.
    later = (store.message(header.id, other).get("role") for other in ids[index + 1 :])
    closed = bool(times.get("completed")) or "assistant" in later
    lines: list[Line] = []
    calls = []
    for part in parts:
        if part.get("type") not in ("text", "reasoning", "tool"):
            continue
        if not (closed or _is_final(part)):
            break
        lines.append({"kind": "part", **about, "part": _slim(part)})
        calls += [part] if part["type"] == "tool" else []
    if closed:
        about["time"] = times.get("completed") or times.get("created")
        ending = {key: message.get(key) for key in ("tokens", "finish", "error")}
        lines.append({"kind": "usage", **about, **ending})
        for call in calls:
            lines += _subagent_edits(store, call)
            lines.append({"kind": "result", **about, "part": _result(call)})
        ending |= {"title": header.title, "calls": len(calls), "abandoned": not times.get("completed")}
        lines.append({"kind": "end", **about, **ending})
    return lines, closed


def _is_final(part: dict[str, Any]) -> bool:
    if part["type"] == "tool":
        return as_object(part.get("state")).get("status") != "pending"
    return "end" in as_object(part.get("time"))


def _slim(part: dict[str, Any]) -> dict[str, Any]:
    """Without what a call gains later, and without attachments."""
    kept = ("type", "text", "synthetic", "ignored", "auto", "tool", "callID", "prompt")
    return {key: part[key] for key in kept if key in part} | {"input": as_object(part.get("state")).get("input")}


def _result(part: dict[str, Any]) -> dict[str, Any]:
    state = as_object(part.get("state"))
    facts = as_object(state.get("metadata"))
    attachments = state.get("attachments")
    return {
        **{key: part.get(key) for key in ("tool", "callID")},
        **{key: state.get(key) for key in ("status", "output", "error")},
        **{key: facts.get(key) for key in ("exit", "answers")},
        "images": len(attachments) if isinstance(attachments, list) else 0,
    }


def _subagent_edits(store: Store, call: dict[str, Any]) -> Iterator[Line]:
    state = as_object(call.get("state"))
    child = as_text(as_object(state.get("metadata")).get("sessionId"))
    if call.get("tool") != "task" or not child:
        return
    span = as_object(state.get("time"))
    start, end = as_milliseconds(span.get("start")), as_milliseconds(span.get("end"))
    for message_id in store.message_ids(child)[:MAX_SUBAGENT_MESSAGES]:
        # A later call can take the same subagent up again.
        created = as_milliseconds(as_object(store.message(child, message_id).get("time")).get("created"))
        if start <= created <= (end or created):
            for part in store.parts(message_id):
                if part.get("tool") in EDIT_TOOLS:
                    yield {"kind": "subagent", "part": _slim(part) | _result(part)}
