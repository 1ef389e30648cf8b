"""`resume --with`, against stand-ins. The live tests start the real agents."""

import json
import shutil

import pytest

from tests.support.claude import Transcript
from tests.support.fake_programs import FakePrograms
from tests.support.programs import CTXWATCHD, ctxwatchd

TASK, RULE = "Move the orders table to Postgres.", "Never drop a column."


@pytest.fixture
def agents(tmp_path, monkeypatch):
    """No agent of this machine can be reached: only stand-ins and these few tools are on the PATH."""
    tools = {name: shutil.which(name) for name in ("cat", "git")}
    fakes = FakePrograms(tmp_path / "bin", monkeypatch)
    for name, path in tools.items():
        (fakes.folder / name).symlink_to(path)
    monkeypatch.setenv("PATH", str(fakes.folder))
    return fakes


@pytest.fixture
def session(project):
    (project / "api").mkdir()
    return Transcript(project / "api").turn(RULE).prompt(TASK).edit(f"{project}/orders.py")


def test_claude_code_reads_the_note_from_its_input_in_the_sessions_folder(agents, session):
    agents.add("claude", "pwd; cat")

    output = ctxwatchd("resume", session.id, "--with", "claude").stdout

    assert output.startswith(f"{session.cwd}\nCarry on: {TASK}\n\n# Crash Context")
    assert agents.calls() == [["claude"]]


def test_with_hooks_the_note_stays_off_the_command_line_and_is_passed_once(agents, session):
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "T1", "cwd": session.cwd})
    agents.add("gemini", f"echo '{start}' | {CTXWATCHD} hook gemini; " * 2)
    ctxwatchd("hooks", "install", "gemini")

    output = ctxwatchd("resume", session.id, "--with", "gemini").stdout

    ((_, option, prompt),) = agents.calls()
    assert (option, output.count(RULE), RULE in prompt) == ("-i", 1, False)
    successor = Transcript().hooked(json.loads(output)["hookSpecificOutput"]["additionalContext"]).prompt(prompt)
    assert "has passed you" not in ctxwatchd("resume", successor.path).stdout
    assert successor.survey().view.continues == session.id


def test_without_hooks_it_is_an_argument_and_the_user_is_told(agents, session):
    agents.add("codex", "exit 7")

    done = ctxwatchd("resume", session.id, "--with", "codex", status=7)

    assert RULE in agents.calls()[0][1]
    assert "`ps` shows it" in done.stderr


def test_a_missing_agent_or_folder_gets_one_line_and_retires_nothing(agents, session, project):
    ctxwatchd("save", session.id)

    assert ctxwatchd("resume", session.id, "--with", "codex", status=1).stderr == (
        "ctxwatchd: Codex is not installed: `codex` is not on the PATH\n"
    )
    assert (project / "memory/CRASH_CONTEXT.md").exists()
    agents.add("codex")
    shutil.rmtree(project)
    assert "is gone" in ctxwatchd("resume", session.id, "--with", "codex", status=1).stderr
    assert agents.calls() == []
