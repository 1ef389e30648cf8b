import json
import time

import pytest

from ctxwatchd.session.outcome import in_words
from tests.support import codex
from tests.support.claude import Transcript
from tests.support.daemon import AgentProcess, backdate
from tests.support.programs import ctxwatchd
from tests.support.recordings import append

QUESTION = {"questions": [{"question": "Which rounding?", "options": [{"label": "Up"}]}]}


def turn(minutes=0):
    return Transcript().began(60 * minutes).prompt("Add VAT.").edit("/a.py").began(0)


def with_a_job(tool, given):
    return (
        turn(6)
        .call(tool, {**given, "run_in_background": True})
        .result(
            "Command running in background with ID: b1",
            toolUseResult={"backgroundTaskId": "b1", "status": "async_launched", "agentId": "b1"},
        )
        .reply("It is running.")
    )


def after(session, minutes):
    backdate(session.path, 60 * minutes)
    return session.survey().view


@pytest.mark.parametrize(
    ("build", "minutes", "needs", "words"),
    [
        (lambda: turn().call("Edit", {"file_path": "/a.py"}), 0, None, "working"),
        (lambda: turn().call("Edit", {"file_path": "/a.py"}), 2, "permission", "probably needs permission"),
        (lambda: turn().call("Edit", {"file_path": "/a.py"}), 600, "permission", "probably needs permission"),
        (lambda: turn().call("Bash", {"command": "make"}), 2, None, "working"),
        (lambda: turn().call("Bash", {"command": "make"}), 11, "look", "silent"),
        (lambda: turn().call("AskUserQuestion", QUESTION), 0, "answer", "asks"),
        (lambda: turn().reply("Done. Shall I commit?"), 0, "answer", "asks"),
        (lambda: turn().reply("Done. Shall I commit?"), 600, None, "done"),
        (lambda: turn().reply(), 2, None, "done"),
        (lambda: turn(6).reply(), 600, "review", "done, unread"),
        (lambda: turn(6).prompt("[Request interrupted by user]"), 2, None, "stopped"),
        (lambda: turn().prompt("[Request interrupted by user]"), 600, None, "stopped"),
        (lambda: turn().reply().prompt("Go on.").say("The totals now include VAT."), 600, None, "done"),
        (lambda: turn().say("I will run the tests."), 2, None, "working"),
        (lambda: turn().say("I will run the tests."), 11, "look", "silent"),
        (lambda: with_a_job("Agent", {"prompt": "Look."}), 2, None, "working"),
        (lambda: with_a_job("Bash", {"command": "make"}), 2, None, "working"),
        (lambda: with_a_job("Bash", {"command": "make"}), 11, "review", "probably done, unread"),
        (lambda: with_a_job("Bash", {"command": "npm run dev"}), 2, "review", "done, unread"),
        (lambda: turn().api_error("Request timed out"), 0, "error", "API error"),
        (lambda: turn().api_error("You've hit your limit"), 0, "limit", "limited"),
        (lambda: turn().overflow(), 0, None, "crashed"),
    ],
)
def test_what_the_transcript_alone_shows(build, minutes, needs, words):
    view = after(build(), minutes)

    assert (view.needs, in_words(view, time.time()), view.needs_since is None) == (needs, words, needs is None)


@pytest.mark.parametrize(
    ("status", "waiting_for", "needs"),
    [("waiting", "permission prompt", "permission"), ("waiting", "input needed", "answer"), ("idle", "", None)],
)
def test_what_a_running_client_says_comes_first_and_silence_does_not_end_it(status, waiting_for, needs):
    session = turn().call("Edit", {"file_path": "/a.py"})
    agent = AgentProcess(session).says(status, waitingFor=waiting_for)

    view = after(session, 600)

    agent.kill()
    assert (view.needs, view.needs_inferred, view.state) == (needs, False, "stalled")


@pytest.mark.parametrize("has_begun", [True, False])
def test_a_terminal_that_is_closed_in_mid_turn_is_cut_off(daemon, has_begun):
    session = turn().call("Bash", {"command": "make"}) if has_begun else Transcript().prompt("Add VAT.")
    agent = AgentProcess(session).asks_permission()
    daemon.start().session(session, needs="permission")

    agent.leave()

    daemon.session(session, state="ended", needs=None, turn_open=True)
    assert "cut off" in ctxwatchd("status").stdout


def test_a_scripted_run_that_meets_a_limit_at_once_is_limited(daemon):
    session = Transcript().prompt("Label this.", entrypoint="sdk-cli")
    agent = AgentProcess(session)
    daemon.start().session(session, pid=agent.process.pid)

    session.api_error()
    agent.leave()

    daemon.session(session, state="ended", needs="limit")


def check(path, minutes=2):
    backdate(path, 60 * minutes)
    return json.loads(ctxwatchd("check", path, "--json").stdout)


def test_codex_at_its_limit_can_stop_without_an_error():
    count = codex.count(30_000)
    count["payload"]["rate_limits"] = {"primary": {"used_percent": 100.0, "resets_at": 1_798_664_400}}

    found = check(codex.rollout(codex.prompt("Add VAT."), count))

    assert (found["needs"], found["needs_inferred"], found["resets_at"]) == ("limit", True, "2026-12-30T21:00:00Z")


def test_codex_asking_to_leave_its_sandbox_probably_waits_for_permission():
    call = codex.call("exec_command", {"cmd": "make deploy", "sandbox_permissions": "require_escalated"})
    path = codex.rollout(codex.prompt("Deploy."), call)

    assert (check(path)["needs"], check(path)["needs_detail"]) == ("permission", "make deploy")
    assert check(append(path, codex.output("ok")))["needs"] is None


def test_claude_codes_status_line_passes_its_quota_on(daemon, project):
    session = Transcript(project).prompt("Add VAT.").edit("/a.py")
    daemon.start().session(session, note=None)

    def told(percent):
        limits = {"five_hour": {"used_percentage": percent, "resets_at": 4_102_444_800}}
        ctxwatchd("statusline", input=json.dumps({"session_id": session.id, "rate_limits": limits}))

    told(91.5)
    daemon.session(session, note=f"{project}/memory/CRASH_CONTEXT.md")
    told(100)
    daemon.session(session.api_error(), needs="limit", resets_at="2100-01-01T00:00:00Z")
