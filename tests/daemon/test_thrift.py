"""What the daemon puts off writing is neither lost nor late."""

import signal

from ctxwatchd.storage.database import stored_states
from tests.support.claude import Transcript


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
