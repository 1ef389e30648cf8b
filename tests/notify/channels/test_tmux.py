from tests.support.claude import Transcript
from tests.support.programs import wait_for
from tests.support.tmux import attached, claude_code_in


def test_without_a_desktop_tmux_shows_the_text_as_it_is_and_marks_the_window(daemon, project, home):
    odd = "Fix #(touch ~/ran) #{pane_id} 100%d #[fg=red] now;"
    with attached() as tmux:
        session = Transcript(project).prompt(odd).call("Bash", {"command": "make"})
        daemon.start(CTXWATCHD_NOTIFICATIONS__NEEDS_AFTER_SECONDS="0").session(session)

        pane = claude_code_in(tmux, session)

        wait_for(lambda: "needs permission — Fix #(touch ~/ran) #{pane_id} 100%d # [fg=red] now;" in tmux.screen())
        wait_for(lambda: tmux("display-message", "-p", "-t", pane, "#{window_bell_flag}") == "1")
        assert tmux("capture-pane", "-p", "-t", pane) == ""
    assert not (home / "ran").exists()
    assert daemon.status()["problems"] == []
