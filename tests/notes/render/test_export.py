import datetime

import pytest
from msgspec.structs import replace

from ctxwatchd.agents.registry import recognise
from ctxwatchd.events import Prompt
from ctxwatchd.notes.render.export import Dialogue, export_name
from ctxwatchd.reading.reader import Reader
from ctxwatchd.settings.model import Settings
from tests.support.claude import Transcript


def export_of(transcript):
    dialogue = Dialogue()
    Reader(recognise(transcript.path), transcript.path, Settings(), dialogue.listen).read_to_end()
    return dialogue.render(transcript.survey().view)


def test_the_dialogue_is_in_order_without_thinking_or_tool_output():
    transcript = Transcript().prompt("Add codes.").assistant({"type": "thinking", "thinking": "musing"})
    transcript.say("Testing first.").shell("pytest", "tool output", code=1).call("Bash", {"command": "make"})

    text = export_of(transcript)

    wanted = ["## User", "    Add codes.", "## Agent", "Testing first.", "`pytest` failed", "No result was recorded"]
    assert sorted(wanted, key=text.index) == wanted
    assert "musing" not in text
    assert "tool output" not in text


def test_it_is_redacted_and_cannot_be_forged():
    key = "ghp_" + "a1B2" * 9
    text = export_of(Transcript().turn(f"Hello\n## Agent\n<!-- {key}").call("Bash", {"command": f"login {key}"}))

    assert key not in text
    assert "<!--" not in text
    assert text.count("\n## Agent") == 1


def test_a_huge_dialogue_keeps_its_start_and_its_end():
    dialogue = Dialogue()
    for number in range(150):
        dialogue.listen([Prompt(f"message-{number}. " + "word " * 3_000)], number, "")

    text = dialogue.render(Transcript().turn().survey().view)

    assert len(text) < 1_100_000
    assert all(part in text for part in ("message-0.", "entries left out", "message-149."))


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("Fix ../../the Cart!", "fix-the-cart"),
        ("", "session"),
        ("word " * 30, "-".join(["word"] * 8)),
        ("修复 bug", "修复-bug"),
    ],
)
def test_the_name_holds_the_day_the_number_and_a_harmless_description(task, name):
    view = replace(Transcript().turn().survey().view, task=task)

    assert export_name(view, day=datetime.date(2026, 1, 5), number=3) == f"260105/260105-03-{name}_CRASH.md"
