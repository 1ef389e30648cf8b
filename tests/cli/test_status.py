import json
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
    assert all(fact in text for fact in ("[bold]Tidy[/]", " 84%", "140K/167K of 200K", "2 more that have ended"))
    assert f"ctxwatchd resume {crashed.id[:8]}" in text
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "\x1b" not in text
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
