"""The user comes back with the same trouble after each fix."""

import pytest

from ctxwatchd.notes.render.state_dump import render_stuck_advice
from ctxwatchd.session.advice import advise
from tests.support.claude import Transcript
from tests.support.notes import note_of, sections
from tests.support.work import PROJECT, Work

ERROR = "TypeError: Cannot read properties of undefined (reading 'total')\n    at Cart (cart.js:12:5)"


def talk(*prompts, fixes=True):
    work = Work(restarts=True)
    for number, prompt in enumerate(prompts):
        work.prompt(prompt)
        if fixes:
            work.edit(f"{PROJECT}/cart.js")
        work.say(f"The cause was a stale `handler{number}`, which is now rebound.")
    return work


@pytest.mark.parametrize(
    "prompts",
    [
        ("The coupon button does not work.", "Still broken.", "The coupon button still does nothing."),
        ("The coupon button does not work.", "Nope.", "Why is it still broken?"),
        ("The coupon button does not work.",) * 3,
        ("The order endpoint should return 404 but gives 500.",) * 3,
        ("The order endpoint returns 500 for guests.",) * 3,
        ("Fix the error in the coupon form.", "Fix the coupon form, it still fails.", "Same error."),
        (f"I get this:\n{ERROR}", ERROR, f"and now\n{ERROR}"),
        ("クーポンのボタンが動きません", "まだ動きません", "まだ直っていません"),
        (
            "Kuponki painike katoaa ostoskorin sivulta",
            "Kuponki painike katoaa taas ostoskorin sivulta",
            "Kuponki painike katoaa yhä ostoskorin sivulta",
        ),
    ],
)
def test_the_third_report_of_one_trouble_is_an_episode(prompts):
    assert talk(*prompts[:2]).alerts == []

    (alert,) = talk(*prompts).detectors.open_alerts()

    assert (alert.kind, alert.count) == ("complaints", 3)
    assert [attempt.intent for attempt in alert.attempts] == [
        f"The cause was a stale `handler{number}`, which is now rebound." for number in (0, 1)
    ]


@pytest.mark.parametrize(
    "prompts",
    [
        ("The coupon button does not work.", "The footer links are broken.", "Login fails with a wrong password."),
        (ERROR, "ReferenceError: tax is not defined\n    at Tax (tax.js:1:1)", "SyntaxError: Unexpected token '<'"),
        ("Add a coupon button.", "Make the coupon button blue.", "Make the coupon button larger."),
        ("The coupon button does not work.", "Still broken.", "Great, that works now.", "Still broken."),
    ],
)
def test_other_troubles_refinements_and_a_fix_that_worked_are_none(prompts):
    assert talk(*prompts).alerts == []


@pytest.mark.parametrize(
    "prompts",
    [
        ("Train the model on the new data set.", "Is it still running?", "Are you still there?"),
        ("Migrate the handlers to async.", "Anything still open?", "How many are still left?"),
        ("Add a coupon button.", "nope, green", "nope, leave it"),
        ("Fix the next failing test in the cart suite.",) * 3,
        ("Übersetze das nächste Kapitel ins Englische",) * 3,
        ("继续实现计划文档里的下一个任务并更新进度",) * 3,
        [f"Add error handling to the {name} endpoint." for name in ("upload", "download", "delete")],
        [f"Return {status} when the order request is invalid." for status in (404, 403, 400)],
        [f"The order endpoint should raise a {name}Error for bad input." for name in ("Key", "Value", "Type")],
        [f"Show an error when the order form lacks the {name}." for name in ("street", "town", "postcode")],
        [f"Implement task {number} per docs/plan.md, update changelog" for number in (1, 2, 3)],
        [f"Cambia el color del botón de cupón a {colour}" for colour in ("azul", "verde", "rojo")],
        [f"把优惠券按钮的颜色改成{colour}色" for colour in "蓝绿红"],
    ],
)
def test_questions_answers_and_orders_of_one_pattern_are_no_reports(prompts):
    assert talk(*prompts).alerts == []


def test_a_report_counts_only_after_something_was_tried():
    assert talk("The coupon button does not work.", "Still broken.", "Still broken.", fixes=False).alerts == []


@pytest.mark.parametrize(
    ("prompt", "ending"), [("Perfect, that works.", "solved"), ("Add a footer with the company address.", "moved on")]
)
def test_the_user_ends_it(prompt, ending):
    work = talk("The coupon button does not work.", "Still broken.", "Still broken.").busy(80)
    assert work.detectors.open_alerts()

    (episode,) = work.prompt(prompt).detectors.alerts()

    assert (episode.open, episode.ending) == (False, ending)


def test_the_note_the_dump_and_the_hook_say_what_was_tried_and_the_advice_is_a_fresh_session():
    transcript = Transcript()
    for number, prompt in enumerate(("The coupon button does not work.", "Still broken.")):
        transcript.prompt(prompt).edit(f"{PROJECT}/cart.js", f"v{number}", f"v{number + 1}")
        transcript.reply(f"The cause was a stale `handler{number}`, which is now rebound.")
    found = transcript.prompt("Still broken.").survey()

    for text in (sections(note_of(transcript))["Blockers"], render_stuck_advice(found.session)):
        assert "`handler0`" in text
        assert "`handler1`" in text
    assert advise(found.session, found.view, found.settings).action == "hand-off"
