import json

import pytest

from ctxwatchd.events import Change, Compaction, Plan, Rewind, Summary, ToolResult, TurnEnd, Usage
from ctxwatchd.tailing import lines
from tests.support.codex import call, count, event, item, output, prompt, record, reply, rollout, seen
from tests.support.recordings import Reading, append, install

RESET = {"input_tokens": 0, "total_tokens": 258_400}
SANDBOX = "failed in sandbox LinuxSeccomp with execution error: "


def user(text):
    return seen("message", role="user", content=[{"type": "input_text", "text": text}])


def test_the_size_is_the_last_request_and_never_the_lifetime_total():
    reading = Reading(rollout(prompt("Go"), reply("Done"), count(50_300)))

    assert (reading.view.tokens, reading.view.window, reading.view.limit) == (50_300, 258_400, 244_800)
    assert reading.of(Usage) == [Usage(50_300, 50_200, 1_000, 100, includes_output=True)]


def test_a_repeated_or_empty_count_is_no_request():
    records = prompt("Go"), reply("Done"), count(50_300), count(50_300), event("token_count", info=None)

    gauge = Reading(rollout(*records)).session.gauge

    assert (gauge.requests, gauge.tokens) == (1, 50_300)


def test_a_count_written_after_the_tool_ran_keeps_its_output_pending():
    records = prompt("Go"), call("exec_command", {"cmd": "cat log"}), output("x" * 30_000), count(50_000)

    view = Reading(rollout(*records)).view

    assert (view.tokens, view.pending_tokens) == (50_000, 10_001)


def test_both_prompt_forms_count_in_one_file_and_their_echoes_do_not():
    new_form = item("UserMessage", content=[{"type": "text", "text": "Two"}])

    assert Reading(rollout(user("One"), prompt("One"), user("Two"), new_form)).prompts == ["One", "Two"]


@pytest.mark.parametrize("text", ["# AGENTS.md instructions for x", "<turn_aborted>", "<skill>", "<hook_prompt id=1>"])
def test_injected_text_is_no_turn(text):
    assert Reading(rollout(user(text), prompt(text))).view.turns == 0


def test_an_editors_state_is_not_part_of_the_prompt():
    text = "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\nFix the cart\n"

    assert Reading(rollout(prompt(text))).prompts == ["Fix the cart"]


def test_the_bare_generation_is_read_and_its_size_estimated(home):
    bare = [
        {"id": "B1", "timestamp": "2025-08-01T10:00:00Z", "instructions": None, "git": {"branch": "main"}},
        {"record_type": "state"},
        *(
            one["payload"]
            for one in (
                user("<environment_context>\nCurrent working directory: /home/dev/shop\n</environment_context>"),
                user("Fix the cart"),
                call("shell", {"command": ["bash", "-lc", "make test"]}),
                output(json.dumps({"output": "1 failed", "metadata": {"exit_code": 2, "duration_seconds": 0.4}})),
                seen("message", role="assistant", content=[{"type": "output_text", "text": "It fails."}]),
            )
        ),
    ]

    reading = Reading(append(home / "old.jsonl", *bare))

    view = reading.view
    assert (view.id, view.project, view.branch, view.tokens_source) == ("B1", "/home/dev/shop", "main", "estimated")
    assert (reading.prompts, reading.replies) == (["Fix the cart"], ["It fails."])
    assert (reading.calls, reading.results) == ([("shell", "make test")], [("failed", 2, "1 failed")])
    assert not any(view.skipped.values())


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("Exit code: 2\nWall time: 1 seconds\nOutput:\n1 failed", ("failed", 2, "1 failed")),
        ("Exit code: 124\nOutput:\ncommand timed out after 10 ms", ("timeout", 124, "command timed out after 10 ms")),
        ("Chunk ID: a\nProcess exited with code 0\nOutput:\nExit code: 1", ("ok", 0, "Exit code: 1")),
        ("Command: sh -c x\nChunk ID: a\nProcess exited with code 1\nOutput:\n", ("failed", 1, "")),
        (f"{SANDBOX}sandbox denied exec error, exit code: 128, stdout: a, stderr: b", ("failed", 128, "a\nb")),
        (f"{SANDBOX}command timed out", ("timeout", None, "command timed out")),
        ("aborted by user after 2.0s", ("refused", None, "aborted by user after 2.0s")),
        ("exec command rejected by user", ("refused", None, "exec command rejected by user")),
    ],
)
def test_a_commands_outcome_comes_from_its_header(text, result):
    assert Reading(rollout(call("exec_command", {"cmd": "x"}), output(text))).results == [result]


def test_an_items_exit_code_stands_in_for_a_header_that_is_not_understood():
    records = call("exec_command", {"cmd": "x"}), item("CommandExecution", id="c1", exit_code=3), output("boom")

    assert Reading(rollout(*records)).results == [("failed", 3, "boom")]


def test_a_long_command_ends_in_a_later_poll():
    reading = Reading(
        rollout(
            call("exec_command", {"cmd": "make"}), output("Chunk ID: a\nProcess running with session ID 7\nOutput:")
        )
    )
    assert [job.id for job in reading.session.failures.jobs.running()] == ["7"]

    append(
        reading.reader.path,
        call("write_stdin", {"session_id": 7, "chars": ""}, "c2"),
        item("CommandExecution", id="c1", exit_code=2),
        output("Chunk ID: b\nProcess exited with code 2\nOutput:\nboom", "c2"),
    )

    assert reading.again().results == [("running", None, ""), ("failed", 2, "boom")]
    assert [job.id for job in reading.session.failures.jobs.running()] == []


def test_a_patch_passed_through_the_shell_is_an_edit():
    patch = "*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** End Patch"

    assert Reading(rollout(call("shell", {"command": ["apply_patch", patch]}))).changes == [Change("a.py", new="x = 1")]


def test_a_question_waits_and_its_answer_is_the_users():
    question = {"id": "db", "question": "Which database?", "options": [{"label": "SQLite"}, {"label": "Postgres"}]}
    reading = Reading(rollout(call("request_user_input", {"questions": [question]})))
    assert (reading.view.phase, reading.calls) == ("asking", [("ask", "Which database? (SQLite / Postgres)")])

    append(reading.reader.path, output(json.dumps({"answers": {"db": {"answers": ["SQLite"]}}})))

    assert reading.again().of(ToolResult)[0].user_text == "db → SQLite"


def test_a_plan_is_approved_by_the_clients_own_prompt():
    reading = Reading(rollout(prompt("Plan it"), item("Plan", text="1. Add a test"), prompt("Implement the plan.")))

    assert reading.of(Plan) == [Plan(text="1. Add a test"), Plan(approved=True)]


def test_shell_escapes_interrupts_and_steering_are_told_apart():
    reading = Reading(install("codex/0.177.3-interrupt-steer-overflow"))

    assert reading.prompts == ["Prompt 1.", "Prompt 2.", "Prompt 3.", "Also do this.", "Prompt 5."]
    assert reading.calls == []
    assert [end.interrupted for end in reading.of(TurnEnd)].count(True) == 1
    assert reading.view.tokens == 24_120  # the figure written with the overflow means nothing


def test_an_overflow_is_over_after_a_compaction_although_the_sums_still_show_it():
    overflow = count(213_160, estimate=True, lifetime=RESET)
    reading = Reading(rollout(prompt("Go"), reply("Done"), count(200_000), prompt("More"), overflow, overflow))
    assert (reading.view.percent, reading.view.tokens) == (100, 200_000)

    append(reading.reader.path, record("compacted", message=""), count(6_000, estimate=True, lifetime=RESET))

    assert (reading.again().view.tokens, reading.view.level) == (6_000, "healthy")


@pytest.mark.parametrize("name", ["codex/0.101.0-compact-pending", "codex/0.177.3-compact-pending"])
def test_a_summary_is_no_reply_and_its_request_is_no_reading(name):
    reading = Reading(install(name))

    assert reading.replies == ["Answer 1.", "Answer 2.", "Answer 3."]
    assert reading.of(Summary) == [Summary("Summary: building a CSV parser.")]
    assert (reading.of(Compaction)[0].before, reading.session.gauge.requests) == (180_120, 3)
    assert (reading.view.tokens_source, reading.view.just_compacted) == ("estimated", True)


def test_a_compaction_in_mid_turn_is_automatic_and_leaves_the_limit_standing():
    work = prompt("Go"), call("exec_command", {"cmd": "ls"}), count(256_000), output("a")

    reading = Reading(rollout(*work, count(257_000), record("compacted", message=""), event("context_compacted")))

    assert reading.of(Compaction) == [Compaction(True, 256_000, None, True)]
    assert reading.view.limit == 244_800


def test_a_compaction_too_long_to_read_still_counts(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 1 << 20)
    compacted = record("compacted", message="", replacement_history=["x" * (2 << 20)])

    view = Reading(rollout(prompt("Go"), reply("Done"), count(200_000), compacted)).view

    assert (view.skipped["oversized"], view.compactions, view.level) == (1, 1, "healthy")


def test_a_rollback_keeps_the_clients_estimate():
    rollback = count(3_349, estimate=True), event("thread_rolled_back", num_turns=1)

    reading = Reading(rollout(prompt("Go"), reply("Done"), count(90_000), *rollback))

    assert reading.of(Rewind) == [Rewind(1)]
    assert (reading.view.tokens, reading.view.tokens_source) == (3_349, "estimated")


def test_a_reply_that_no_event_carried_is_taken_from_the_turns_end():
    assert Reading(rollout(prompt("Go"), event("task_complete", last_agent_message="Done"))).replies == ["Done"]


def test_only_a_scripted_run_is_headless():
    assert Reading(install("codex/0.177.3-fail")).view.headless
    assert not Reading(rollout(prompt("Go"))).view.headless
