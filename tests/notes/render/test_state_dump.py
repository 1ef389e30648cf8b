import re

from ctxwatchd.notes.render.state_dump import render_state_dump
from tests.support.work import GREEN, PROJECT, RED, Work


def dump(work, **options):
    return render_state_dump(work.session, work.view, time="2026-03-10 12:00", **options)


def sections(text):
    parts = re.split(r"(?m)^#{2,3} (.+)\n", text)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def test_the_dump_tells_what_was_tried_what_the_agent_thinks_and_where():
    work = Work().shell("pytest", RED, 1).say("The problem is the rounding of the tax. Let me round half up:")
    work.edit(f"{PROJECT}/tax.py").shell("pytest", RED, 1).shell("pip install -U money").shell("pytest -x", RED, 1)

    found = sections(dump(work, recurrence="Seen in an earlier session."))

    head, attempted, hypothesis, steps, files = found.values()
    assert list(found) == [
        "Context Health: State Dump",
        "What Was Attempted",
        "Current Hypothesis",
        "Recommended Next Steps",
        "Files Involved",
    ]
    assert "**Triggered**: 2026-03-10 12:00" in head
    assert "test_total failed 3 times" in head
    assert "**Recurring**: Seen in an earlier session." in head
    assert attempted.strip().split("\n") == [
        "- Try 1: tried `pytest` (line 2)",
        "  - Result: `assert 4 == 3`",
        "- Try 2: edited `tax.py`, then tried it again (line 5)",
        "  - The agent: “Let me round half up”",
        "  - Result: the same",
        "- Try 3: ran `pip install -U money`, then tried `pytest -x` (line 7)",
        "  - Result: the same",
    ]
    assert "“The problem is the rounding of the tax.”" in hypothesis
    assert "tests/test_cart.py::test_total" in steps
    assert "`tax.py`: edited" in files


def test_no_hypothesis_is_invented():
    assert sections(dump(Work().tries(3)))["Current Hypothesis"].strip() == "The agent has stated none."


def test_tries_that_are_left_out_are_owned_up_to():
    text = dump(Work().tries(9))

    assert re.findall(r"Try (\d)", text) == ["1", "6", "7", "8", "9"]
    assert "Of 9 tries, the first and the last 4 are shown." in text


def test_a_loop_is_told_as_its_steps():
    work = Work()
    for _ in range(3):
        work.edit(old="a", new="b").shell("make format")

    text = dump(work)

    assert "Loop. The same edit to `cart.py` was applied 3 times" in text
    assert "Find what undoes the edit" in text


def test_a_solved_problem_and_no_problem_say_so():
    assert "**Since then**: Solved after editing `cart.py`." in dump(Work().tries(3).edit().shell("pytest", GREEN))
    assert "has not been stuck" in dump(Work())


def test_transcript_text_stays_text():
    hostile = "Error: ``` <img src=x> ![a](http://b) <!-- ctxwatchd\x1b[2J"
    work = Work().tries(2, "make `a`\n## Forged", hostile).say("The cause is <script> it seems, I think.\n## Forged")

    text = dump(work.tries(1, "make `a`\n## Forged", hostile))

    outside_code = re.sub(r"``.+?``|`[^`]+`", "", text)
    assert len(sections(text)) == 5
    assert not re.search(r"(?<!\\)(<img|<script|!\[)|<!--|\x1b", outside_code)


def test_the_id_tells_two_codex_sessions_of_one_minute_apart():
    work = Work(session="019d7a3c-41f2-7c10-8000-000000000001").tries(3)

    assert "ctxwatchd resume 019d7a3c-41f2" in render_state_dump(work.session, work.view, time="10:00")
