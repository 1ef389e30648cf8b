"""What each agent sends to a hook, and how it wants the answer. Runs after every tool call, so it imports only json."""

import json

_COPILOT = "copilot"
_START = "SessionStart"

# The events whose `additionalContext` reaches the model. `hook_formats` installs exactly these.
CONTEXT_EVENTS = {
    "claude-code": (_START, "PostToolUse", "PostToolUseFailure", "UserPromptSubmit"),
    "codex": (_START, "PostToolUse", "UserPromptSubmit"),
    "gemini": (_START, "AfterTool"),
    "qwen": (_START, "PostToolUse", "PostToolUseFailure"),  # its UserPromptSubmit fires after every tool as well
    _COPILOT: ("sessionStart", "postToolUse", "postToolUseFailure"),
}


class HookCall:
    """One call of a hook. What the agent did not send is empty."""

    __slots__ = (
        "carries_context",
        "cwd",
        "event",
        "in_subagent",
        "is_start",
        "session_id",
        "source",
        "transcript_path",
    )

    event: str  # in the agent's own spelling
    is_start: bool
    source: str  # of a start: startup, resume, clear, compact or fork
    session_id: str
    transcript_path: str  # may not exist yet; Copilot sends none, and Gemini names a stub on resume
    cwd: str
    in_subagent: bool
    carries_context: bool  # whether an answer would reach the model


def read_call(agent: str, payload: dict[str, object]) -> HookCall:
    """An empty or unknown `agent` is taken for Claude Code, or for Copilot if the payload has its spelling."""
    if agent not in CONTEXT_EVENTS:
        agent = _COPILOT if "sessionId" in payload and "hook_event_name" not in payload else "claude-code"
    call = HookCall()
    call.event = _text(payload, "hook_event_name") or (_copilot_event(payload) if agent == _COPILOT else "")
    call.is_start = call.event in (_START, "sessionStart")
    source = _text(payload, "source") if call.is_start else ""
    call.source = "startup" if source == "new" else source
    call.session_id = _text(payload, "session_id") or _text(payload, "sessionId")
    call.transcript_path = _text(payload, "transcript_path")
    call.cwd = _text(payload, "cwd")
    call.in_subagent = bool(_text(payload, "agent_id"))
    # Gemini CLI runs the hook after /clear, and then drops its answer.
    dropped = agent == "gemini" and call.source == "clear"
    call.carries_context = call.event in CONTEXT_EVENTS[agent] and not dropped
    return call


def format_answer(agent: str, call: HookCall, text: str) -> str:
    """What to print so that `text` reaches the model. ASCII, whatever the locale."""
    if agent == _COPILOT or call.event in CONTEXT_EVENTS[_COPILOT]:
        return json.dumps({"additionalContext": text})
    return json.dumps({"hookSpecificOutput": {"hookEventName": call.event, "additionalContext": text}})


def _copilot_event(payload: dict[str, object]) -> str:
    """Copilot does not name the event."""
    if "toolResult" in payload:
        return "postToolUse"
    if "toolName" in payload:
        return "postToolUseFailure" if "error" in payload else "preToolUse"
    return "sessionStart" if "source" in payload else ""


def _text(payload: dict[str, object], key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""
