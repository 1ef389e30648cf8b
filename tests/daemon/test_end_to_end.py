"""The main job, with every part real: the daemon, git, three shells and a notification server."""

import json

from tests.support.claude import Transcript
from tests.support.desktop import desktop
from tests.support.programs import ctxwatchd, git, wait_for
from tests.support.shells import prompt_in

HEADINGS = [
    "Current Role",
    "Current Task",
    "Unfinished",
    "Key Decisions",
    "User's Last Question",
    "Suggested Next Steps",
]


def test_a_live_session_gets_its_gauge_note_notifications_and_prompt(daemon, project, tmp_path):
    note = project / "memory/CRASH_CONTEXT.md"
    with desktop() as screen:
        daemon.start(**screen.environment)  # before ~/.claude exists
        script = Transcript(project, path=tmp_path / "script.jsonl")
        live = Transcript(project, session=script.id)

        def play():
            """Appends what is new in pieces that end in the middle of lines and characters."""
            data = script.path.read_bytes()
            for start in range(live.path.stat().st_size if live.path.exists() else 0, len(data), 97):
                with live.path.open("ab") as file:
                    file.write(data[start : start + 97])

        script.prompt("Add VAT to the café's cart total.").todos(Write_tests="pending").edit(
            f"{project}/cart.py"
        ).reply()
        for turn in range(2, 10):
            script.turn(f"Now handle case {turn}.", tokens=20_000 + turn * 1_000)
        play()
        daemon.session(live, turns=9, tokens=29_000, tokens_source="reported", level="healthy", state="waiting")
        assert not note.parent.exists()

        script.turn("Round half up in the tenth case.")
        play()
        text = wait_for(note.read_text)
        assert [line[3:] for line in text.splitlines() if line[3:] in HEADINGS] == HEADINGS
        assert all(fact in text for fact in ("Add VAT", "Write tests", "cart.py", "Round half up"))

        for turn in range(11, 21):
            script.turn(f"Rename the helper to vat_{turn}.")
        play()
        wait_for(lambda: "vat_20" in note.read_text())
        assert git(project, "status", "--porcelain") == ""
        assert screen.calls() == []

        for count, tokens in enumerate((104_000, 136_000, 152_000), 1):
            script.turn(tokens=tokens).turn(tokens=tokens + 100)
            play()
            wait_for(lambda count=count: len(screen.calls()) == count)
        daemon.session(live, tokens=152_100, limit=167_000, window=200_000, level="danger")
        (project / "deep").mkdir()
        for shell in ("bash", "zsh", "fish"):
            assert prompt_in(shell, project / "deep") == "ctx 91%"
        assert daemon.stop() == 0

        calls = screen.calls()
        assert [call.urgency for call in calls] == ["low", "normal", "critical"]
        assert calls[0].title == "shop (main) · Claude Code: context 62%"
        assert "memory/CRASH_CONTEXT.md" in calls[1].body
        assert screen.bubbles() == 1
        assert prompt_in("bash", project) == ""


def test_the_notification_gives_the_advice_that_check_gives(daemon, project):
    daemon.start()
    session = Transcript(project, model="claude-sonnet-4-5").prompt("Go.")
    session.todos(A="completed", B="completed", C="pending", D="pending").reply(tokens=120_000)

    (event,) = wait_for(lambda: daemon.events(session))
    advice = json.loads(ctxwatchd("check", "--json", cwd=project).stdout)["advice"]

    assert (event["event"], advice["action"]) == ("advise", "finish")
    assert advice["text"] in event["body"]
