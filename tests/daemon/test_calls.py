"""The real daemon calls the user to an agent that has stopped: once, and only if nobody came."""

import json
import signal
import time

import pytest

from tests.support.claude import Transcript
from tests.support.daemon import AgentProcess, backdate, configure
from tests.support.desktop import desktop
from tests.support.programs import ctxwatchd, wait_for

AT_ONCE = {"CTXWATCHD_NOTIFICATIONS__NEEDS_AFTER_SECONDS": "0"}
TASK = "Add VAT to the totals."


@pytest.fixture
def at_work(daemon, project):
    """Makes a session in a call, once the daemon follows it; and its agent."""
    agents = []

    def make():
        session = Transcript(project).prompt(TASK).call("Bash", {"command": "rm -rf build"})
        agents.append(AgentProcess(session))
        daemon.session(session, pid=agents[-1].process.pid)
        return session, agents[-1]

    yield make
    for agent in agents:
        agent.kill()


def test_a_prompt_is_told_once_with_all_that_is_needed_and_not_again_after_a_restart(daemon, at_work):
    daemon.start(**AT_ONCE)
    session, agent = at_work()

    agent.asks_permission()

    (event,) = wait_for(lambda: daemon.events(session))
    assert (event["event"], event["title"]) == ("permission", "shop (main) · Claude Code: needs permission")
    assert event["body"] == f"{TASK}\nrm -rf build\nGo there: ctxwatchd go {session.id[:13]}"
    daemon.stop(signal.SIGKILL)
    daemon.start(**AT_ONCE).settle()
    assert daemon.topics(session) == ["permission"]


def test_nothing_is_told_before_its_time_for_history_or_of_a_kind_that_is_off(daemon, project, at_work):
    old = Transcript(project).began(600).prompt(TASK).api_error("Request timed out")
    daemon.start(CTXWATCHD_NOTIFICATIONS__NEEDS='["permission", "error", "answer"]')
    answered, agent = at_work()
    agent.asks_permission()
    daemon.session(answered, needs="permission")
    agent.says("busy")
    limited = Transcript(project).began(600).prompt(TASK).api_error()
    watched = Transcript(project).began(200).turn(TASK, "Done. Shall I commit?")
    left = Transcript(project).began(600).prompt(TASK).began(200).reply("Done. Shall I commit?")

    wait_for(lambda: daemon.topics(left) == ["answer"])
    daemon.settle()

    assert [daemon.topics(one) for one in (old, answered, limited, watched)] == [[]] * 4


def test_the_end_of_a_limit_is_told_unless_the_task_was_taken_over(daemon, project):
    daemon.start(**AT_ONCE)
    error = f"Claude AI usage limit reached|{int(time.time()) + 8}"
    waiting, handed = (Transcript(project).prompt(TASK).edit("/a.py").api_error(error) for _ in range(2))
    Transcript(project).prompt(ctxwatchd("resume", handed.id).stdout)

    wait_for(lambda: "reset" in daemon.topics(waiting))
    daemon.settle()

    assert daemon.events(waiting)[-1]["title"].endswith("limit has reset")
    assert "reset" not in daemon.topics(handed)


def test_several_needs_make_one_bubble_which_goes_when_all_are_met_or_dismissed(daemon, at_work):
    with desktop() as screen:
        daemon.start(**AT_ONCE, **screen.environment)
        (first, one), (second, other) = at_work(), at_work()
        one.asks_permission()
        other.asks_permission()
        wait_for(lambda: screen.calls() and screen.calls()[-1].title == "2 agents need you")
        assert screen.bubbles() == 1
        assert ctxwatchd("statusline", "--all").stdout == "2 waiting\n"

        one.says("busy")
        wait_for(lambda: second.id[:13] in screen.calls()[-1].body)
        assert screen.bubbles() == 1
        ctxwatchd("dismiss", second.id)

        wait_for(lambda: screen.bubbles() == 0)
        daemon.session(second, dismissed=True, needs="permission")
        assert ctxwatchd("go", status=1).stderr == "ctxwatchd: no session needs you\n"
        daemon.session(second.result().call("Bash", {"command": "make"}), dismissed=False)
        assert daemon.topics(first) == ["permission"]


def test_a_change_of_the_settings_takes_effect_by_itself(daemon, project):
    session = Transcript(project).turn(tokens=60_000)
    daemon.start().session(session, level="healthy")

    configure("[thresholds\n")
    assert "previous settings stay" in daemon.problem("settings")
    configure("[thresholds]\ncaution = 30\n")

    daemon.session(session, level="caution")
    assert json.loads(ctxwatchd("status", "--json").stdout)["problems"] == []


def test_old_history_that_ended_on_an_error_is_written_once_and_never_told(daemon, project):
    old = Transcript(project).began(7_200).prompt(TASK).edit("/a.py").api_error()
    backdate(old.path, 7_200)

    daemon.start(**AT_ONCE, CTXWATCHD_LOG__LEVEL="debug").session(old, needs="limit")
    daemon.settle()
    daemon.stop(signal.SIGKILL)
    daemon.start(**AT_ONCE, CTXWATCHD_LOG__LEVEL="debug").settle()

    writes = [line for line in daemon.logged() if line["event"] == "writing" and old.id in line["session"]]
    assert (len(writes), daemon.topics(old)) == (1, [])


def test_switching_a_kind_on_tells_nothing_that_is_past(daemon, project):
    configure('[notifications]\nneeds = ["limit"]\n')
    daemon.start(**AT_ONCE)
    session = Transcript(project).began(600).prompt(TASK).began(0).reply(tokens=60_000)
    daemon.session(session, needs="review")

    configure("[thresholds]\ncaution = 30\n")

    daemon.session(session, level="caution")
    daemon.settle()
    assert daemon.topics(session) == []


def test_a_dismissal_does_not_cover_the_next_prompt_of_a_subagent(daemon, at_work):
    daemon.start(**AT_ONCE)
    session, agent = at_work()
    agent.says("waiting", statusUpdatedAt=int(time.time() - 5) * 1000)
    daemon.session(session, needs="permission")
    ctxwatchd("dismiss", session.id)
    daemon.session(session, dismissed=True)

    agent.asks_permission()

    daemon.session(session, needs="permission", dismissed=False)


def test_a_prompt_that_has_waited_for_days_is_still_shown_after_a_restart(daemon, at_work):
    daemon.start()
    session, agent = at_work()
    agent.asks_permission()
    daemon.session(session, needs="permission")
    daemon.stop()
    backdate(session.path, 3 * 86_400)

    daemon.start().settle()

    daemon.session(session, needs="permission")
