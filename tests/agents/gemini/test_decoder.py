import json
from pathlib import Path

import pytest

from ctxwatchd.events import Compaction, Plan, Rewind, SessionInfo, Summary, Todo, ToolResult, TurnEnd
from tests.support.recordings import Reading, append, install

ACKNOWLEDGEMENT = {"id": "ack", "type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]}
RESTART = {"$set": {"sessionId": "S1"}}
SNAPSHOT = "<state_snapshot>Goal: the cart</state_snapshot>"


def read(*records):
    header = {"sessionId": "S1", "projectHash": "ab12", "kind": "main"}
    return Reading(append(Path.home() / ".gemini/tmp/shop/chats/session-1.jsonl", header, *records))


def user(message_id, text, **fields):
    return {"id": message_id, "type": "user", "content": [{"text": text}], **fields}


def reply(message_id, tokens, text="Done", **fields):
    usage = tokens and {"input": tokens, "output": 0}
    return {"id": message_id, "type": "gemini", "content": text, "model": "gemini-2.5-pro", "tokens": usage, **fields}


def used(name, arguments, output, status="success", call_id="c1"):
    result = [{"functionResponse": {"id": call_id, "response": {"output": output}}}]
    calls = [{"id": call_id, "name": name, "args": arguments, "status": status, "result": result}]
    return reply(f"g-{call_id}", 20_000, "", toolCalls=calls)


def test_the_limit_is_half_the_window():
    view = read(user("u1", "Go"), reply("g1", 262_144)).view

    assert (view.window, view.limit, round(view.percent)) == (1_048_576, 524_288, 50)


def test_a_message_written_again_is_one_request_and_may_gain_its_figure():
    reading = read(user("u1", "Go"), user("u1", "Go"), reply("g1", None), reply("g1", 9_000), reply("g1", 9_000))

    assert (reading.view.turns, reading.session.gauge.requests, reading.replies) == (1, 1, ["Done"])
    assert (reading.view.tokens, reading.view.tokens_source) == (9_000, "reported")


def test_a_scheduled_call_is_in_flight_until_a_patch_finishes_it():
    done = used("run_shell_command", {"command": "make"}, "Output: built")
    scheduled = {**done, "toolCalls": [{**done["toolCalls"][0], "status": "scheduled", "result": None}]}
    reading = read(scheduled)
    assert list(reading.session.open_calls) == ["c1"]

    append(reading.reader.path, {"$patch": {"updates": [{"id": done["id"], "toolCalls": done["toolCalls"]}]}})

    assert reading.again().results == [("ok", None, "built")]


@pytest.mark.parametrize(
    "text",
    [
        "<session_context>\nThis is the Gemini CLI.",
        "<hook_context>notes</hook_context>",
        "I ran the following shell command:\n```sh\nls\n```",
        "System: Potential loop detected.",
        "[System: retry]",
        "Please continue.",
    ],
)
def test_what_the_client_writes_as_the_user_is_no_turn(text):
    assert read(user("u1", text)).view.turns == 0


def test_a_prompt_is_what_was_typed_without_hook_output_or_included_files():
    hooked = user("u1", "<hook_context>notes</hook_context>\n\nFix the cart")
    expanded = user("u2", "See a.py" + "x" * 3_200, displayContent=[{"text": "See @a.py"}])

    reading = read(hooked, reply("g1", 9_000), expanded)

    assert reading.prompts == ["Fix the cart", "See @a.py"]
    assert reading.view.pending_tokens > 1_000


@pytest.mark.parametrize(
    ("output", "status", "result"),
    [
        ("Output: 1 failed\nExit Code: 2\nProcess Group PGID: 7", "success", ("failed", 2, "1 failed")),
        ("Output: Exit Code: 2 is bad\nProcess Group PGID: 7", "success", ("ok", 0, "Exit Code: 2 is bad")),
        ("Output: (empty)\nSignal: 9\nProcess Group PGID: 7", "success", ("failed", None, "")),
        ("Command was automatically cancelled", "success", ("timeout", None, "Command was automatically cancelled")),
        (
            "Command moved to background (PID: 7).",
            "success",
            ("running", None, "Command moved to background (PID: 7)."),
        ),
        ("", "cancelled", ("refused", None, "")),
    ],
)
def test_a_commands_outcome_is_read_from_its_text(output, status, result):
    assert read(used("run_shell_command", {"command": "x"}, output, status)).results == [result]


@pytest.mark.parametrize("version", ["0.56.0", "0.72.0"])
def test_a_compression_gives_one_summary_and_its_copies_are_not_work(version):
    reading = Reading(install(f"gemini/{version}-compact-pending"))

    assert reading.prompts == [f"Prompt {number}." for number in (1, 2, 3, 4)]
    assert (len(reading.of(Summary)), len(reading.calls), reading.replies.count("Answer 4.")) == (1, 4, 1)
    assert reading.view.just_compacted


@pytest.mark.parametrize("as_list", [False, True])
def test_a_summary_may_open_with_a_scratchpad(as_list):
    written = [user("s", f"<scratchpad>thinking</scratchpad>\n{SNAPSHOT}"), ACKNOWLEDGEMENT, user("copy", "Go")]
    compression = [{"$set": {"messages": written}}] if as_list else [*written, {"$patch": {"removeIds": ["u1"]}}]

    reading = read(user("u1", "Go"), reply("g1", 600_000), RESTART, *compression, user("u2", "More"))

    assert (reading.prompts, reading.of(Summary)) == (["Go", "More"], [Summary(SNAPSHOT)])


def test_a_resume_after_a_compression_is_no_second_one():
    history = {"$set": {"messages": [user("s", SNAPSHOT), ACKNOWLEDGEMENT]}}

    view = read(user("u1", "Go"), reply("g1", 9_000), RESTART, history, RESTART, history, user("u2", "More")).view

    assert (view.compactions, view.turns) == (1, 2)


def test_a_compression_between_two_requests_is_automatic():
    reading = read(user("u1", "Go"), used("glob", {"pattern": "*"}, "a"), RESTART, user("s", SNAPSHOT), ACKNOWLEDGEMENT)

    assert reading.of(Compaction) == [Compaction(True, 20_000)]


@pytest.mark.parametrize(
    ("after", "automatic"),
    [
        ([{"id": "i", "type": "info", "content": ""}], False),
        ([{"id": "i", "type": "info", "content": "Context compressed from 57% to 2%."}], True),
        ([], None),
    ],
)
def test_a_compression_that_writes_no_summary_counts_once(after, automatic):
    reading = read(user("u1", "Go"), reply("g1", 600_000), RESTART, *after, user("u2", "More"), reply("g2", 90_000))

    assert reading.of(Compaction) == [Compaction(automatic, 600_000)]
    assert (reading.view.tokens, reading.view.turns) == (90_000, 2)


@pytest.mark.parametrize(
    "between",
    [
        [RESTART, {"id": "i", "type": "info", "content": "Update available"}, reply("g3", 380_000)],
        [RESTART, {"$set": {"messages": []}}],
        [RESTART, {"$patch": {"removeIds": []}}],
        [{"$rewindTo": "u2"}, RESTART],
        [RESTART, {"$rewindTo": "u2"}],
        [{"id": "i", "type": "info", "content": ""}],  # a /compress that changed nothing
    ],
)
def test_a_smaller_figure_with_another_cause_is_no_compression(between):
    before = [user("u1", "Go"), reply("g1", 20_000), user("u2", "Read it all"), reply("g2", 400_000)]

    assert read(*before, *between, user("u3", "More"), reply("g4", 21_000)).view.compactions == 0


def test_a_compression_that_writes_no_summary_does_not_disprove_the_limit():
    assert Reading(install("gemini/0.42.0-compact-headless")).view.limit == 524_288


def test_a_prompt_that_quotes_a_snapshot_is_a_prompt():
    view = read(user("u1", f"Why does {SNAPSHOT} appear?")).view

    assert (view.turns, view.compactions) == (1, 0)


@pytest.mark.parametrize(("target", "rewind"), [("u2", Rewind(1, 9_000)), ("unknown", Rewind(2))])
def test_a_rewind_returns_to_the_newest_surviving_reply(target, rewind):
    turns = user("u1", "One"), reply("g1", 9_000), user("u2", "Two"), reply("g2", 80_000)

    assert read(*turns, {"$rewindTo": target}).of(Rewind) == [rewind]


def test_a_request_that_the_client_takes_back_leaves_the_question_standing():
    reading = read(user("u1", "One"), reply("g1", 9_000), user("u2", "Two"), {"$rewindTo": "u2"})

    assert (reading.of(Rewind), reading.view.phase, reading.view.tokens) == ([], "waiting", 9_000)


@pytest.mark.parametrize(
    ("kind", "text", "end", "phase"),
    [
        ("info", "Request cancelled.", TurnEnd(interrupted=True), "waiting"),
        ("error", "[API Error: 503]", TurnEnd(error="[API Error: 503]"), "waiting"),
        ("error", "input token count exceeds the maximum", None, "overflowed"),
    ],
)
def test_an_interrupt_or_an_error_ends_the_turn(kind, text, end, phase):
    reading = read(user("u1", "Go"), {"id": "i1", "type": kind, "content": text})

    assert (reading.of(TurnEnd), reading.view.phase) == ([end or TurnEnd(error=text)], phase)


def test_the_task_tracker_and_the_topic_are_followed():
    reading = read(
        used("tracker_create_task", {"title": "Parse"}, "Created task a1b2c3: Parse"),
        used("tracker_update_task", {"id": "a1b2c3", "status": "closed"}, "Updated", call_id="c2"),
        used("update_topic", {"title": "Parsing"}, "ok", call_id="c3"),
    )

    assert [plan.tasks for plan in reading.of(Plan)] == [
        (Todo("a1b2c3", "Parse", "pending"),),
        (Todo("a1b2c3", "", "completed"),),
    ]
    assert SessionInfo(title="Parsing") in reading.events


def test_an_answer_is_the_users_and_a_plan_can_be_approved():
    reading = read(
        used("ask_user", {"questions": [{"question": "Which?"}]}, json.dumps({"answers": {"0": "SQLite"}})),
        used("exit_plan_mode", {}, "Plan approved. Switching mode.", call_id="c2"),
    )

    assert reading.calls == [("ask", "Which?"), ("ask", "Approve the plan?")]
    assert (reading.of(ToolResult)[0].user_text, reading.of(Plan)) == ("SQLite", [Plan(approved=True)])
