import json
import subprocess
import sys

import pytest

from ctxwatchd.agents.hooks import HookCall, format_of

COMMON = {"session_id": "s1", "transcript_path": "/p/s1.jsonl", "cwd": "/w/shop"}


@pytest.mark.parametrize("agent", ["", "claude-code", "codex", "gemini", "qwen"])
def test_a_start_is_read_and_answered_in_the_shared_shape(agent):
    call = format_of(agent, {**COMMON, "hook_event_name": "SessionStart", "source": "resume"}).read(
        {**COMMON, "hook_event_name": "SessionStart", "source": "resume"}
    )

    assert (call.is_start, call.carries_context, call.in_subagent, call.source) == (True, True, False, "resume")
    assert (call.session_id, call.transcript_path, call.cwd) == tuple(COMMON.values())
    assert json.loads(format_of(agent, {}).answer(call, "café")) == {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "café"}
    }


@pytest.mark.parametrize("agent", ["", "copilot"])
@pytest.mark.parametrize(
    ("fields", "event", "source", "carries"),
    [
        ({"source": "new", "initialPrompt": "hi"}, "sessionStart", "startup", True),
        ({"toolName": "bash", "toolResult": {}}, "postToolUse", "", True),
        ({"toolName": "view", "error": "no file"}, "postToolUseFailure", "", True),
        ({"toolName": "bash"}, "preToolUse", "", False),
        ({"reason": "complete"}, "", "", False),
    ],
)
def test_copilots_event_is_told_from_its_fields(agent, fields, event, source, carries):
    call = format_of(agent, {"sessionId": "s1", "cwd": "/w/shop", **fields}).read(
        {"sessionId": "s1", "cwd": "/w/shop", **fields}
    )

    assert (call.event, call.source, call.carries_context, call.session_id) == (event, source, carries, "s1")
    if carries:
        assert json.loads(format_of(agent, {"sessionId": "s1"}).answer(call, "note")) == {"additionalContext": "note"}


@pytest.mark.parametrize(
    ("agent", "fields"),
    [
        ("claude-code", {"hook_event_name": "Stop"}),
        ("claude-code", {"hook_event_name": "PostCompact"}),
        ("gemini", {"hook_event_name": "SessionStart", "source": "clear"}),
    ],
)
def test_an_event_whose_answer_is_dropped_carries_no_context(agent, fields):
    assert not format_of(agent, {**COMMON, **fields}).read({**COMMON, **fields}).carries_context


def test_a_subagents_call_is_marked():
    assert (
        format_of("claude-code", {**COMMON, "hook_event_name": "PostToolUse", "agent_id": "a1"})
        .read({**COMMON, "hook_event_name": "PostToolUse", "agent_id": "a1"})
        .in_subagent
    )


def test_fields_of_the_wrong_type_are_empty():
    call = format_of("codex", {"hook_event_name": [], "session_id": 7, "transcript_path": None, "cwd": {}}).read(
        {"hook_event_name": [], "session_id": 7, "transcript_path": None, "cwd": {}}
    )

    assert not any(getattr(call, name) for name in HookCall.__slots__)


def test_no_format_imports_more_than_json():
    code = "import sys, json; old = set(sys.modules); from ctxwatchd.agents.hooks import *; hook_formats(); "
    code += "print(*set(sys.modules) - old)"

    added = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout

    assert {name.partition(".")[0] for name in added.split()} <= {"ctxwatchd", "__future__"}
