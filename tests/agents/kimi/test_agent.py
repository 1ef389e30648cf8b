import json
import os
import subprocess
import sys
import time

import psutil
import pytest

from ctxwatchd.agents.base import Process
from ctxwatchd.agents.kimi.agent import Kimi
from ctxwatchd.events import Compaction, Injected, Plan, Rewind, ToolResult
from tests.support.programs import ctxwatchd, wait_for
from tests.support.recordings import Reading, append, install, records_in

JOBS, APPROVALS, FORK = "kimi/2.1.0-jobs-subagent-overflow", "kimi/2.1.0-tui-approvals", "kimi/2.1.0-tui-fork"
WAITING = "kimi/2.1.0-waiting"
PROMPT = {"type": "turn.prompt", "input": [{"type": "text", "text": "Fix the cart"}], "origin": {"kind": "user"}}
ENDED = {"type": "turn.ended", "reason": "completed"}


def until(name, words, root=None):
    """The recording, as it was just after the first line that holds these words."""
    path = install(name, root)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[: 1 + next(number for number, line in enumerate(lines) if words in line)]))
    return path


def session(home, name, cwd, *records):
    folder = home / ".kimi-code/sessions/wd_shop" / name
    append(folder / "state.json", {"cwd": str(cwd)})
    return append(folder / "agents/main/wire.jsonl", *records)


def step(**event):
    return {"type": "context.append_loop_event", "event": event}


def test_results_have_their_outcome_and_none_of_the_clients_words():
    reading = Reading(install(JOBS))

    assert reading.results[4:6] == [("ok", 0, ""), ("failed", 3, "")]
    outcome, code, long_output = reading.results[6]
    assert (outcome, code, long_output.split()) == ("failed", 1, ["1", "39836"])


def test_a_background_job_is_followed_to_its_end():
    assert len(Reading(until(JOBS, '"toolCallId":"call_9"')).session.failures.jobs.running()) == 1

    reading = Reading(install(JOBS))

    ends = [(end.outcome, end.exit_code, end.text) for end in reading.of(ToolResult) if not end.call_id]
    assert ends == [("failed", 2, "FAILED test_x\n"), ("ok", 0, "begun\nlate\n")]
    assert not reading.session.failures.jobs.running()


@pytest.mark.parametrize(
    ("name", "result", "wanted"),
    [
        ("TaskOutput", {"output": "status: failed\nexit_code: 2\n\n[output]\nstatus: ok"}, ("failed", 2, "status: ok")),
        ("TaskOutput", {"output": "task_id: b\nstatus: running\n\n[output]\n50%"}, ("running", None, "50%")),
        ("Bash", {"output": "status: failed"}, ("ok", 0, "status: failed")),
        ("Bash", {"output": "Command killed by timeout (60s)", "isError": True}, ("timeout", None)),
        ("Bash", {"output": "Use uv.", "isError": True, "durationMs": 0}, ("refused", None)),
        ("Bash", {"output": 'Invalid args for tool "Bash"', "isError": True, "durationMs": 0}, ("failed", None)),
        ("Edit", {"output": 'Tool "Edit" was denied by permission rule.', "isError": True}, ("refused", None)),
    ],
)
def test_other_results(name, result, wanted, home):
    call = step(type="tool.call", toolCallId="c", name=name, args={})
    path = session(home, "s", home, PROMPT, call, step(type="tool.result", toolCallId="c", result=result))

    reading = Reading(path)

    assert reading.results[0][: len(wanted)] == wanted
    assert reading.of(ToolResult)[0].by_rule == (wanted[0] == "refused")


def test_the_task_list_and_a_subagents_edit_reach_the_session():
    reading = Reading(install(JOBS))

    [plan] = reading.of(Plan)
    assert [(task.text, task.status) for task in plan.tasks] == [("Write it", "in_progress"), ("Test it", "pending")]
    assert reading.session.ledger.work.files["b.py"].by_subagent
    assert reading.session.gauge.requests == 12


def test_a_usage_limit_is_why_it_stopped():
    view = Reading(until(JOBS, '"code":"provider.auth_error"')).view

    assert view.needs == "limit"
    assert "usage limit" in view.needs_detail


def test_a_call_that_waits_for_approval_is_named_before_it_is_recorded():
    view = Reading(install(WAITING)).view

    assert (view.needs, view.needs_inferred) == ("permission", False)
    assert "rm -r build" in view.needs_detail


def test_a_call_that_was_never_approved_is_not_said_to_be_half_done():
    note = ctxwatchd("resume", install(WAITING)).stdout

    assert "Not run; it waited for the user's approval: `rm -r build`" in note
    assert "took effect" not in note


def test_a_request_that_a_killed_client_left_open_does_not_outlast_the_resume():
    path = install(WAITING)
    again = records_in(path)[-1] | {"id": "again", "toolCallId": "call_2"}

    append(path, PROMPT, step(type="step.begin"), again, {"type": "interaction.resolved", "id": "again"})

    assert Reading(path).view.needs is None


def test_an_approved_call_counts_once_and_waits_no_more():
    reading = Reading(until(APPROVALS, '"args":{"command":"rm -r build"}'))

    assert reading.calls == [("search", "*"), ("shell", "curl x"), ("shell", "rm -r build")]
    assert reading.session.approval == ""


def test_the_users_words_in_a_refusal_and_an_answer_are_kept():
    results = Reading(install(APPROVALS)).of(ToolResult)

    said = [(result.outcome, result.by_rule, result.user_text) for result in results if result.user_text]
    assert said == [("refused", False, "keep the build"), ("ok", False, "Which db? → pg")]
    assert results[-1].outcome == "refused"


@pytest.mark.parametrize(("name", "words"), [(APPROVALS, '"kind":"question"'), (FORK, '"kind":"plan_review"')])
def test_a_question_and_a_plan_wait_for_an_answer(name, words):
    assert Reading(until(name, words)).view.needs == "answer"


def test_only_what_the_user_typed_is_a_turn():
    reading = Reading(install(FORK))

    assert reading.prompts == ["first", "also this", "third", "/foo bar baz", "compact", "plan it", "make it green"]
    assert {injected.text for injected in reading.of(Injected) if injected.from_hook} == {"hello"}
    assert reading.of(Plan)[-1] == Plan(text="# Plan\n1. do it\n", approved=True)
    assert reading.view.continues == "session_d13d8ec6-fe8d-4b06-87f2-34a65477f756"


def test_a_goal_that_goes_on_by_itself_has_not_finished():
    assert Reading(until(FORK, "goal_continuation")).view.phase == "working"


def test_an_undo_takes_back_a_turn_with_the_messages_that_steered_it():
    path = until(FORK, '"context.undone"')
    assert Reading(path).view.tokens == 40_000

    append(path, {"type": "context.undo", "count": 2})

    assert Reading(path).of(Rewind) == [Rewind(1, 40_000), Rewind(3, None)]


def test_a_compaction_is_sized_by_the_last_request_and_not_by_the_summarys():
    reading = Reading(until("kimi/2.1.0-compact", "full_compaction.complete"))

    assert reading.of(Compaction) == [Compaction(True, 195_120, 20_790, True)]
    assert (reading.view.tokens, reading.view.tokens_source) == (20_790, "estimated")


def test_a_reply_that_the_figure_includes_is_not_added_to_it(home):
    usage = {"type": "usage.record", "usageScope": "turn", "usage": {"inputOther": 30_000, "output": 9_000}}
    reply = step(type="content.part", part={"type": "text", "text": "word " * 5_000})

    view = Reading(session(home, "s", home, PROMPT, usage, reply)).view

    assert (view.tokens, view.pending_tokens) == (39_000, 0)


@pytest.mark.parametrize(
    ("config", "window", "limit"),
    [
        ("", 200_000, 150_000),
        ("not TOML", 200_000, 150_000),
        ("[models.work]\nmax_context_size = 1_000_000", 1_000_000, 850_000),
        (
            '[models.renamed]\nmodel = "mock-model"\nmax_context_size = 400_000\nmax_input_size = 272_000',
            272_000,
            222_000,
        ),
        ("\ufeff[loop_control]\r\nreserved_context_size = 0\r\ncompaction_trigger_ratio = 0.9", 200_000, 180_000),
    ],
)
def test_the_window_and_the_limit_follow_its_settings(config, window, limit, home):
    path = install(APPROVALS)
    (home / ".kimi-code/config.toml").write_text(config)

    view = Reading(path).view

    assert (view.window, view.limit) == (window, limit)


@pytest.mark.parametrize(("allowed", "window"), [(262_144, 262_144), (32_000, 200_000)])
def test_without_settings_the_allowed_output_gives_the_window_unless_it_may_be_a_cap(allowed, window):
    path = install(WAITING)
    path.write_text(path.read_text().replace('"maxTokens":200000', f'"maxTokens":{allowed}'))

    assert Reading(path).view.window == window


@pytest.fixture
def client(tmp_path):
    """Starts a real process under the name that the client gives itself."""
    started = []
    (tmp_path / "kimi-code").symlink_to(sys.executable)

    def start(cwd):
        command = [tmp_path / "kimi-code", "-c", "print(flush=True); input()"]
        started.append(process := subprocess.Popen(command, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        process.stdout.readline()
        if psutil.Process(process.pid).name() != "kimi-code":
            pytest.skip("this system names a process after the link's target")
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize(("records", "fate"), [([PROMPT], "died"), ([PROMPT, ENDED], "exited")])
def test_a_client_that_ends_has_crashed_only_in_mid_turn(records, fate, client, project, home):
    client(home)
    own, agent = client(project), Kimi()
    path = session(home, "s", project, *records)
    seen = agent.process(path, "s", Process())
    assert seen.running_pid == own.pid

    own.kill()
    own.wait()

    assert agent.process(path, "s", seen).state == fate


def test_no_process_is_named_if_two_could_serve_it_or_if_it_is_newer_than_the_session(client, project, home):
    client(project)
    os.utime(old := session(home, "old", project, PROMPT), (time.time() - 60,) * 2)
    assert Kimi().process(old, "old", Process()).state == "unknown"

    client(project)

    assert Kimi().process(session(home, "new", project, PROMPT), "new", Process()).state == "unknown"


def test_clients_in_one_folder_are_told_apart_by_the_order_in_which_they_come(client, project, home):
    agent = Kimi()
    for name in ("one", "two", "three"):
        own = client(project)

        assert agent.process(session(home, name, project, PROMPT), name, Process()).running_pid == own.pid


def test_a_session_ends_when_its_client_begins_another(client, project, home):
    own, agent = client(project), Kimi()
    first = session(home, "one", project, PROMPT, ENDED)
    seen = agent.process(first, "one", Process())

    assert agent.process(session(home, "two", project, PROMPT), "two", Process()).running_pid == own.pid
    assert agent.process(first, "one", seen).state == "exited"


def test_the_daemon_follows_it_through_approvals_to_a_crash(daemon, client, project, home):
    records = [
        json.loads(json.dumps(one).replace("/home/dev/shop", str(project)))
        for one in records_in(install(APPROVALS, home / "apart"))
    ]
    asked = next(number for number, record in enumerate(records) if record["type"] == "interaction.request")
    delegated = next(number for number, record in enumerate(records) if record["type"] == "subagent.started")
    own = client(project)
    daemon.start()

    path = session(home, "session_1", project, *records[: asked + 1])
    daemon.session("session_1", agent="kimi", tokens=20_000, needs="permission", pid=own.pid, project=str(project))
    append(path, *records[asked + 1 : delegated])
    daemon.session("session_1", needs=None, tool_calls=5)
    append(path.parent.parent / "agent-0/wire.jsonl", records[asked] | {"time": time.time() * 1000 + 2000})
    daemon.session("session_1", needs="permission")
    own.kill()

    daemon.session("session_1", state="crashed")
    assert wait_for(lambda: "keep the build" in (project / "memory/CRASH_CONTEXT.md").read_text())
