"""OpenCode 2's rows as the lines of `log`. One row holds a whole request, and rows of other types lie between."""

from collections.abc import Iterator
from typing import Any

from ctxwatchd.agents.common.records import as_milliseconds, as_object, as_objects, as_text
from ctxwatchd.agents.opencode.stores import Header, Store

Line = dict[str, Any]

EDIT_TOOLS = ("edit", "write", "multiedit", "patch", "apply_patch")
MAX_SUBAGENT_MESSAGES = 500
_MOVED_ON = ("assistant", "compaction", "idle")  # after one of these, no earlier row changes
_GOES_ON = (*_MOVED_ON, "synthetic", "system")  # an idle row says itself how the turn ended


def row_lines(store: Store, header: Header, ids: list[str], index: int) -> tuple[list[Line], bool]:
    """The lines that are final, and whether those are all."""
    row = store.message(header.id, ids[index])
    about = {"message": ids[index], "time": as_object(row.get("time")).get("created")}
    later = (store.message(header.id, other).get("type") for other in ids[index + 1 :])
    match row.get("type"):
        case "assistant":
            return _request(store, header, row, about, later)
        case "user":
            images = sum(as_text(file.get("mime")).startswith("image/") for file in as_objects(row.get("files")))
            # The terminal client alone lists the agents that a prompt mentions.
            by = "terminal" if "agents" in row else "program" if "files" in row else ""
            return [{"kind": "prompt", **about, "text": row.get("text"), "images": images, "by": by}], True
        case "synthetic" | "system" | "skill":
            facts = as_object(row.get("metadata"))
            job = {key: facts.get(key) for key in ("jobID", "childID", "state", "exit", "timeout", "signal")}
            edits = _subagent_edits(store, as_text(facts.get("childID")), about["time"])
            return [*edits, {"kind": "notice", **about, "text": row.get("text"), **job}], True
        case "compaction" if row.get("status") == "running":
            return [], any(kind in _MOVED_ON for kind in later)
        case "compaction":
            kept = {key: row.get(key) for key in ("status", "reason", "summary")}
            return [{"kind": "compaction", **about, **kept}], True
        case "idle":
            return [{"kind": "idle", **about, "outcome": row.get("outcome"), "error": _error(row)}], True
        case "location-switched":
            return [{"kind": "moved", **about, "to": as_object(row.get("location")).get("directory")}], True
        case "agent-switched" | "model-switched" | "shell":  # a `!` command's output comes in a row of its own
            return [], True
    return [{"kind": "unknown"}], True


def _request(
    store: Store, header: Header, row: dict[str, Any], about: Line, later: Iterator[object]
) -> tuple[list[Line], bool]:
    times, following = as_object(row.get("time")), next(later, None)
    about |= {"model": as_object(row.get("model")).get("id"), "mode": row.get("agent")}
    closed = bool(times.get("completed")) or following in _MOVED_ON or any(kind in _MOVED_ON for kind in later)
    parts = _parts(store, about["message"], row)
    lines: list[Line] = []
    for number, part in enumerate(parts, 1):
        if part.get("type") == "tool":
            is_final = as_object(part.get("state")).get("status") != "streaming"
        else:
            is_final = number < len(parts) or "streamed" in times
        if not (closed or is_final):
            break
        lines.append({"kind": "part", **about, "part": _slim(part)})
    if not closed:
        return lines, False
    about["time"] = times.get("completed") or times.get("created")
    calls = [part for part in parts if part.get("type") == "tool"]
    ending = {"tokens": row.get("tokens"), "finish": row.get("finish"), "error": _error(row)}
    lines.append({"kind": "usage", **about, **ending})
    for call in calls:
        result = _result(call)
        if not result["job"]:
            lines += _subagent_edits(store, result["child"], as_object(call.get("time")).get("completed"))
        lines.append({"kind": "result", **about, "part": result})
    # Only the next row tells whether the turn is over. None follows a refusal, or the rows that came from 1.x.
    was_stopped = as_object(row.get("error")).get("type") == "aborted"
    if following is None and header.is_busy and not was_stopped:
        return lines, False
    ending |= {"title": header.title, "calls": len(calls), "abandoned": not times.get("completed")}
    return [*lines, {"kind": "end", **about, **ending, "continued": following in _GOES_ON and not was_stopped}], True


def _parts(store: Store, message_id: str, row: dict[str, Any]) -> list[dict[str, Any]]:
    return list(store.parts(message_id)) or as_objects(row.get("content"))


def _slim(part: dict[str, Any]) -> dict[str, Any]:
    given = as_object(part.get("state")).get("input")
    call = {"tool": part.get("name"), "callID": part.get("id"), "input": given}
    return {"type": part.get("type"), "text": part.get("text"), **call}


def _result(call: dict[str, Any]) -> dict[str, Any]:
    state = as_object(call.get("state"))
    facts, content, error = (as_object(state.get("metadata")), as_objects(state.get("content")), state.get("error"))
    texts = [text for item in content if (text := as_text(item.get("text")))]
    child = as_text(facts.get("sessionID") or facts.get("sessionId"))
    return {
        "tool": call.get("name"),
        "callID": call.get("id"),
        "status": state.get("status"),
        "output": "\n".join(texts[:1] if call.get("name") == "shell" else texts),  # the rest is the client's remark
        "error": as_object(error).get("message"),
        "cause": as_object(error).get("type"),
        **{key: facts.get(key) for key in ("exit", "answers", "timeout", "signal")},
        "images": sum(as_text(item.get("mime")).startswith("image/") for item in content),
        "child": child,
        "job": as_text(facts.get("shellID")) or child if facts.get("status") == "running" else "",
    }


def _error(row: dict[str, Any]) -> dict[str, Any] | None:
    """In the shape that 1.x gives it."""
    error = as_object(row.get("error"))
    return {"name": error.get("type"), "data": {"message": error.get("message")}} if error else None


def _subagent_edits(store: Store, child: str, ended: object) -> list[Line]:
    """Those of its last turn before `ended`: a later call can take the same subagent up again."""
    lines: list[Line] = []
    end, was_idle = as_milliseconds(ended), False
    for message_id in store.message_ids(child)[:MAX_SUBAGENT_MESSAGES] if child else ():
        row = store.message(child, message_id)
        if 0 < end < as_milliseconds(as_object(row.get("time")).get("created")):
            break
        if was_idle and row.get("type") == "user":
            lines = []
        was_idle = row.get("type") == "idle"
        edits = (part for part in _parts(store, message_id, row) if part.get("name") in EDIT_TOOLS)
        lines += ({"kind": "subagent", "part": _slim(part) | _result(part)} for part in edits)
    return lines
