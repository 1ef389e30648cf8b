import json
import os

import pytest

from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.programs import ctxwatchd, git, require, wait_for


def test_a_hung_notifier_holds_up_nothing_and_is_reported(daemon, project):
    daemon.start(CTXWATCHD_NOTIFICATIONS__COMMAND='["sleep", "600"]')
    session = Transcript(project).turn(tokens=140_000)
    wait_for(lambda: "notifying" in daemon.log_file.read_text())

    daemon.session(session.turn(), turns=2)
    assert "not notified" in daemon.problem("command")


def test_a_project_write_that_blocks_holds_up_no_note_no_alarm_and_no_other_project(daemon, project, home):
    (home / "bin").mkdir()
    (gate := home / "gate").touch()
    (home / "bin/git").write_text(
        f'#!/bin/sh\ncase "$*" in *{project}*) while [ -e {gate} ]; do sleep 0.1; done;; esac\n'
        f'exec {require("git")} "$@"\n'
    )
    (home / "bin/git").chmod(0o755)
    git(home, "init", "free")
    daemon.start(PATH=f"{home}/bin:{os.environ['PATH']}")
    try:
        blocked = Transcript(project).turn("Move the orders table.", tokens=140_000)
        Transcript(home / "free").turn(tokens=90_000)
        wait_for((home / "free/memory/CRASH_CONTEXT.md").exists)
        assert daemon.problem("project")
        assert "/ctxwatchd/projects/" in wait_for(lambda: daemon.events(blocked))[0]["body"]
        blocked.turn("Never drop the audit columns.", tokens=155_000)
        wait_for(lambda: "audit columns" in ctxwatchd("show", "note", cwd=project).stdout)
    finally:
        gate.unlink()

    wait_for(lambda: "audit columns" in (project / "memory/CRASH_CONTEXT.md").read_text())
    wait_for(lambda: "project" not in [problem["topic"] for problem in daemon.status()["problems"]])


def test_hostile_directories_and_ids_write_nothing_outside_the_state_directory(daemon, project, home):
    (home / "victim").mkdir()
    (project / "memory").symlink_to(home / "victim")
    folders = [
        home,
        "/",
        "relative/path",
        home / "missing",
        home / ".claude",
        f"{project}/..",
        project,
        "/a\0b",
        "/\ud800",
        "/" + "x" * 9_000,
    ]
    sessions = [Transcript(path=Transcript().path.with_stem(f"..{n} $(x)\x1b")) for n in range(len(folders))]
    for session, folder in zip(sessions, folders, strict=True):
        session.cwd = str(folder)
    daemon.start()
    before = {path for path in home.rglob("*") if not path.is_relative_to(state_folder())}
    for session in sessions:
        session.prompt("Work.", gitBranch="\x1b[2J<b>").overflow()
    wait_for(lambda: [event["event"] for event in daemon.events()].count("crash") == len(sessions))
    assert "\x1b" not in ctxwatchd("status").stdout
    daemon.stop()

    after = {path for path in home.rglob("*") if not path.is_relative_to(state_folder())}
    assert after - before == {session.path for session in sessions}
    assert len(list(state_folder().rglob("note.md"))) == len(sessions)


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
        lambda data: data.rstrip(),
    ],
    ids=["byte-order mark", "CRLF", "blank lines", "no last newline"],
)
def test_a_transcript_reads_the_same_however_it_was_saved(home, resave):
    session = Transcript(path=home / "mes données/été 1/s.jsonl").turn("Größe ändern.").turn(tokens=31_000)
    clean = json.loads(ctxwatchd("check", session.path, "--json").stdout)
    session.path.write_bytes(resave(session.path.read_bytes()))
    again = json.loads(ctxwatchd("check", "~/mes données/été 1/s.jsonl", "--json").stdout)

    for key in ("turns", "tokens", "pending_tokens", "task", "skipped"):
        assert again[key] == clean[key]
