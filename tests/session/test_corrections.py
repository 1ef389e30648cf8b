import pytest

from ctxwatchd import events as ev
from ctxwatchd.session.corrections import repeated_corrections
from tests.support.work import Work


def said(*texts):
    work = Work().say("Done.")
    for text in texts:
        work.prompt(text).edit().say("Done.")
    return [(found.insisted, found.lasting) for found in repeated_corrections(work.session)]


@pytest.mark.parametrize(
    "text",
    [
        "Run the tests. Don't commit yet.",
        "Review the next file. Do not change anything.",
        "Don't stop, continue with the next task",
        "no, use the second one",
        "Fix the lint errors, and keep the public API as it is.",
    ],
)
def test_a_routine_prompt_is_no_correction_however_often_it_is_typed(text):
    assert said(text, text, text) == []


@pytest.mark.parametrize("opening", ["I told you: ", "Why did you do that? ", "Again, ", "No, always "])
def test_a_reproach_leaves_no_doubt(opening):
    assert said("Use Decimal amounts for money values.", f"{opening}use Decimal amounts for money values.") == [
        (True, True)
    ]


def test_a_plain_objection_is_certain_only_the_third_time():
    text = "No, use Decimal for money."

    assert said(text, text) == [(False, True)]
    assert said(text, text, text) == [(True, True)]


def test_a_reproach_about_the_moment_does_not_last():
    assert said("Don't commit these changes yet.", "I said don't commit these changes yet.") == [(True, False)]


def test_stopping_the_agent_to_say_it_again_is_an_objection():
    text = "Use Decimal for money values."
    work = Work().say("Done.").prompt(text).edit().apply(ev.TurnEnd(interrupted=True)).prompt(text)

    assert [found.text for found in repeated_corrections(work.session)] == [text]
