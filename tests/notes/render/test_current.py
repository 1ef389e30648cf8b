from ctxwatchd.notes.render.companions import render_current
from tests.support.claude import Transcript


def test_it_names_the_task_what_is_next_and_the_files():
    transcript = Transcript().prompt("Add discount codes.").todos(Write_form="pending").edit("/home/dev/shop/cart.py")
    session, view, *_ = transcript.survey()

    lines = render_current(session, view).split("\n")

    assert {"- Task: Add discount codes.", "- Next: Write form (1 open)", "- Edited: `cart.py`"} <= set(lines)


def test_it_stays_within_1_kb_in_any_script():
    long = "很长的任务" * 100
    transcript = Transcript().prompt(long).todos(**{long: "pending"}).edit(long).call("Bash", {"command": long})
    session, view, *_ = transcript.survey()

    text = render_current(session, view)

    assert "- Task: 很长的任务" in text
    assert len(text.encode()) <= 1_000
