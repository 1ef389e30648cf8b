import json

import pytest

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.events import Plan, Rewind, ToolResult
from ctxwatchd.reading.reader import Reader
from ctxwatchd.settings.model import Settings
from tests.support.claude import Transcript


@pytest.fixture
def session():
    return Transcript().turn("Fix the cart.", tokens=40_000)


def events_of(session, kind):
    heard = []
    Reader(AGENTS["claude-code"], session.path, Settings(), lambda events, *_: heard.extend(events)).read_to_end()
    return [event for event in heard if isinstance(event, kind)]


def test_the_size_is_the_newest_input_and_the_output_is_pending(session):
    usage = {
        "input_tokens": 3,
        "cache_creation_input_tokens": 500,
        "cache_read_input_tokens": 30_000,
        "output_tokens": 60,
    }
    view = session.reply(usage=usage).survey().view

    assert (view.tokens, view.tokens_source, view.pending_tokens) == (30_503, "reported", 60)


def test_iterations_are_not_summed(session):
    iterations = [{"type": "message", "input_tokens": n} for n in (50_000, 52_000)] + [
        {"type": "advisor", "input_tokens": 9}
    ]

    assert session.reply(usage={"input_tokens": 102_000, "iterations": iterations}).survey().view.tokens == 52_000


def test_subagents_synthetic_replies_and_zero_usage_leave_the_figure(session):
    session.reply(usage={"input_tokens": 0}).reply(usage={"input_tokens": 150_000}, isSidechain=True)
    session.record("assistant", message={"model": "<synthetic>", "content": "No response requested.", "usage": {}})
    view = session.survey().view

    assert (view.tokens, view.tokens_source, view.model) == (40_000, "reported", "claude-opus-4-6")


def test_several_lines_of_one_message_are_one_request(session):
    for output in (1, 300):
        session.record(
            "assistant", message={"id": "m", "content": [], "usage": {"input_tokens": 41_000, "output_tokens": output}}
        )
    found = session.survey()

    assert (found.session.gauge.requests, found.view.pending_tokens) == (2, 300)


def test_history_that_is_written_again_counts_once(session):
    for _ in range(300):
        session.turn()
    history = session.compact().path.read_bytes()
    session.reply(tokens=26_000).raw(history.rstrip())
    view = session.survey().view

    assert (view.turns, view.compactions, view.tokens) == (301, 1, 26_000)


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Caveat: generated.", {"isMeta": True}),
        ("Done.", {"origin": {"kind": "task-notification"}}),
        ("<task-notification><status>completed</status></task-notification>", {}),
        ("<local-command-stdout>ok</local-command-stdout>", {}),
        ("<command-name>/model</command-name>", {}),
        ("<bash-input>ls</bash-input>", {}),
        ("<bash-stdout>a</bash-stdout>", {"origin": {"kind": "human"}}),
        ("[Request interrupted by user]", {}),
        ("Stop hook feedback: no", {}),
        ("<system-reminder>a</system-reminder>\n<system-reminder>b</system-reminder>", {}),
        ("<ide_opened_file>a.py</ide_opened_file>", {}),
        ("Do this.", {"isSidechain": True}),
    ],
)
def test_what_the_client_writes_as_the_user_is_no_turn(session, text, fields):
    assert session.prompt(text, **fields).survey().view.turns == 1


def test_copies_of_a_prompt_are_no_turn(session):
    session.raw({"type": "api-request-blob", "message": {"role": "user", "content": "Fix the cart."}})
    session.raw({"type": "queue-operation", "content": "Later."}).raw({"type": "summary", "summary": "Cart work"})
    session.record(
        "attachment", attachment={"type": "queued_command", "commandMode": "task-notification", "prompt": "x"}
    )
    view = session.survey().view

    assert (view.turns, view.compactions, view.skipped["unknown"]) == (1, 0, 0)


def test_skills_images_editor_prompts_and_mid_turn_messages_are_turns(session):
    from ctxwatchd.events import Prompt

    session.prompt(
        "<command-message>tidy</command-message>\n<command-name>/tidy</command-name><command-args>a.py</command-args>"
    )
    session.prompt([{"type": "image"}]).prompt("<ide_selection>x</ide_selection> Explain.")
    session.record(
        "attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": [{"text": "Also tax."}]}
    )

    assert [prompt.text for prompt in events_of(session, Prompt)[1:]] == ["/tidy a.py", "", "Explain.", "Also tax."]


def test_the_project_is_the_first_directory_and_the_id_is_the_file_s_name(session):
    view = session.prompt("Go.", cwd="/tmp", sessionId="another").survey().view

    assert (view.project, view.id, view.branch) == ("/home/dev/shop", session.id, "main")


@pytest.mark.parametrize("through_progress", [False, True])
def test_a_prompt_with_an_earlier_parent_is_a_rewind(session, through_progress):
    fork = (session.record("progress") if through_progress else session).last
    session.turn(tokens=60_000).turn(tokens=90_000).prompt("Another way.", parentUuid=fork)
    view = session.survey().view

    assert events_of(session, Rewind) == [Rewind(2)]
    assert (view.turns, view.tokens_source, view.tokens // 1_000) == (4, "estimated", 40)


def test_a_rewind_to_the_very_first_prompt_withdraws_it(session):
    session.prompt("Something else.", parentUuid=None, turnPosition={"promptIndex": 1})

    assert events_of(session, Rewind) == [Rewind(1)]


def test_only_what_a_hook_says_to_the_model_is_pending(session):
    for event in ("PostToolUse", "SessionStart"):
        session.record("attachment", attachment={"type": "hook_success", "hookEvent": event, "content": "x" * 30_000})

    assert session.survey().view.pending_tokens // 1_000 == 10


def test_an_unknown_parent_falls_back_to_file_order(session):
    assert events_of(session.prompt("Next.", parentUuid="lost").prompt("Next.", parentUuid=None), Rewind) == []


@pytest.mark.parametrize(
    ("text", "fields", "outcome"),
    [
        ("Exit code 2\nno rule", {}, "failed"),
        ("Exit code 1\nopen: permission has been denied", {}, "failed"),
        ("<tool_use_error>String not found</tool_use_error>", {}, "failed"),
        ("Exit code 143\nCommand timed out after 2m", {}, "timeout"),
        ("The user doesn't want to proceed with this tool use.", {}, "refused"),
        ("[Tool call stopped]", {"toolDenialKind": "interrupted"}, "refused"),
        ("PreToolUse:Bash hook error: blocked", {}, "refused"),
        ("This command requires approval", {}, "refused"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", {}, "refused"),
    ],
)
def test_refusals_are_not_failures(session, text, fields, outcome):
    session.call("Bash", {"command": "make"}).result(text, error=True, **fields)

    assert events_of(session, ToolResult)[0].outcome == outcome


def test_the_user_s_words_are_found_in_refusals_and_answers(session):
    session.call("Bash", {"command": "npm i"})
    session.result(
        "The user doesn't want to proceed. To tell you how to proceed, the user said:\nUse pnpm.", error=True
    )
    session.call("AskUserQuestion", {"questions": [{"question": "Which database?"}]})
    assert (session.survey().view.phase, session.survey().view.state) == ("asking", "waiting")
    session.result("Answered.", toolUseResult={"answers": {"Which database?": "SQLite"}})

    assert [result.user_text for result in events_of(session, ToolResult)] == ["Use pnpm.", "Which database? → SQLite"]


def test_the_client_s_words_in_a_refused_question_are_not_the_user_s(session):
    words = (
        'The user wants to clarify these questions.\n- "Which port?"\n  Answer: 8080\n- "TLS?"\n  (No answer provided)'
    )
    session.call("AskUserQuestion", {}).result(f"The user doesn't want to proceed, the user said:\n{words}", error=True)

    assert events_of(session, ToolResult)[0].user_text == "Which port? → 8080"


def test_task_ids_come_from_the_result(session):
    for number, subject in enumerate(("Validate", "Ship", "Dance"), 7):
        session.call("TaskCreate", {"subject": subject}).result(
            toolUseResult={"task": {"id": str(number), "subject": subject}}
        )
    session.call("TaskUpdate", {"taskId": "7", "status": "completed"}).result()
    session.call("TaskUpdate", {"taskId": "9", "status": "deleted"}).result()

    assert [task.text for task in session.survey().session.ledger.open_tasks()] == ["Ship"]


def test_an_approved_plan_is_passed_on(session):
    session.prompt("Implement the following plan: ...", planContent="# Plan")

    assert events_of(session, Plan) == [Plan(text="# Plan", approved=True)]


def test_a_background_job_runs_until_its_notification(session):
    session.call("Bash", {"command": "make soak"}).result(
        "Command running in background with ID: b1. Output is elsewhere."
    )
    assert [job.id for job in session.survey().session.failures.jobs.running()] == ["b1"]
    session.prompt(
        "<task-notification><task-id>b1</task-id><status>failed</status><summary>failed with exit code 2</summary>"
    )

    assert [job.id for job in session.survey().session.failures.jobs.running()] == []
    assert events_of(session, ToolResult)[-1].exit_code == 2


@pytest.mark.parametrize(
    "place", ["{id}/subagents/agent-a1.jsonl", "{id}/subagents/workflows/w/agent-a1.jsonl", "agent-a1.jsonl"]
)
def test_a_subagent_s_edits_count_and_its_usage_does_not(session, place):
    from tests.support.programs import ctxwatchd

    session.call("Agent", {"description": "Do the tax"})
    child = Transcript(session=session.id, path=session.path.parent / place.format(id=session.id), tokens=99_000)
    child.lines = 500
    child.prompt("Do the tax.").edit("/home/dev/shop/tax.py")
    view = session.survey().view

    assert (view.tokens, view.turns, view.tool_calls) == (40_000, 1, 1)
    assert "tax.py" in ctxwatchd("resume", session.path).stdout


def test_the_long_window_follows_the_model_that_was_asked_for(session):
    assert session.reply(requestedModel="claude-opus-4-6[1m]").survey().view.window == 1_000_000
    session.model = "claude-haiku-4-5"

    assert session.reply().survey().view.window == 200_000


@pytest.mark.parametrize(
    ("settings", "window", "limit"),
    [
        ({}, 1_000_000, 367_000),
        ({"autoCompactWindow": 600_000}, 1_000_000, 567_000),
        ({"autoCompactWindow": 600_000, "env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "200000"}}, 1_000_000, 167_000),
        ({"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "50"}}, 1_000_000, 490_000),
        ({"env": {"DISABLE_AUTO_COMPACT": "1"}}, 1_000_000, 1_000_000),
        ({"env": {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}}, 200_000, 167_000),
    ],
)
def test_the_client_s_own_settings_move_the_window_and_the_trigger(home, settings, window, limit):
    session = Transcript(model="claude-opus-4-7").turn()
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    view = session.survey().view

    assert (view.window, view.limit) == (window, limit)


def test_bad_lines_are_counted_and_the_rest_is_read(session):
    def prompt(text):
        return json.dumps({"type": "user", "message": {"content": text}}).encode()

    session.raw(b'{"type":"user","mess').raw(b"\0\0\0" + prompt("after NULs")).raw(prompt("one") + prompt("two"))
    session.raw(b'{"type": "user", "message": {"content": "torn' + prompt("whole")).raw(prompt("half \ud83d"))
    session.raw(prompt("bad byte X").replace(b"X", b"\xff")).raw(b"[" * 50_000).raw(b"").raw({"type": "novelty"})
    view = session.prompt("Odd field.", isSidechain="no", gitBranch=7).survey().view

    assert view.turns == 8
    assert view.skipped == {"malformed": 2, "unknown": 1, "oversized": 0, "faulty": 0}


def test_an_over_long_compaction_record_still_counts(session):
    view = session.record("system", subtype="compact_boundary", content="x" * (17 << 20)).survey().view

    assert (view.compactions, view.skipped["oversized"], view.partial) == (1, 1, True)
