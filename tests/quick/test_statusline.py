import json
import subprocess

import pytest

from ctxwatchd.storage.paths import state_folder
from tests.support.programs import ctxwatchd
from tests.support.prompts import publish, view

USAGE = {"input_tokens": 3, "cache_creation_input_tokens": 500, "cache_read_input_tokens": 40_000, "output_tokens": 900}


def line(usage=USAGE, **fields):
    payload = {
        "session_id": "s1",
        "model": {"id": "claude-opus-4-6", "display_name": "Opus 4.6"},
        "context_window": {"context_window_size": 200_000, "current_usage": usage},
    }
    return ctxwatchd("statusline", input=json.dumps(payload | fields)).stdout.removesuffix("\n")


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")


def dead_pid():
    with subprocess.Popen(["true"]) as process:
        return process.pid


def test_it_shows_the_daemons_gauge_for_this_session_and_passes_the_window_on(plain):
    publish(view("/a", 90, id="other"), view("/a", 62, turns_left=9, stuck=True))

    assert line() == "Opus 4.6 · ctx 62% 104K of 167K (window 200K) · ~9 turns left · stuck"
    assert (state_folder() / "windows/s1").read_text() == "200000 claude-opus-4-6"


def test_the_level_is_a_colour_and_an_estimate_says_so():
    publish(view("/a", 85, tokens=850_000, limit=1_000_000, window=1_000_000, tokens_source="estimated"))

    assert line() == "Opus 4.6 · \x1b[31mctx ~85%\x1b[0m ~850K of 1M"


def test_without_the_daemons_figure_it_shows_the_agents_own(plain):
    own = "Opus 4.6 · 41K, 20% of the 200K window"
    assert line() == f"{own} · ctxwatchd is not running"
    publish(view("/a", 62), pid=dead_pid())
    assert line() == f"{own} · ctxwatchd is not running"
    publish()
    assert line() == own
    assert line(None) == line(dict.fromkeys(USAGE, 0)) == "Opus 4.6"


def test_a_models_name_cannot_act_on_the_terminal():
    publish()

    assert line(None, model={"display_name": "a\x1b[2J\n\ud83db"}) == "a[2Jb"


@pytest.mark.parametrize("stdin", ["", "[]", "{", "\0", pytest.param("[" * 100_000, id="nested")])
def test_bad_input_gives_a_blank_line(stdin):
    done = ctxwatchd("statusline", input=stdin)

    assert (done.stdout, done.stderr) == ("\n", "")


@pytest.mark.parametrize("status", ["", "{", '{"pid": 0}', '{"pid": 1e99}', '{"pid": 99999999999999999999}'])
def test_a_damaged_status_file_counts_as_no_daemon(status, plain):
    publish()
    (state_folder() / "status.json").write_text(status)

    assert line().endswith("20% of the 200K window · ctxwatchd is not running")


def test_for_tmux_it_shows_the_project_around_a_folder(home):
    def tmux(folder):
        return ctxwatchd("statusline", "--tmux", folder).stdout.strip()

    assert tmux(home) == ""
    publish(view(home / "shop", 62, stuck=True), view(home, 5))
    (home / "link").symlink_to("shop/src")

    assert tmux(home / "link") == "#[fg=black,bg=yellow]ctx 62% #[fg=brightwhite,bg=red,bold]stuck#[default]"
    assert (tmux(home), tmux(home / "shop2")) == ("#[default]ctx 5%#[default]", "")
    publish(view(home, 5), pid=dead_pid())
    assert tmux(home) == ""
