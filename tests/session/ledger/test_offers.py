import pytest

from ctxwatchd.session.ledger.offers import closing_question, options_named, proposal

NUMBERED = "Ways:\n" + "".join(f"{number}. Way number {number}\n" for number in range(1, 12))
MENU = "1. `[CH]` Chat\n2. `[CR]` Code review"
QUESTIONS = "1) Store\n- A: Redis\n- B: SQL\n2) Expiry\n- A: never\n- B: monthly"


@pytest.mark.parametrize(
    ("reply", "answer", "named"),
    [
        (NUMBERED, "2", "2) Way number 2"),
        (NUMBERED, "do 1 and 3", "1) Way number 1; 3) Way number 3"),
        (NUMBERED, "fix all 11 issues", ""),
        (NUMBERED, "wait 5 seconds", ""),
        (NUMBERED, "only 4/5 show", ""),
        ("A) Redis\nB) A coupons table", "b", "B) A coupons table"),
        (MENU, "CR", "2) `[CR]` Code review"),
        (MENU, "1", "1) `[CH]` Chat"),
        (QUESTIONS, "1) B 2) A", "1) Store; B: SQL; 2) Expiry; A: never"),
    ],
)
def test_an_answer_picks_options_by_number_or_letter(reply, answer, named):
    assert options_named(reply, answer) == named


def test_a_yes_refers_to_the_offer_and_not_to_the_report_before_it():
    reply = (
        "Run `pip install torch` and then start the server as before.\n\n"
        "If you want, I can also:\n- add a troubleshooting section to the README\n- guard the profiling code"
    )

    assert proposal(reply) == (
        "If you want, I can also: add a troubleshooting section to the README; guard the profiling code"
    )


def test_a_question_early_in_a_reply_does_not_close_it():
    assert closing_question("Why did it fail? The cache was stale. I cleared it. All is well now.") == ""
