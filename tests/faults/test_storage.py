import json
import resource
import sqlite3
import sys
from contextlib import closing

import pytest

from ctxwatchd.storage import database as store
from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.daemon import configure
from tests.support.programs import ctxwatchd, wait_for

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit or /proc")


def problems():
    return json.dumps(json.loads(ctxwatchd("status", "--json").stdout)["problems"])


@linux_only
def test_when_writes_fail_old_output_stays_status_says_so_and_nothing_is_lost(daemon, project):
    """A file size limit fails writes as a full disk does, and needs no privileges."""
    session = Transcript(project).turn()
    daemon.start().session(session, turns=1)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (300, resource.RLIM_INFINITY))
    for _ in range(10):
        session.turn()
    wait_for(lambda: "cannot write" in problems())
    assert daemon.session(session)["turns"] == 1
    assert list(state_folder().rglob("*.ctxwatchd-tmp")) == []

    daemon.log_file.write_text("")  # its last line may be cut
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    daemon.session(session, turns=11)
    wait_for((project / "memory/CRASH_CONTEXT.md").exists)
    wait_for(lambda: "cannot write" not in problems())


def test_a_note_that_cannot_be_stored_is_retried_and_told_of_once(daemon, project):
    daemon.start()
    (state_folder() / "projects").write_text("in the way")
    session = Transcript(project)
    for _ in range(10):
        session.turn()
    assert "cannot write" in daemon.problem("storage")

    (state_folder() / "projects").unlink()
    wait_for((project / "memory/CRASH_CONTEXT.md").exists)
    wait_for(lambda: "cannot write" not in problems())
    assert [event["event"] for event in daemon.events()] == ["storage"]


@pytest.mark.parametrize("offset", [0, 4096])
def test_a_corrupt_database_is_set_aside_and_rebuilt(daemon, project, offset):
    session = Transcript(project).turn().turn()
    daemon.start().session(session, turns=2)
    daemon.stop()
    with store.database_path().open("r+b") as database:
        database.seek(offset)
        database.write(b"rubbish" * 3_000)
    daemon.start().session(session.turn(), turns=3)

    assert "corrupt" in daemon.problem("database")
    assert b"rubbish" in (state_folder() / "state.db.corrupt").read_bytes()


def test_a_newer_database_is_left_untouched_and_the_daemon_carries_on(daemon, project):
    state_folder().mkdir(parents=True)
    with closing(sqlite3.connect(store.database_path())) as newer:
        newer.executescript(f"CREATE TABLE future (x); PRAGMA user_version = {store.SCHEMA_VERSION + 1};")
    before = store.database_path().read_bytes()
    daemon.start().session(session := Transcript(project).turn(), turns=1)

    assert "newer" in daemon.problem("database")
    assert json.loads(ctxwatchd("check", session.id, "--json").stdout)["turns"] == 1
    assert store.database_path().read_bytes() == before


@pytest.mark.parametrize("damage", ["flavour = '0 text'", "state = x'c1'"])
def test_state_of_another_version_is_read_again_silently(daemon, project, damage):
    daemon.start()
    session = Transcript(project).turn(tokens=140_000)
    wait_for(lambda: daemon.topics(session))
    daemon.stop()
    with closing(sqlite3.connect(store.database_path())) as database, database:
        database.execute(f"UPDATE transcripts SET {damage}")
    daemon.start().session(session.turn(), turns=2)
    daemon.settle()

    assert daemon.topics(session) == ["danger"]


def test_a_command_that_keeps_reading_does_not_hold_up_the_daemon(daemon, project):
    daemon.start().session(session := Transcript(project).turn(), turns=1)
    with closing(sqlite3.connect(store.database_path(), isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM transcripts").fetchone()

        daemon.session(session.turn(), turns=2)


def test_turning_text_off_clears_it_from_the_database(daemon, project):
    daemon.start().session(session := Transcript(project).turn("Plan the zanzibar launch."), turns=1)
    daemon.stop()
    configure("[privacy]\nstore_text = false\n")
    daemon.start().session(session, task="")

    assert not any(b"zanzibar" in path.read_bytes() for path in state_folder().glob("state.db*"))


@linux_only
def test_a_restart_with_nothing_new_reads_no_transcript(daemon, project):
    session = Transcript(project).prompt("Read it.").read("big.log", "x" * 15_000_000).reply()
    daemon.start().session(session, turns=1)
    daemon.stop()
    daemon.start().session(session, turns=1)

    with open(f"/proc/{daemon.process.pid}/io") as counters:
        assert int(counters.readline().split()[1]) < session.path.stat().st_size


@linux_only  # its PYTHONPATH would displace that of a faked macOS
def test_a_module_that_is_missing_during_a_reinstall_costs_no_note_and_leaves_no_problem(daemon, project, tmp_path):
    (hook := tmp_path / "hook").mkdir()
    (gone := hook / "gone").touch()
    (hook / "sitecustomize.py").write_text(
        "import os, ctxwatchd.notes.save as save\n"
        "def render(*given, real=save.note_text):\n"
        f"    return __import__('being_reinstalled') if os.path.exists({str(gone)!r}) else real(*given)\n"
        "save.note_text = render\n"
    )
    daemon.start(PYTHONPATH=str(hook))
    session = Transcript(project).turn(tokens=100_000)
    assert "ModuleNotFoundError" in daemon.problem("internal")

    gone.unlink()

    daemon.session(session, note=f"{project}/memory/CRASH_CONTEXT.md")
    assert "internal" not in [problem["topic"] for problem in daemon.status()["problems"]]
    daemon.stop()
    daemon.log_file.write_text("")  # the fault was meant
