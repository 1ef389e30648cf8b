import json
import os
import subprocess

from rich.cells import cell_len

from tests.support.claude import Transcript
from tests.support.daemon import backdate
from tests.support.programs import CTXWATCHD, ctxwatchd, require, wait_for


def test_the_most_urgent_comes_first_in_80_plain_columns(daemon, home):
    calm = Transcript(home / "calm").turn("[bold]Tidy[/] the 日本語 docs " + "and more " * 20)
    full = Transcript(home / ("full-" * 12)).turn(tokens=140_000)
    crashed = Transcript(home / "lost").prompt("Migrate.").overflow()
    ended = [Transcript(home / "old").turn() for _ in range(5)]
    for session in ended:
        backdate(session.path, 2 * 3600)
    daemon.start()
    for session in (calm, full, crashed, *ended):
        daemon.session(session)
    text = ctxwatchd("status").stdout

    assert text.index("lost (main)") < text.index("full-") < text.index("calm (main)") < text.index("old (main)")
    assert all(fact in text for fact in ("[bold]Tidy[/]", " 84%", "2 more that have ended"))
    assert f"ctxwatchd resume {crashed.id[:8]}" in text
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert "140K/167K of 200K" in ctxwatchd("status", env={**os.environ, "COLUMNS": "140"}).stdout
    assert ctxwatchd("status", "--all").stdout.count("old (main)") == 5


def test_without_the_daemon_it_reads_for_itself_and_says_how_to_start_one(project):
    Transcript(project).turn(tokens=30_000)
    done = ctxwatchd("status", "--json")
    status = json.loads(done.stdout)

    assert (status["version"], status["pid"], status["sessions"][0]["tokens"]) == (1, None, 30_000)
    assert "ctxwatchd run" in done.stderr


def test_watch_keeps_up_in_a_terminal_and_no_color_is_respected(daemon, project, tmp_path):
    session = Transcript(project).turn(tokens=100_000)
    daemon.start()

    def tmux(*arguments):
        return subprocess.check_output([require("tmux"), "-S", "tmux", *arguments], cwd=tmp_path, text=True)

    tmux("new-session", "-d", "-s", "colour", "-x", "80", CTXWATCHD, "status", "--watch")
    try:
        tmux("new-session", "-d", "-s", "plain", "-x", "80", "env", "NO_COLOR=1", CTXWATCHD, "status", "--watch")
        wait_for(lambda: "60%" in tmux("capture-pane", "-p", "-t", "colour"))
        session.turn(tokens=140_000)
        for name in ("colour", "plain"):
            wait_for(lambda name=name: "84%" in tmux("capture-pane", "-p", "-t", name))

        assert "\x1b[31m" in tmux("capture-pane", "-pe", "-t", "colour")
        assert "\x1b[31m" not in tmux("capture-pane", "-pe", "-t", "plain")
    finally:
        tmux("kill-server")


def test_what_needs_the_user_is_never_folded_away_and_its_outcome_survives_a_narrow_screen(home):
    for _ in range(6):
        backdate(Transcript(home / "night").prompt("Add VAT.").call("Edit", {"file_path": "/a.py"}).path, 9 * 3600)
    Transcript(home / "day").prompt("Tidy.").edit("/a.py").api_error("Claude AI usage limit reached|4102495200")

    for columns in (60, 30):
        text = ctxwatchd("status", env={**os.environ, "COLUMNS": str(columns)}).stdout

        assert text.count("probably needs permission") == 6
        assert "limited until Fri 14:00" in text
        assert max(map(cell_len, text.splitlines())) <= columns


def test_since_tells_what_each_thread_has_done(project):
    first = Transcript(project).prompt("Add VAT.").edit("/a.py").shell("git commit -am x", "[main 1a2b3c4] Add rates")
    second = Transcript(project).prompt(ctxwatchd("resume", first.path).stdout).shell("pytest", "9 passed in 0.1s")
    second.edit("/b.py").reply("`total_with_vat` now rounds once, on the sum.")
    backdate(Transcript(project).turn("Yesterday's work.").path, 13 * 3600)

    assert ctxwatchd("status", "--since", "12h").stdout.splitlines()[2:] == [
        "  Commits: 1a2b3c4 Add rates",
        "  Checks: none ran after the last edit; before it, tests passed (1 edit since)",
        "  Last words: `total_with_vat` now rounds once, on the sum.",
        f"  ctxwatchd go {second.id[:8]}",
    ]
