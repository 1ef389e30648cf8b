import json

from tests.support.claude import Transcript
from tests.support.daemon import backdate, configure
from tests.support.programs import ctxwatchd, git, wait_for
from tests.support.shells import prompt_in

FAILURE = "FAILED tests/test_cart.py::test_total - AssertionError: 41 != 42\n1 failed in 0.1s"


def fail_three_times(session):
    session.prompt("Make the cart test pass.")
    for attempt in range(3):
        session.edit(f"{session.cwd}/cart.py", f"rate = {attempt}", f"rate = {attempt + 1}").shell(
            "pytest", FAILURE, code=1
        )
    return session


def hook(session):
    payload = {"hook_event_name": "PostToolUseFailure", "session_id": session.id, "cwd": session.cwd}
    return ctxwatchd("hook", "claude-code", input=json.dumps(payload)).stdout


def test_an_episode_is_told_once_everywhere_and_clears_when_solved(daemon, project):
    configure('[files]\nstate = ".hxsk/STATE.md"\n')
    daemon.start()
    session = fail_three_times(Transcript(project))
    (event,) = wait_for(lambda: daemon.events(session))

    assert event["event"] == "stuck"
    assert "test_total" in event["body"]
    assert "## Context Health: State Dump" in (project / ".hxsk/STATE.md").read_text()
    assert "What Was Attempted" in ctxwatchd("show", "state", cwd=project).stdout
    assert "test_total" in (project / "memory/CRASH_CONTEXT.md").read_text()
    assert "stuck" in prompt_in("bash", project)
    assert "test_total" in json.loads(hook(session))["hookSpecificOutput"]["additionalContext"]
    assert git(project, "status", "--porcelain") == ""

    session.edit(f"{project}/cart.py", "rate = 3", "rate = 4").shell("pytest -x", FAILURE, code=1)
    daemon.session(session, tool_calls=8)
    session.edit(f"{project}/cart.py", "rate = 4", "rate = 5").shell("pytest", "1 passed in 0.1s")
    daemon.session(session, tool_calls=10, alerts=[])
    daemon.settle()

    assert daemon.topics(session) == ["stuck"]
    assert hook(session) == ""


def test_an_episode_from_while_the_daemon_was_down_raises_no_alarm(daemon, project):
    daemon.start().session(session := Transcript(project).turn())
    daemon.stop()
    backdate(fail_three_times(session).path, 30 * 60)
    daemon.start()
    wait_for(lambda: daemon.session(session)["alerts"])
    daemon.settle()

    assert daemon.topics(session) == []


def test_an_episode_in_old_or_copied_lines_raises_no_alarm(daemon, project):
    session = fail_three_times(Transcript(project))
    daemon.start()
    assert daemon.session(session)["alerts"]
    fork = Transcript(project)
    fork.path.write_bytes(session.path.read_bytes())
    assert daemon.session(fork)["alerts"]
    daemon.settle()

    assert daemon.topics(session) == daemon.topics(fork) == []
