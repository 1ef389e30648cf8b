from ctxwatchd.notes.render.state_dump import render_stuck_advice
from tests.support.work import GREEN, RED, Work


def test_the_agent_is_told_what_it_has_tried_and_what_is_advised():
    work = Work().tries(2).shell("pytest", RED, 1)

    assert render_stuck_advice(work.session).split("\n")[1:] == [
        "tests/test_cart.py::test_total failed 3 times: assert 4 == 3",
        "Tried since the first failure, without success:",
        "- edited `cart.py`",
        "- ran it again unchanged",
        "A different approach is advised, or a fresh session; `ctxwatchd show state` prints the full record.",
    ]


def test_there_is_no_advice_without_an_open_alert():
    assert render_stuck_advice(Work().tries(3).edit().shell("pytest", GREEN).session) == ""


def test_the_advice_stays_short_and_keeps_the_latest_try():
    work = Work()
    for number in range(9):
        work.say(f"Now {'again ' * 50}").edit(f"{'a' * 90}{number}").edit("b" * 90).shell(f"./set{number} {'c ' * 200}")
        work.shell("make " + "d " * 200, "Error: " + "e " * 200, 2)

    advice = render_stuck_advice(work.session)

    assert len(advice) < 1_500
    assert "./set8" in advice
