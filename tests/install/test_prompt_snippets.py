"""The manual's snippets, as they stand there, on a real screen."""

import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.fake_programs import FakePrograms
from tests.support.programs import CTXWATCHD, REPOSITORY, require, wait_for
from tests.support.prompts import publish, view
from tests.support.shells import SHELLS, shell_command

WIDTH = 80  # tmux starts at this width; a resize would race with the first prompt


def snippet(language):
    return re.search(f"```{language}\n(.*?)```", (REPOSITORY / "docs/shell-and-services.md").read_text(), re.S)[1]


@pytest.fixture
def tmux(monkeypatch):
    """Runs a command on one of the test's own tmux servers."""
    monkeypatch.setenv("PATH", f"{Path(CTXWATCHD).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SHELL", "/bin/sh")
    program = require("tmux")
    with tempfile.TemporaryDirectory(prefix="tmux-") as folder:  # short enough for a socket's path

        def run(*arguments, server="screen", **options):
            command = [program, "-f", os.devnull, "-S", f"{folder}/{server}", *map(str, arguments)]
            return subprocess.check_output(command, text=True, **options)

        run.folder = folder
        yield run
        for socket in Path(folder).iterdir():
            subprocess.run([program, "-S", socket, "kill-server"], capture_output=True)


@pytest.mark.parametrize("name", SHELLS)
def test_the_prompt_is_coloured_and_its_escapes_take_no_room(name, tmux, home):
    publish(view(home, 62, stuck=True))
    prompt = {
        "bash": "PS1='> '",
        "zsh": "PS1='> '; bindkey -e",
        "fish": "function fish_prompt; echo -n '> '; end; set fish_greeting",
    }[name]
    tmux("new-session", "-d", "-x", WIDTH, *shell_command(name, home, f"{prompt}\n{snippet(name)}"))
    wait_for(lambda: "ctx 62% stuck" in tmux("capture-pane", "-p"), "the prompt")

    assert "\x1b[33mctx 62%" in tmux("capture-pane", "-p", "-e")
    if name == "fish":
        assert re.search(r"(?m)^> {50,}ctx 62% stuck$", tmux("capture-pane", "-p"))
    else:
        # A shell that counts the escapes believes that this line wraps, and misplaces the cursor.
        typed = "x" * (WIDTH - len("ctx 62% stuck > start") - 1)
        tmux("send-keys", typed)
        wait_for(lambda: tmux("capture-pane", "-p").startswith(f"ctx 62% stuck > {typed}\n"), "one line")
        tmux("send-keys", "C-a", "start")
        wait_for(lambda: tmux("capture-pane", "-p").strip() == f"ctx 62% stuck > start{typed}", "an insertion")


def test_tmux_shows_the_panes_project_whatever_the_folder_is_called(tmux, home, monkeypatch):
    fakes = FakePrograms(home / "bin", monkeypatch)
    fakes.add("marker")
    folder = home / "shop" / "it's $(marker) #{y} a\nmarker"
    folder.mkdir(parents=True)
    publish(view(home / "shop", 62))
    (home / "tmux.conf").write_text(snippet("tmux"))
    tmux("new-session", "-d", "cat", server="inner", cwd=folder)
    tmux("source-file", home / "tmux.conf", server="inner")

    tmux("new-session", "-d", f"TMUX= tmux -S {shlex.quote(tmux.folder)}/inner attach")

    assert wait_for(lambda: re.search(r"ctx 62% \d\d:\d\d", tmux("capture-pane", "-p")), "the status bar")
    tmux("run-shell", "sleep 0.2")  # lets the status command's shell finish
    assert fakes.calls() == []
