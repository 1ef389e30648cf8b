from pathlib import Path

import pytest

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.events import Compaction, ToolCall, ToolResult
from tests.support.recordings import Reading, append, install


def event(kind, /, agent=None, **data):
    return {"type": kind, "data": data, **({"agentId": agent} if agent else {})}


def read(*events):
    start = event("session.start", sessionId="S1", context={"cwd": "/home/dev/shop"})
    return Reading(append(Path.home() / ".copilot/session-state/S1/events.jsonl", start, *events))


def usage(tokens, kind="conversation-agent", agent=None):
    figures = {"model": "m", "inputTokens": tokens, "maxPromptTokens": 200_000, "interactionType": kind}
    return event("session.usage_record", agent, usage=figures)


def used(name, arguments, agent=None, **done):
    return (
        event("tool.execution_start", agent, toolCallId=name, toolName=name, arguments=arguments),
        event("tool.execution_complete", agent, toolCallId=name, **{"success": True, **done}),
    )


def test_a_subagent_in_the_same_file_adds_its_edits_and_nothing_else():
    reading = read(
        event("user.message", content="Go"),
        usage(50_000),
        event("user.message", "child", content="Look around"),
        usage(3_000, agent="child"),
        event("assistant.message", "child", content="Looked", model="small"),
        *used("bash", {"command": "ls"}, "child", result={"content": "x" * 9_000}),
        *used("create", {"path": "a.py", "file_text": "x"}, "child"),
    )

    view = reading.view
    assert (view.turns, view.tokens, view.pending_tokens, view.model, view.tool_calls) == (1, 50_000, 0, "m", 0)
    assert [(call.target, call.subagent) for call in reading.of(ToolCall)] == [("a.py", True)]


def test_side_requests_and_the_closing_estimate_do_not_replace_the_figure():
    view = read(
        usage(50_000), usage(900, "conversation-background"), event("session.shutdown", currentTokens=10_478)
    ).view

    assert (view.tokens, view.tokens_source, view.state) == (50_000, "reported", "ended")


def test_a_version_without_figures_is_estimated_and_takes_the_clients_estimate():
    reading = read(event("user.message", content="Go"), event("assistant.message", content="x" * 3_200))
    assert (reading.view.tokens_source, reading.view.tokens > 13_000) == ("estimated", True)

    append(reading.reader.path, event("session.shutdown", currentTokens=21_412))

    assert (reading.again().view.tokens, reading.view.tokens_source) == (21_412, "estimated")


def test_only_what_a_person_typed_is_a_turn():
    reading = read(
        event("user.message", content="Go", transformedContent="<current_datetime/>Go", source="user"),
        event("user.message", content="", isAutopilotContinuation=True),
        event("user.message", content="Skill text", source="skill-review"),
        event("assistant.turn_start"),
    )

    assert reading.prompts == ["Go"]


def test_a_turn_ends_with_the_request_that_asks_for_no_tool():
    def request(*tools):
        return event("assistant.message", toolRequests=tools), event("assistant.turn_end")

    reading = read(event("user.message", content="Go"), *request({"name": "bash"}))
    assert reading.view.phase == "working"

    append(reading.reader.path, *request())

    assert reading.again().view.phase == "waiting"


@pytest.mark.parametrize(
    ("done", "result"),
    [
        ({"result": {"content": "boom\n<exited with exit code 2>"}}, ("failed", 2, "boom")),
        ({"result": {"content": "boom"}, "shellExecution": {"exitCode": 2}}, ("failed", 2, "boom")),
        ({"result": {"content": "<shellId: 4 completed with exit code 0>"}}, ("ok", 0, "")),
        ({"result": {"content": "a\n<command with shellId: 4 is still running>"}}, ("running", None, "a")),
        ({"success": False, "error": {"code": "rejected", "message": "No"}}, ("refused", None, "No")),
    ],
)
def test_a_commands_outcome_is_not_its_success_flag(done, result):
    assert read(*used("bash", {"command": "x"}, **done)).results == [result]


def test_a_patch_is_passed_as_plain_text():
    reading = read(*used("apply_patch", "*** Begin Patch\n*** Delete File: a.py\n*** End Patch"))

    assert [(change.path, change.deletes) for change in reading.changes] == [("a.py", True)]


def test_an_answer_is_the_users():
    reading = read(
        *used("ask_user", {"question": "Which?", "choices": ["A", "B"]}, result={"content": "User selected: B"})
    )

    assert (reading.calls, reading.of(ToolResult)[0].user_text) == ([("ask", "Which? (A / B)")], "B")


def test_the_size_after_a_compaction_includes_the_system_prompt_and_tools():
    parts = {"systemTokens": 10_000, "conversationTokens": 336, "toolDefinitionsTokens": 500}
    reading = read(
        usage(160_000),
        event("session.compaction_complete", success=False),
        event("session.compaction_complete", success=True, postCompactionTokens=339, trigger="threshold", **parts),
    )

    assert (reading.of(Compaction), reading.view.tokens) == ([Compaction(True, 160_000, 10_836, True)], 10_836)


@pytest.mark.parametrize(("before", "complete"), [(191_054, True), (180_720, False)])
def test_a_size_after_compaction_that_counts_the_system_prompt_is_not_given_it_again(before, complete):
    """As 1.0.89 writes an automatic one: without the parts."""
    reading = read(
        event("session.compaction_start", currentTokens=191_054),
        event("session.compaction_complete", success=True, preCompactionTokens=before, postCompactionTokens=10_450),
    )

    assert reading.view.tokens == 10_450 + (0 if complete else reading.session.gauge.overhead)


def test_a_rewind_that_shortens_the_file_is_read_afresh():
    path = install("copilot/1.0.102-compact")
    reading = Reading(path)

    path.write_text("".join(path.read_text().splitlines(keepends=True)[:7]))

    view = reading.again().view
    assert (view.turns, view.compactions, view.tokens) == (1, 0, 40_000)


def test_a_lost_first_line_is_made_up_from_the_folder():
    path = install("copilot/1.0.102-fail")
    path.write_text(path.read_text().partition("\n")[2])

    view = Reading(path).view

    assert (view.id, view.project) == (path.parent.name, "/home/dev/src/proj/copilot-fail")


def test_an_early_versions_flat_file_is_found(home):
    path = append(home / ".copilot/session-state/S1.jsonl", event("session.start"))

    assert [found for found, _ in AGENTS["copilot"].scan(path.parent)] == [str(path)]


@pytest.mark.parametrize(
    "move",
    [event("session.context_changed", cwd="/srv/billing"), event("session.resume", context={"cwd": "/srv/billing"})],
)
def test_the_session_follows_its_folder(move):
    assert read(event("user.message", content="Go"), move).view.project == "/srv/billing"


def test_an_error_of_the_type_context_limit_is_an_overflow():
    error = event("session.error", errorType="context_limit", message="No room.")

    assert read(event("user.message", content="Go"), error).view.phase == "overflowed"
