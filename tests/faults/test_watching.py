import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ctxwatchd.agents.claude_code.decoder import ClaudeCodeDecoder
from ctxwatchd.daemon.finder import Finder
from ctxwatchd.daemon.problems import Problems
from ctxwatchd.daemon.schedule import Schedule
from ctxwatchd.daemon.tracker import Tracker
from ctxwatchd.reading.survey import survey_file
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Watch
from ctxwatchd.storage.database import Store
from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.daemon import AgentProcess, backdate
from tests.support.programs import CTXWATCHD, ctxwatchd, require, wait_for

EVENTS_ONLY = {"CTXWATCHD_WATCH__POLL_SECONDS": "1000", "CTXWATCHD_WATCH__RESCAN_SECONDS": "1000"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify or Linux's limits")


@pytest.fixture
def following():
    """The daemon's reading half, in this process, so that a test decides when each pass happens."""
    settings, problems = Settings(watch=Watch(poll=True)), Problems()
    tracker = Tracker(Store(store_text=True), settings, problems)
    yield tracker, Schedule(tracker, Finder(settings, problems, wake=print), problems)
    tracker.store.close()


@linux_only
def test_an_overflowing_event_queue_loses_no_session(daemon, project):
    first = Transcript(project).turn()
    daemon.start(**EVENTS_ONLY).session(first)
    daemon.process.send_signal(signal.SIGSTOP)
    with first.path.with_name("a").open("wb", 0) as one, first.path.with_name("b").open("wb", 0) as other:
        for _ in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) // 2 + 100):
            one.write(b"x")
            other.write(b"x")
    unannounced = Transcript(project / "other").turn()
    daemon.process.send_signal(signal.SIGCONT)

    daemon.session(unannounced, turns=1)


@linux_only
@pytest.mark.parametrize("watches", [0, 2])
def test_without_watches_it_polls_and_says_so(daemon, project, watches):
    """The limit is lowered in a user namespace of the daemon's own: at 0 the start fails, at 2 a later folder."""
    limited = [
        require("unshare"),
        "-Ur",
        "sh",
        "-c",
        f'echo {watches} > /proc/sys/user/max_inotify_watches && exec "$@"',
        "sh",
    ]
    if subprocess.run([*limited, "true"], capture_output=True).returncode:
        pytest.skip("this system allows no user namespaces")
    first = Transcript(project).turn()
    daemon.start(prefix=limited).session(first)

    daemon.session(Transcript(project / "other").turn(), turns=1)
    assert "polling" in daemon.problem("watches")


@pytest.mark.parametrize("removal", [shutil.rmtree, lambda root: root.rename(root.with_name("moved"))])
def test_a_root_that_is_recreated_is_watched_again(daemon, project, home, removal):
    old = Transcript(project).turn()
    daemon.start(CTXWATCHD_WATCH__RESCAN_SECONDS="1000").session(old)
    removal(home / ".claude/projects")
    wait_for(lambda: daemon.status()["sessions"] == [])
    assert not (home / ".claude/projects").exists()

    daemon.session(Transcript(project).turn(), turns=1)
    daemon.session(Transcript(project / "other").turn(), turns=1)


def test_a_linked_root_gives_events(daemon, project, home):
    (home / "dotfiles/projects").mkdir(parents=True)
    (home / ".claude").symlink_to(home / "dotfiles")
    daemon.start(**EVENTS_ONLY)

    daemon.session(Transcript(project).turn(), turns=1)


def test_a_renamed_transcript_stays_one_session_and_repeats_nothing(daemon, project):
    daemon.start()
    session = Transcript(project).turn(tokens=140_000)
    wait_for(lambda: daemon.topics(session))
    session.path = session.path.rename(Transcript(project / "moved", session=session.id).path)
    daemon.session(session.turn(), turns=2, transcript=str(session.path))
    daemon.settle()

    assert [entry["id"] for entry in daemon.status()["sessions"]].count(session.id) == 1
    assert daemon.topics(session) == ["danger"]


def test_a_deleted_transcript_closes_its_session_and_keeps_its_report(daemon, project):
    daemon.start().session(session := Transcript(project).turn(), turns=1)
    session.path.unlink()

    wait_for(lambda: daemon.status()["sessions"] == [])
    wait_for((state_folder() / f"health-reports/{session.id}.json").exists)


def test_fifos_links_and_other_people_s_files_are_passed_over(daemon, project, home):
    session = Transcript(project).turn()
    os.mkfifo(session.path.with_name("pipe.jsonl"))
    session.path.with_name("link.jsonl").symlink_to(Transcript(project, path=home / "outside.jsonl").turn().path)
    session.path.with_name("folder.jsonl").mkdir()
    if os.geteuid() == 0:
        os.chown(Transcript(project).turn().path, 12345, 12345)
    daemon.start().session(session.turn(), turns=2)

    assert len(daemon.status()["sessions"]) == 1
    assert "not a regular file" in ctxwatchd("check", session.path.with_name("pipe.jsonl"), status=1).stderr


def test_an_unreadable_transcript_is_tried_again(daemon, project):
    # Root reads everything, unless it gives up that right.
    prefix = [require("setpriv"), "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    session = Transcript(project).turn()
    session.path.chmod(0)
    daemon.start(prefix=prefix)
    assert "Permission denied" in daemon.problem("transcript")
    session.path.chmod(0o600)
    daemon.session(session, turns=1)

    project.chmod(0o500)
    session.turn(tokens=140_000)
    assert "permission denied" in daemon.problem("project")
    assert wait_for(lambda: daemon.topics(session)) == ["danger"]
    assert "Go on." in ctxwatchd("show", "note", cwd=project).stdout


def test_sessions_past_the_limit_are_counted_and_the_newest_are_followed(daemon, project):
    sessions = [Transcript(project).turn() for _ in range(4)]
    for age, session in enumerate(sessions, 1):
        backdate(session.path, age * 10)
    daemon.start(CTXWATCHD_SESSIONS__MAX_TRACKED="2")
    assert daemon.problem("sessions").startswith("2 recent transcripts are not followed")

    daemon.session(sessions[3].turn(), turns=2)
    assert {entry["id"] for entry in daemon.status()["sessions"]} == {sessions[3].id, sessions[0].id}


def test_old_sessions_leave_memory(following):
    tracker, schedule = following
    Transcript().turn()
    schedule.rescan(time.time())
    assert len(list(schedule.read(time.time()))) == 1

    schedule.rescan(time.time() + 25 * 3600)
    assert tracker.tracked == {}


def test_a_backlog_does_not_starve_a_live_session(following):
    _, schedule = following
    live = Transcript().turn()
    schedule.rescan(time.time())
    list(schedule.read(time.time()))
    backlog = Transcript()
    for _ in range(8):
        backlog.prompt("Read.").read("big.log", "x" * 900_000)
    schedule.rescan(time.time())
    live.turn()
    list(schedule.poll())

    assert [tracked.view.turns for tracked in schedule.read(time.time())] == [2]
    assert schedule.has_work


def test_after_a_suspend_silence_is_not_judged_at_once(following):
    tracker, schedule = following
    Transcript().prompt("Work.")
    schedule.rescan(time.time())
    (tracked,) = schedule.read(time.time())
    morning = time.time() + 8 * 3600

    assert (tracker.age(tracked, morning, awake_seconds=5), tracked.view.state) == (False, "working")
    assert (tracker.age(tracked, morning, awake_seconds=61), tracked.view.state) == (True, "ended")


def test_a_line_that_crashes_an_adapter_is_skipped_and_marks_the_session_partial(monkeypatch):
    feed = ClaudeCodeDecoder.feed
    monkeypatch.setattr(
        ClaudeCodeDecoder, "feed", lambda self, record: 1 / 0 if record.type == "bomb" else feed(self, record)
    )
    view = survey_file(Transcript().turn().raw({"type": "bomb"}).turn().path, Settings()).view

    assert (view.turns, view.partial, view.skipped["faulty"]) == (2, True, 1)


@linux_only
def test_a_line_far_past_the_limit_is_skipped_under_a_memory_cap():
    session = Transcript().turn()
    os.truncate(session.path, 700 << 20)
    session.raw(b"").raw(b'{"a":' * 2_000_000).turn()
    capped = [require("prlimit"), f"--data={200 << 20}", CTXWATCHD, "check", session.path, "--json"]
    view = json.loads(subprocess.run(capped, capture_output=True, check=True).stdout)

    assert (view["turns"], view["skipped"]["oversized"], view["skipped"]["malformed"]) == (2, 1, 1)


def test_a_batch_of_failed_runs_hides_no_unfinished_session(daemon, project):
    session = Transcript(project).prompt("Migrate.").edit("/a.py").call("Bash", {"command": "make"})
    backdate(session.path, 100)
    for _ in range(510):
        Transcript(project).prompt("Label this.", entrypoint="sdk-cli").api_error("Request timed out")
    assert session.id in ctxwatchd("status", "--json").stdout

    daemon.start(CTXWATCHD_SESSIONS__MAX_TRACKED="5").session(session)


@pytest.mark.parametrize("batch_came_first", [True, False])
def test_a_batch_of_short_runs_hides_no_session_at_work(daemon, project, batch_came_first):
    def run_batch():
        for _ in range(30):
            Transcript(project).prompt("Label this.", entrypoint="sdk-cli").reply(entrypoint="sdk-cli")

    session = Transcript(project).prompt("Migrate.").edit("/a.py").call("Bash", {"command": "make"})
    backdate(session.path, 100)
    agent = AgentProcess(session)
    if batch_came_first:
        run_batch()
    daemon.start(CTXWATCHD_SESSIONS__MAX_TRACKED="5").session(session, pid=agent.process.pid)
    run_batch()
    daemon.problem("sessions")

    agent.kill()

    wait_for(lambda: daemon.topics(session) == ["crash"])
    assert len(daemon.status()["sessions"]) <= 5
