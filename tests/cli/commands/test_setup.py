import os
import pty
import socket
import subprocess
import sys

import pytest

from ctxwatchd.storage.paths import config_file, state_folder, vocabulary_file
from tests.support.claude import Transcript
from tests.support.daemon import configure
from tests.support.fake_programs import FakePrograms
from tests.support.programs import CTXWATCHD, PATIENCE_SECONDS, ctxwatchd, wait_for
from tests.support.vocabulary import real_vocabulary

SYSTEMCTL = """case $2 in
restart) touch "$0.running" ;;
stop) rm "$0.running" ;;
show) test -e "$0.running" && echo ActiveState=active || echo ActiveState=inactive ;;
esac"""
LAUNCHCTL = """case $1 in
bootstrap) touch "$0.running" ;;
bootout) rm "$0.running" ;;
print) test -e "$0.running" && echo 'state = running' ;;
esac"""


@pytest.fixture(autouse=True)
def fakes(home, tmp_path, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/bash")
    # Whatever the command decides, a download ends at a port of ours that does not listen.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        fakes = FakePrograms(tmp_path / "bin", monkeypatch)
        fakes.add("systemctl", SYSTEMCTL)
        fakes.add("launchctl", LAUNCHCTL)
        (home / ".bashrc").write_text("alias l=ls")
        (home / ".claude").mkdir()
        (home / ".claude/settings.json").write_text('{ "model":"opus" }')
        yield fakes


def files(home):
    return {str(path.relative_to(home)): path.read_bytes() for path in home.rglob("*") if path.is_file()}


def in_a_terminal(*arguments, typed):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    process = subprocess.Popen([CTXWATCHD, *arguments], stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    seen = b""
    with open(ours, "rb", buffering=0) as terminal:
        try:
            while piece := terminal.read(4096):
                seen += piece
        except OSError:  # how Linux says that the other side has closed
            pass
    return process.wait(PATIENCE_SECONDS), seen.decode()


def test_all_is_set_up_once_and_undone_to_the_byte(home, fakes):
    before = files(home)

    first = ctxwatchd("setup", "--yes", "--statusline", "--tokenizer-from", real_vocabulary())
    installed, calls = files(home), len(fakes.calls())
    assert first.stderr.count("Done.") == 4
    assert vocabulary_file().exists()
    assert b"statusline" in installed[".claude/settings.json"]
    for name in (name for name, content in installed.items() if before.get(name) != content):
        assert f"~/{name}" in first.stderr  # no file changes without being named

    again = ctxwatchd("setup", "--yes")
    assert again.stderr.count("Already") == 5
    assert files(home) == installed
    assert all("show" in call or "print" in call for call in fakes.calls()[calls:])

    ctxwatchd("setup", "--undo", "--yes")
    assert files(home) == before
    assert not list(fakes.folder.glob("*.running"))
    assert "Nothing of `setup` is installed" in ctxwatchd("setup", "--undo").stderr


def test_a_dry_run_shows_all_content_and_changes_nothing(home, fakes):
    before = files(home)

    shown = ctxwatchd("setup", "--dry-run").stdout

    assert all(text in shown for text in (f"{CTXWATCHD} hook claude-code", "init bash", "name: handoff"))
    assert files(home) == before
    assert not list(fakes.folder.glob("*.running"))


def test_without_a_terminal_it_does_not_wait_for_an_answer(home):
    before = files(home)
    never_written, held_open = os.pipe()

    done = ctxwatchd("setup", status=1, stdin=never_written, input=None)

    os.close(never_written)
    os.close(held_open)
    assert "add --yes" in done.stderr
    assert files(home) == before


def test_each_answer_counts_for_its_own_step(home, fakes):
    status, seen = in_a_terminal("setup", typed="n\nwhat\n\nf\nno\nn\n")

    assert status == 0
    assert seen.index("init bash") < seen.index("Add it?") < seen.index("name: handoff")
    assert [name for name, content in files(home).items() if b"ctxwatchd" in content] == [
        ".bash_profile" if sys.platform == "darwin" else ".bashrc"
    ]
    assert "Status line for Claude Code" in seen
    assert "Fetch it?" not in seen


def test_the_end_of_input_is_no_consent(home):
    before = files(home)

    assert in_a_terminal("setup", typed="\x04")[0] == 130
    assert files(home) == before


def test_steps_that_cannot_be_done_are_explained_and_the_rest_goes_on(home, fakes):
    for manager in ("systemctl", "launchctl"):
        fakes.add(manager, "echo 'Failed to connect to bus' >&2; exit 1")
    (home / ".codex").mkdir()
    (home / ".codex/hooks.json").write_text("{ broken")

    done = ctxwatchd("setup", "--yes", "--tokenizer-from", os.environ["http_proxy"], status=1)

    words = " ".join(done.stderr.split())
    assert words.count("Not done:") == 3
    assert all(text in words for text in ("Failed to connect to bus", "cannot download", "daemon is not running"))
    assert "init bash" in "".join(path.read_text() for path in home.glob(".bash*"))
    assert "hook claude-code" in (home / ".claude/settings.json").read_text()

    assert "Codex" not in ctxwatchd("setup", "--undo", "--yes").stderr  # that file never had anything of ours


def test_switches_leave_their_steps_out(home):
    before = files(home)

    ctxwatchd("setup", "--yes", "--no-service", "--no-shell", "--no-hooks", "--no-tokenizer")

    assert files(home) == before


def test_the_tokenizer_is_recommended_only_where_an_agent_needs_it(home):
    only_it = ("setup", "--dry-run", "--no-service", "--no-shell", "--no-hooks")
    assert "Not needed so far" in ctxwatchd(*only_it).stdout

    (home / ".cursor/projects").mkdir(parents=True)
    assert "--yes leaves this out" not in ctxwatchd(*only_it).stdout


def test_the_service_is_not_started_against_a_running_daemon_or_wrong_settings(daemon, fakes):
    only_it = ("setup", "--yes", "--no-shell", "--no-hooks", "--no-tokenizer")
    daemon.start()
    assert "started by hand" in ctxwatchd(*only_it, status=1).stderr

    configure("[notes]\nevery_turns = 'often'")
    assert "every_turns" in ctxwatchd(*only_it, status=1).stderr
    assert not list(fakes.folder.glob("*.running"))


def test_notes_outlast_an_undo_and_go_only_with_purge(daemon, project):
    configure("[notes]\nevery_turns = 1")
    daemon.start()
    Transcript(project).turn("Add VAT.")
    note = project / "memory/CRASH_CONTEXT.md"
    wait_for(note.read_text)
    assert "still running" in ctxwatchd("setup", "--undo", "--yes", "--purge", status=1).stderr
    daemon.stop()

    words = " ".join(ctxwatchd("setup", "--undo", "--yes").stderr.split())
    assert "ctxwatchd, and in 1 project" in words
    assert "--purge" in words
    assert note.exists()

    ctxwatchd("setup", "--undo", "--yes", "--purge")
    assert [path.name for path in project.iterdir()] == [".git"]
    assert not list(state_folder().glob("[!c]*"))
    assert config_file().exists()


def test_purging_spares_settings_that_share_the_state_folder_as_on_macos(home, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(home / "support"))
    configure("# mine")
    (state_folder() / "state.db").touch()

    ctxwatchd("setup", "--undo", "--yes", "--purge")

    assert list(state_folder().iterdir()) == [config_file()]


@pytest.mark.parametrize("arguments", [("--purge",), ("--undo", "--statusline")])
def test_switches_that_make_no_sense_together_are_refused(arguments):
    ctxwatchd("setup", "--yes", *arguments, status=64)
