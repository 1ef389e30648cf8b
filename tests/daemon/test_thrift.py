"""What the daemon puts off writing is neither lost nor late."""

import signal
import time
from contextlib import closing
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.daemon.problems import Problems
from ctxwatchd.daemon.publisher import Publisher
from ctxwatchd.daemon.tracker import Tracker
from ctxwatchd.settings.model import Settings
from ctxwatchd.status.file import StatusWriter
from ctxwatchd.storage.database import Store, stored_states
from ctxwatchd.storage.layout import PROMPT
from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.daemon import AgentProcess, backdate
from tests.support.programs import wait_for


def committed_size(session):
    with stored_states(True) as store:
        return store.load(str(session.path)).stamp.size


def test_a_message_is_not_committed_by_itself_and_survives_a_kill(daemon, project):
    session = Transcript(project).turn()
    daemon.start().session(session, turns=1)
    first = session.path.stat().st_size

    daemon.session(session.turn(), turns=2)
    assert committed_size(session) == first

    daemon.stop(signal.SIGKILL)
    daemon.start().session(session.turn(), turns=3)
    daemon.session(session.turn(), turns=4)
    daemon.stop()
    assert committed_size(session) == session.path.stat().st_size


def test_a_session_that_leaves_memory_is_committed(daemon, project):
    session = Transcript(project).turn()
    daemon.start().session(session, turns=1)
    daemon.session(session.turn(), turns=2)

    for _ in range(6):
        daemon.session(Transcript(project).turn(), turns=1)

    assert committed_size(session) == session.path.stat().st_size


def test_an_estimate_waits_for_the_next_figure_or_for_the_end(daemon, project):
    session = Transcript(project).prompt("Look.").call("Read", {"file_path": "/a.py"})
    daemon.start(CTXWATCHD_WATCH__POLL_SECONDS="600")
    before = daemon.session(session, tool_calls=1)["pending_tokens"]

    session.result("x = 1\n" * 3_000)
    daemon.stop()

    assert daemon.session(session)["pending_tokens"] > before + 1_000


@pytest.mark.parametrize(("daemon_down_seconds", "told"), [(299, ["crash"]), (900, [])])
def test_a_crash_is_told_if_the_daemon_saw_the_last_lines_committed_or_not(daemon, project, daemon_down_seconds, told):
    session = Transcript(project).began(300).turn()
    client = AgentProcess(session)
    daemon.start().session(session, turns=1, pid=client.process.pid)
    session.prompt("Mend the cart.").edit(f"{project}/cart.py").call("Bash", {"command": "make"})
    daemon.session(session, turns=2, tool_calls=2)

    daemon.stop(signal.SIGKILL)
    client.kill()
    backdate(session.path, 300)  # the machine took five minutes to come back
    backdate(state_folder() / "status.json", daemon_down_seconds)
    daemon.start().settle()

    assert daemon.topics(session) == told


def test_a_status_that_is_due_and_cannot_be_written_is_not_due_again_at_once(project):
    publisher, session = Publisher(StatusWriter()), Transcript(project).turn()
    view = session.survey().view
    publisher.offer([view], [], 0)
    publisher.offer([replace(view, tool_calls=1)], [], 600)
    assert publisher.due
    (state_folder() / PROMPT).unlink()
    (state_folder() / PROMPT).mkdir()

    with pytest.raises(OSError, match="directory"):
        publisher.offer([replace(view, percent=50.0)], [], 600)

    assert not publisher.due


def test_the_next_message_shows_that_storage_works_again(daemon, project):
    session = Transcript(project).turn()
    daemon.start().session(session, turns=1)
    (state_folder() / PROMPT).unlink()
    (state_folder() / PROMPT).mkdir()
    session.turn(tokens=40_000)
    wait_for(lambda: "storage" in [event["event"] for event in daemon.events()])

    (state_folder() / PROMPT).rmdir()

    daemon.session(session.turn(), turns=3)
    wait_for(lambda: "storage" not in [problem["topic"] for problem in daemon.status()["problems"]])


def test_a_read_that_fails_does_not_set_the_note_back_to_the_last_commit(project, monkeypatch):
    session, agent = Transcript(project).turn(), AGENTS["claude-code"]
    with closing(Store(store_text=True)) as store:
        tracker = Tracker(store, Settings(), Problems())
        tracked = tracker.track(agent, str(session.path), agent.stamp(session.path), predates_daemon=False)
        tracker.read_round(tracked, time.time())
        session.turn()
        tracker.read_round(tracked, time.time())

        monkeypatch.setattr(type(agent), "read", Mock(side_effect=BlockingIOError))  # as a busy database does
        session.turn()
        tracker.read_round(tracked, time.time())

        assert tracker.survey(tracked).session.turns == tracked.view.turns == 2
