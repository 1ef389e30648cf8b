import json
import signal
import socket
import stat
import tempfile
from datetime import timedelta

import pytest

from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.daemon import backdate, configure
from tests.support.programs import PATIENCE_SECONDS, ctxwatchd, wait_for


def chat(transcript, turns):
    for _ in range(turns):
        transcript.turn()
    return transcript


@pytest.mark.parametrize("arguments", [(), ("--poll",)])
def test_a_restart_carries_on_and_repeats_no_notification(daemon, project, arguments):
    daemon.start(*arguments)
    session = Transcript(project).turn(tokens=140_000)
    wait_for(lambda: daemon.topics(session))
    daemon.stop(signal.SIGKILL)
    session.turn(tokens=141_000)
    daemon.start(*arguments).session(session, turns=2, tokens=141_000)
    daemon.settle()

    assert daemon.topics(session) == ["danger"]


def test_events_alone_are_enough(daemon, project):
    session = Transcript(project).turn()
    daemon.start(CTXWATCHD_WATCH__POLL_SECONDS="1000", CTXWATCHD_WATCH__RESCAN_SECONDS="1000").session(session, turns=1)

    daemon.session(session.turn(), turns=2)
    daemon.session(Transcript(project / "new folder").turn(), turns=1)


def test_catching_up_tells_only_the_present_level_of_live_sessions(daemon, project):
    live = Transcript(project).turn(tokens=105_000).turn(tokens=136_000).turn(tokens=155_000)
    over = chat(Transcript(project.parent / "other").turn(tokens=155_000), 12)
    ancient = Transcript(project).turn(tokens=155_000)
    (project.parent / "other").mkdir()
    backdate(over.path, 2 * 3600)
    backdate(ancient.path, 48 * 3600)
    daemon.start().session(over, state="ended")
    wait_for(lambda: daemon.topics(live))
    daemon.settle()

    assert (daemon.topics(live), daemon.topics(over)) == (["last_call"], [])
    assert ancient.id not in json.dumps(daemon.status())
    assert list((project.parent / "other").iterdir()) == []
    daemon.session(ancient.turn(tokens=30_000), turns=2)


def test_a_new_title_does_not_wake_an_old_session(daemon, project):
    known, unknown = (Transcript(project) for _ in range(2))
    for session, days in ((known, 0.5), (unknown, 20)):
        session.start -= timedelta(days=days)
        backdate(session.turn(tokens=155_000).path, days * 86_400)
    daemon.start().session(known, state="ended")
    for session in (known, unknown):
        session.raw({"type": "custom-title", "customTitle": "Renamed"}).raw({"type": "novelty"})
        wait_for(lambda session=session: daemon.session(session)["skipped"]["unknown"])
    daemon.stop()
    daemon.start().settle()

    assert [daemon.session(session)["state"] for session in (known, unknown)] == ["ended", "ended"]
    assert daemon.topics(known) == daemon.topics(unknown) == []
    assert not (project / "memory").exists()
    daemon.session(known.turn(), state="waiting")


def test_a_window_that_a_reading_disproved_is_remembered_until_a_compaction_contradicts_it(daemon, project):
    daemon.start().session(Transcript(project).turn(tokens=310_000), window=1_000_000)
    daemon.session(second := Transcript(project).turn(tokens=160_000), window=1_000_000, limit_source="learned")
    daemon.settle()
    assert daemon.topics(second) == []

    daemon.session(second.compact(before=167_400), window=200_000)
    daemon.session(Transcript(project).turn(), window=200_000, limit=167_000)


def test_a_deleted_state_directory_is_made_again_by_the_one_daemon(daemon, project):
    daemon.start().session(session := Transcript(project).turn())
    state_folder().rename(state_folder().with_name("deleted"))
    wait_for(lambda: daemon.log_file.read_text().count('"started"') == 2)

    daemon.session(session.turn(), turns=2)
    assert "already running" in ctxwatchd("run", status=1).stderr


def test_sigterm_saves_unsaved_work_and_exits_0(daemon, project):
    daemon.start()
    session = chat(Transcript(project), 10)
    wait_for((project / "memory/CRASH_CONTEXT.md").exists)
    session.prompt("Never touch the ledger table.")

    assert daemon.stop() == 0
    assert "Never touch the ledger table." in (project / "memory/CRASH_CONTEXT.md").read_text()


def test_quiet_saves_unsaved_work_but_a_short_chat_never_touches_the_project(daemon, project):
    daemon.start(CTXWATCHD_NOTES__QUIET_SECONDS="0.01")
    session = chat(Transcript(project), 3)
    daemon.session(session, turns=3)
    daemon.settle()
    assert not (project / "memory").exists()

    for number in range(25):
        session.shell(f"make step{number}")
    wait_for((project / "memory/CRASH_CONTEXT.md").exists)
    session.prompt("Keep the old API working.")
    wait_for(lambda: "Keep the old API working." in (project / "memory/CRASH_CONTEXT.md").read_text())


def test_sighup_reloads_and_a_wrong_setting_keeps_the_old_ones(daemon, project):
    session = Transcript(project).turn()
    daemon.start().session(session, limit=167_000)
    configure("[gauge]\nlimit = 100000\n")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.session(session, limit=100_000, limit_source="setting")

    configure("[gauge]\nlimit = 'lots'\n")
    daemon.process.send_signal(signal.SIGHUP)

    assert "gauge.limit" in daemon.problem("settings")
    daemon.session(session.turn(), turns=2, limit=100_000)


def test_a_second_daemon_says_so_and_exits(daemon):
    daemon.start()

    assert ctxwatchd("run", status=1).stderr == f"ctxwatchd: the daemon is already running (pid {daemon.process.pid})\n"


def test_systemd_hears_of_readiness_and_life(daemon):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"{folder}/notify")
        manager.settimeout(PATIENCE_SECONDS)
        daemon.start(NOTIFY_SOCKET=f"{folder}/notify", WATCHDOG_USEC="300000")

        assert [manager.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]


def test_no_notification_server_costs_only_the_desktop(daemon, project):
    daemon.start()
    session = Transcript(project).turn(tokens=140_000)

    assert "not notified" in daemon.problem("desktop")
    assert wait_for(lambda: daemon.topics(session)) == ["danger"]
    assert (project / "memory/CRASH_CONTEXT.md").exists()


def test_generic_folders_are_read_and_excluded_projects_are_not(daemon, project, home):
    configure('[watch]\ngeneric_folders = ["~/chat logs"]\nexclude = ["~/sh*"]\n')
    excluded = chat(Transcript(project), 10)
    daemon.start()
    (home / "chat logs").mkdir()
    (home / "chat logs/talk.jsonl").write_text('{"role": "user", "content": "Hello"}\n')
    daemon.session("talk", agent="generic", turns=1, tokens_source="estimated")
    daemon.settle()

    assert not any(excluded.id.encode() in path.read_bytes() for path in state_folder().glob("stat*"))
    assert not (project / "memory").exists()


def test_a_muted_session_is_silent_and_still_gets_its_note(daemon, project):
    muted, other = Transcript(project).turn(), Transcript(project).turn()
    daemon.start()
    ctxwatchd("mute", muted.id[:8], "--for", "5m")
    muted.turn(tokens=140_000)
    other.turn(tokens=140_000)
    wait_for(lambda: daemon.session(muted)["note"] and daemon.topics(other))
    daemon.settle()
    assert daemon.topics(muted) == []

    ctxwatchd("mute", "--off")
    muted.turn(tokens=155_000)
    assert wait_for(lambda: daemon.topics(muted)) == ["last_call"]


def test_scripted_runs_do_not_flood_the_desktop(daemon, project):
    from tests.support.desktop import desktop

    with desktop() as screen:
        daemon.start(**screen.environment)
        runs = [Transcript(project).prompt("Fix it.", entrypoint="sdk-cli").reply(tokens=140_000) for _ in range(8)]
        wait_for(lambda: all(map(daemon.topics, runs)))
        daemon.stop()

        assert len(screen.calls()) == 3


def test_the_window_told_to_the_status_line_reaches_the_gauge(daemon, project):
    session = Transcript(project).turn()
    daemon.start().session(session, window=200_000)
    told = {
        "session_id": session.id,
        "model": {"id": session.model},
        "context_window": {"context_window_size": 1_000_000},
    }
    ctxwatchd("statusline", input=json.dumps(told))

    daemon.session(session, window=1_000_000, limit_source="transcript")


def test_a_trigger_that_two_sessions_agree_on_is_remembered(daemon, project):
    daemon.start()
    for before in (120_400, 121_000):
        daemon.session(Transcript(project).turn(tokens=119_000).compact(before=before), compactions=1)

    daemon.session(Transcript(project).turn(), limit=120_400, limit_source="learned")
    daemon.session(Transcript(project, model="claude-sonnet-4-6").turn(), limit=167_000, limit_source="table")


def test_an_ended_session_gets_a_report_and_all_our_files_are_private(daemon, project):
    daemon.start()
    session = chat(Transcript(project), 10)
    daemon.session(session, turns=10)
    backdate(session.path, 2 * 3600)
    wait_for((state_folder() / f"health-reports/{session.id}.json").exists)
    daemon.stop()

    for path in [*state_folder().rglob("*"), project / "memory", *(project / "memory").iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path
