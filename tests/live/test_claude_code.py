import subprocess

import pytest

from tests.live.api import Reply
from tests.live.clients import Claude
from tests.live.scenes import RULE, TASK, skill_command, start_long_tool, with_hooks
from tests.support.programs import require, wait_for

pytestmark = pytest.mark.live


@pytest.fixture
def claude(sandbox, project):
    return Claude(sandbox, project)


def test_a_session_gets_its_gauge_and_at_the_tenth_turn_its_note(claude, api, daemon, project):
    note, session = project / "memory/CRASH_CONTEXT.md", claude.open()

    def turn(number):
        api.script(Reply(f"Step {number} is done.", tokens=20_000 + 5_000 * number))
        session.ask(f"{TASK}, step {number}.")

    for number in range(1, 10):
        turn(number)
    daemon.sees(id=session.id, turns=9, tokens=65_000, state="waiting")
    assert not note.exists()

    turn(10)

    daemon.sees(turns=10, tokens=70_000, tokens_source="reported", window=200_000, limit=167_000, project=str(project))
    wait_for(lambda: f"{TASK}, step 10." in note.read_text(), "the note")
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=project) == b""
    session.leave()
    daemon.sees(id=session.id, state="ended")


@pytest.mark.parametrize("watched", [True, False], ids=["with the daemon", "without"])
def test_after_a_kill_the_next_session_is_told_the_task_once(claude, api, request, watched):
    with_hooks(claude)
    daemon = request.getfixturevalue("daemon") if watched else None
    killed = start_long_tool(claude, api)
    if daemon:
        daemon.sees(id=killed.id, state="working")
    killed.kill()
    api.requests.clear()

    claude.ask("Carry on.")
    claude.ask("Something else.")

    first, second = api.requests
    for fact in (TASK, RULE, "ledger.py", "touch begun"):
        assert fact in first
    assert first.count("## Current Task") == 1
    assert TASK not in second


def test_a_kill_is_a_crash_until_the_session_is_resumed(claude, api, daemon, project):
    killed = start_long_tool(claude, api)
    daemon.sees(id=killed.id, state="working")

    killed.kill()

    daemon.sees(id=killed.id, state="crashed")
    wait_for(lambda: TASK in (project / "memory/CRASH_CONTEXT.md").read_text(), "the final note")
    resumed = claude.open(resume=killed.id)
    resumed.ask("Carry on.")
    daemon.sees(id=killed.id, state="waiting", turns=2)
    resumed.leave()
    daemon.sees(id=killed.id, state="ended")


@pytest.mark.parametrize("end", ["terminate", "clear"])
def test_neither_a_polite_signal_nor_clear_is_a_crash(claude, api, daemon, end):
    session = start_long_tool(claude, api) if end == "terminate" else claude.open()
    if end == "clear":
        session.ask(TASK)
    daemon.sees(id=session.id, pid=session.process.pid)

    session.ask("/clear") if end == "clear" else session.process.terminate()

    daemon.sees(id=session.id, state="ended")


def test_after_a_compaction_the_standing_instructions_come_back(claude, api, daemon):
    session = with_hooks(claude).open()
    for prompt in (f"{TASK}. {RULE}", "Now add a test for it.", "And one for refunds."):
        session.ask(prompt)

    session.ask("/compact")
    session.ask("Go on.")

    assert RULE in api.requests[-1]
    daemon.sees(id=session.id, compactions=1, turns=4)


def test_the_told_window_reaches_the_gauge(claude, api, daemon):
    """Nothing in the transcript or the settings shows this variable."""
    claude.command[-1], claude.variables["CLAUDE_CODE_DISABLE_1M_CONTEXT"] = "claude-opus-4-7", "1"
    api.script(Reply(**claude.shell("true")), Reply("Done."))

    with_hooks(claude).ask(TASK)

    daemon.sees(model="claude-opus-4-7", window=200_000)


def test_a_skill_runs_our_command_without_asking_for_permission(claude, api, daemon, home):
    (home / ".claude/settings.json").write_text("{}")
    session = with_hooks(claude).open()
    command = skill_command(home / ".claude", "handoff").replace("${CLAUDE_SESSION_ID}", session.id)
    api.script(Reply("Started."), Reply(**claude.shell(command.replace("(your account)", "Halves round to even."))))
    session.ask(TASK)

    result = session.ask("/handoff")

    assert f"save {session.id} --full" in api.requests[1]
    assert result["permission_denials"] == []
    assert "Halves round to even." in (claude.project / "memory/CRASH_CONTEXT.md").read_text()


def test_a_client_in_its_own_pid_namespace_is_never_called_crashed(claude, api, daemon):
    claude.command[:0] = [require("unshare"), "--pid", "--kill-child", "--mount-proc"]
    session = claude.open()

    for turn in (1, 2):
        session.ask(TASK)
        assert daemon.sees(id=session.id, turns=turn, state="waiting")["pid"] is None
