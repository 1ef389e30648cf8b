"""The installed lines, run by real shells, with a stand-in that records whether Python would start."""

import json
import os
import subprocess

import pytest
from msgspec.structs import replace

from ctxwatchd.agents.hooks import hook_formats
from ctxwatchd.install.hooks.command import hook_command, program_of, status_line_command
from ctxwatchd.notes.inbox import leave_word
from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.daemon import backdate
from tests.support.health import stuck
from tests.support.programs import CTXWATCHD, ctxwatchd, require, wait_for

FORMS = hook_formats()


@pytest.fixture
def call(home, monkeypatch):
    """Returns whether the program was started, and the answer."""
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "it's a $folder"))
    program, log = home / "my bin/ctxwatchd", home / "started"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\ntouch {log}\nexec {CTXWATCHD} "$@"\n')
    program.chmod(0o755)

    def call(event, agent="claude-code", shell="sh", **payload):
        log.unlink(missing_ok=True)
        given = json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": str(home), **payload})
        command = [require(shell), "-c", hook_command(FORMS[agent], event, [str(program)])]
        done = subprocess.run(command, input=given, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return log.exists(), done.stdout

    return call


def test_claude_code_starts_python_once_a_turn_to_tell_its_window(call):
    window = {"context_window": {"context_window_size": 1_000_000}}
    turn = ("UserPromptSubmit", "PostToolUse", "PostToolUse", "PostToolUseFailure")

    assert call("PostToolUse", agent_id="a1")[0]
    assert [call(event, **window)[0] for event in turn * 2] == [False, True, False, False] * 2
    assert (state_folder() / "windows/s1").read_text() == "1000000 "


@pytest.mark.parametrize(
    ("agent", "event", "shell"),
    [("codex", "PostToolUse", "fish"), ("codex", "PostToolUse", "zsh"), ("gemini", "AfterTool", "bash")],
)
def test_with_nothing_to_say_python_does_not_start(call, agent, event, shell):
    assert call(event, agent, shell) == (False, "")


def test_word_for_one_session_gets_through_whatever_the_others_do(call, daemon, project):
    call("PostToolUse")
    daemon.start()
    session = stuck(Transcript(project).prompt("Fix it."))
    wait_for((state_folder() / "mail-claude-code").exists)

    assert call("PostToolUse") == (True, "")
    assert "test_total" in call("PostToolUse", session_id=session.id)[1]
    assert call("PostToolUse") == (False, "")


def test_word_for_a_client_whose_process_is_known_costs_the_others_nothing(call, daemon, project, home):
    session = Transcript(project).prompt("Fix it.")
    (home / ".claude/sessions").mkdir()
    (home / f".claude/sessions/{os.getpid()}.json").write_text(json.dumps({"sessionId": session.id}))
    daemon.start().session(session, pid=os.getpid())
    assert [call("PostToolUse", session_id=session.id)[0] for _ in range(2)] == [True, False]

    stuck(session)

    assert "test_total" in wait_for(lambda: call("PostToolUse", session_id=session.id)[1])
    assert not (state_folder() / "mail-claude-code").exists()


def test_word_that_nobody_fetches_stops_costing_and_waits_for_the_next_turn(call):
    (state_folder() / "inbox").mkdir(parents=True)
    (letter := state_folder() / "inbox/s2").write_text("Try another way.")
    (state_folder() / "mail-claude-code").touch()
    backdate(letter, 3_600)

    assert [call("PostToolUse")[0] for _ in range(2)] == [True, False]
    call("UserPromptSubmit", session_id="s2")
    assert "another way" in call("PostToolUse", session_id="s2")[1]


def test_an_agent_with_no_hook_for_prompts_gets_old_word_although_other_agents_worked_meanwhile(call):
    qwen = stuck(Transcript().prompt("Fix it.")).survey()
    leave_word(qwen.session, replace(qwen.view, agent="qwen"), {"dump"})
    backdate(state_folder() / "inbox" / qwen.view.id, 3_600)

    call("PostToolUse")

    assert call("PostToolUse", "codex") == (False, "")
    assert "test_total" in call("PostToolUse", "qwen", session_id=qwen.view.id)[1]


@pytest.mark.parametrize("agent", FORMS)
def test_where_the_program_is_absent_each_line_reads_its_input_and_is_silent(agent):
    program = ["/nonexistent/ctxwatchd"]
    lines = {hook_command(FORMS[agent], event, program): "hook" for event in FORMS[agent].events}
    for line, subcommand in {**lines, status_line_command(program): "statusline"}.items():
        with subprocess.Popen(["sh", "-c", line], stdin=-1, stdout=-1, stderr=subprocess.STDOUT) as hook:
            hook.stdin.write(b"x" * 500_000)  # more than a pipe holds
            hook.stdin.close()
            assert (hook.stdout.read(), hook.wait()) == (b"", 0)
        assert program_of(line, subcommand) == program


def test_a_guard_of_the_users_own_is_not_ours():
    line = hook_command(FORMS["gemini"], "AfterTool", ["/opt/ctxwatchd"])

    assert program_of(f"test -e /work/on && {line}", "hook") == []
    assert program_of(f"notify-send hi ; {line}", "hook") == []


def test_an_earlier_releases_entries_are_upgraded_in_place(home):
    bare = [{"hooks": [{"type": "command", "command": f"{CTXWATCHD} hook claude-code", "timeout": 3}]}]
    (settings := home / ".claude/settings.json").parent.mkdir()
    settings.write_text(json.dumps({"hooks": dict.fromkeys(FORMS["claude-code"].events, bare)}))
    assert "earlier release" in " ".join(ctxwatchd("hooks", "status").stdout.split())
    assert "earlier release" in " ".join(ctxwatchd("doctor", status=1).stdout.split())

    ctxwatchd("setup", "--yes", "--no-service", "--no-shell")

    ((handler,),) = (group["hooks"] for group in json.loads(settings.read_text())["hooks"]["PostToolUse"])
    assert (handler["command"].startswith("test -e "), handler["timeout"]) == (True, 3)
    assert "earlier release" not in " ".join(ctxwatchd("hooks", "status").stdout.split())


def test_without_the_daemon_a_start_reads_no_neighbour_that_ended_well(project):
    neighbour = Transcript(project).turn()

    def imports():
        start = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "new", "cwd": str(project)}
        given = json.dumps({**start, "transcript_path": str(neighbour.path.with_name("new.jsonl"))})
        return ctxwatchd("hook", input=given, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}).stderr

    assert "reading.reader" not in imports()
    neighbour.prompt("Go on.").edit("/a.py").api_error()
    assert "reading.reader" in imports()
