import getpass
import json
import os
import re
import signal
import socket
import sqlite3
import sys
from contextlib import closing

import pytest

from ctxwatchd.storage.paths import state_folder, vocabulary_file
from tests.support.claude import Transcript
from tests.support.daemon import backdate, configure
from tests.support.desktop import desktop
from tests.support.fake_programs import FakePrograms
from tests.support.programs import ctxwatchd, git, wait_for
from tests.support.recordings import append, install


@pytest.fixture(autouse=True)
def fakes(tmp_path, monkeypatch):
    fakes = FakePrograms(tmp_path / "bin", monkeypatch)
    fakes.add("systemctl", "echo ActiveState=failed")
    fakes.add("launchctl", '[ "$1" != print ]')
    return fakes


def doctor(*arguments, status):
    """Each check's findings, as one line of text."""
    report, lines = json.loads(ctxwatchd("doctor", "--json", *arguments, status=status).stdout), {}
    assert (report["version"], report["broken"]) == (1, bool(status))
    for finding in report["findings"]:
        lines[finding["check"]] = lines.get(finding["check"], "") + "{level}: {message} {remedy} ".format(**finding)
    return lines


def test_an_empty_home_lacks_only_the_daemon_and_stays_empty(home):
    found = doctor(status=1)

    assert [check for check, text in found.items() if "broken:" in text] == ["daemon"]
    assert "ctxwatchd setup" in found["daemon"]
    assert list(home.iterdir()) == []


def test_a_sound_machine_has_no_warning_and_gets_its_test_notification(daemon, project, monkeypatch):
    daemon.start().session(Transcript(project).turn())
    ctxwatchd("hooks", "install")
    with desktop() as screen:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", screen.environment["DBUS_SESSION_BUS_ADDRESS"])
        found = doctor(status=0)
        assert screen.calls() == []
        assert "took a test" in doctor("--notify", status=0)["notify"]
        assert [call.title for call in screen.calls()] == ["ctxwatchd: a test"]

    assert "warning:" not in "".join(found.values())
    assert "follows 1 session" in found["daemon"]
    assert "Claude Code 2.1.358: 1 transcript, 1 from the last 24 h, in ~/.claude/projects" in found["agents"]
    assert "Claude Code: installed" in found["hooks"]


def test_a_store_that_we_read_nothing_from_is_no_longer_ok(home):
    with closing(sqlite3.connect(install("opencode/2.2.5-fail"))) as database:
        database.execute("ALTER TABLE session_v2 RENAME TO session_v3")
    append(home / ".pi/agent/sessions/shop/a.jsonl", *[{"kind": "new"}] * 3)

    found = doctor(status=1)

    assert "warning: OpenCode: a .db file in ~/.local/share/opencode changed" in found["formats"]
    assert "warning: Pi: the format seems to have changed" in found["formats"]
    assert "note: OpenCode: 0 transcripts" in found["agents"]


@pytest.mark.skipif(sys.platform != "linux", reason="osascript is always there")
def test_a_missing_desktop_is_broken_only_when_a_test_was_asked_for(daemon):
    daemon.start()

    assert doctor(status=0)["notify"].startswith("warning: Nothing can be shown")
    assert doctor("--notify", status=1)["notify"].startswith("broken:")


def test_wrong_settings_are_named_and_the_other_checks_still_run(project):
    Transcript(project).turn()
    configure("[notes]\nevery_turns = 'often'")

    found = doctor(status=1)

    assert re.match(r"broken: ~/.*config.toml: notes.every_turns: should be a valid integer", found["settings"])
    assert "1 transcript" in found["agents"]


def test_changed_formats_assumed_windows_and_a_wanted_tokenizer_are_told(daemon, project):
    blind, renamed = Transcript(project), Transcript(project)
    for _ in range(25):
        blind.turn(usage={"tokens_in": 5})
        renamed.record("human_turn", body="Go on.")
    Transcript(project, model="Vendor/QQ-9").turn()
    daemon.start()

    found = doctor(status=0)

    assert "no token figure in 1 session" in found["formats"]
    assert "Of 25 lines in 1 transcript, 25 are unknown" in found["formats"]
    assert "tokenizer fetch" in found["tokenizer"]
    assert "200K is assumed for QQ-9" in found["windows"]

    configure("[gauge.models]\n" + re.search(r'"\*.*}', found["windows"])[0])
    assert doctor(status=0)["windows"].startswith("ok:")  # the remedy works as printed


def test_a_few_odd_lines_are_no_change_of_format(project):
    session = Transcript(project)
    for _ in range(12):
        session.turn().turn().raw(b"{torn")

    assert doctor(status=1)["formats"].startswith("ok:")


def test_projects_that_take_no_note_or_take_it_elsewhere_are_told(daemon, project, home):
    (project / "memory").mkdir()
    (project / "memory/CRASH_CONTEXT.md").touch()
    git(project, "add", ".")
    (flat := home / "flat").mkdir()
    (flat / "setup.py").write_text("from setuptools import setup\nsetup()\n")
    daemon.start()
    for folder in (project, flat, home, home / "removed"):
        Transcript(folder).turn(tokens=90_000)
    wait_for(lambda: "git tracks" in json.dumps(daemon.status()["problems"]))
    daemon.stop()

    told = doctor("--names", status=1)["projects"]

    assert told.count("warning:") == 1
    assert "Cannot write to ~/shop: git tracks memory/CRASH_CONTEXT.md. Take it out of git" in told
    assert "goes into .memory/ in ~/flat" in told
    assert "started in the home folder" in told


def test_a_removed_worktree_is_no_fault_while_the_daemon_still_lists_it(daemon, home):
    daemon.start()
    session = Transcript(home / "removed").turn(tokens=140_000)
    wait_for(lambda: daemon.topics(session))

    assert "projects" not in doctor(status=0)


def test_a_daemon_that_hangs_is_outdated_or_looks_elsewhere_is_told(daemon, project, home, monkeypatch):
    daemon.start().session(Transcript(project).turn())
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "second"))
    backdate(Transcript(project, path=home / "second/projects/shop/other.jsonl").turn().path, 600)
    os.utime(state_folder() / "daemon.lock", (1, 1))
    told = doctor(status=0)["daemon"]
    assert "started before ctxwatchd was last installed" in told
    assert "does not follow 1 session" in told

    daemon.process.send_signal(signal.SIGSTOP)
    backdate(state_folder() / "prompt.txt", 600)
    assert "no sign of life for 10m" in doctor(status=1)["daemon"]


def test_a_dead_service_a_gone_hook_program_and_a_damaged_tokenizer_are_told(home, fakes):
    fakes.add("launchctl", "echo 'state = waiting'")
    ctxwatchd("service", "install")
    ctxwatchd("hooks", "install", "claude-code")
    file = home / ".claude/settings.json"
    file.write_text(re.sub(r" /[^ ]*/ctxwatchd ", " /gone/ctxwatchd ", file.read_text()))
    vocabulary_file().parent.mkdir(parents=True, exist_ok=True)
    vocabulary_file().write_text("torn")

    found = doctor(status=1)

    assert found["service"].startswith("broken: Installed, but not running")
    assert found["hooks"].startswith("broken:")
    assert "damaged" in found["tokenizer"]


def test_nothing_private_is_printed_and_it_fits_80_columns(daemon, home, tmp_path, fakes, monkeypatch):
    """Everything private here has the word `acme` in it."""
    user, host = getpass.getuser(), socket.gethostname()
    (project := home / "acme-merger").mkdir()
    (project / "memory").write_text("a file")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "acme/codex"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "acme-state"))
    (tmp_path / "acme/codex/sessions").mkdir(parents=True)
    (tmp_path / "acme/codex/hooks.json").write_text('{"acme": acme}')
    append(home / ".acme-chats/a.jsonl", {"role": "user", "content": "acme"}, {"role": "assistant", "content": "acme"})
    command = '["curl -H X-Key:acme https://example.com/acme"]'
    configure(f'[watch]\ngeneric_folders = ["~/.acme-chats"]\n[notifications]\ncommand = {command}')
    fakes.add(
        "systemctl", f"test $2 = show -a $3 != --property=Version && echo {user}@{host} {home}/x >&2 && exit 1; :"
    )
    ctxwatchd("service", "install")
    daemon.start(CTXWATCHD_NOTIFICATIONS__COMMAND=command)
    session = Transcript(project, model="/srv/acme/qq-7b.gguf").prompt("Buy acme.", gitBranch="acme")
    session.reply("Buying acme.", tokens=140_000, gitBranch="acme", version="2.1.0-acme")
    daemon.problem("command")
    daemon.problem("project")

    def check_output():
        screen, data = (ctxwatchd("doctor", *options, status=1).stdout for options in (["--notify"], ["--json"]))
        assert not re.search(rf"acme|{re.escape(str(tmp_path))}|{re.escape(user)}@|@{re.escape(host)}", screen + data)
        assert max(map(len, screen.splitlines())) <= 80
        return " ".join(screen.split())

    words = check_output()
    for text in ("project 1", "$CODEX_HOME/sessions", "qq-7b.gguf", "cannot be run", "watch.generic_folders"):
        assert text in words

    configure('[projects."~/acme".notes]\nevery_turns = "acme"')
    daemon.process.send_signal(signal.SIGHUP)
    daemon.problem("settings")
    assert "refused new settings" in check_output()
