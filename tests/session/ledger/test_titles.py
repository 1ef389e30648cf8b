import pytest

from tests.support.claude import Transcript
from tests.support.notes import started

TASK = "Add discount codes to the checkout."


def title(transcript):
    return transcript.survey().view.task


def titled(transcript, text):
    return transcript.raw({"type": "ai-title", "aiTitle": text})


def test_the_title_is_the_present_task_and_not_the_first_or_a_bare_yes():
    transcript = Transcript().turn("Explain how the cart works.").turn("Now add discount codes to it.").prompt("yes")

    assert title(transcript) == "add discount codes to it."


@pytest.mark.parametrize("task", ["Speed up the search.", "fix the bug", "修复登录"])
def test_a_terse_task_outlasts_any_number_of_nudges(task):
    transcript = Transcript().turn(task)
    for nudge in ("Go on.", "looks good", "keep going") * 4:
        transcript.prompt(nudge).read("/a.py").reply()

    assert title(transcript) == task


@pytest.mark.parametrize("said", ["you good there?", "commit this", "limits are reset. continue where you left off"])
def test_a_message_without_a_subject_leaves_the_title(said):
    assert title(started().edit("/cart.py").reply("The `DiscountCode` model is in.").prompt(said)) == TASK


def test_the_title_follows_an_option_that_is_picked():
    transcript = Transcript().turn("How could we store them?", "1. In Redis\n2. In a coupons table").prompt("2")

    assert title(transcript) == "In a coupons table"


def test_a_remark_typed_in_mid_turn_does_not_replace_the_task():
    assert title(started().read("/a.py").prompt("by the way, I am off to lunch")) == TASK


def test_of_a_rambling_request_the_title_is_the_sentence_that_the_work_is_about():
    said = (
        "Morning! I spent the whole weekend travelling through northern Portugal with family. "
        "The invoice export drops every refund from its totals."
    )
    transcript = Transcript().prompt(said).say("I will look at how the invoice export adds up refund totals.")

    assert title(transcript) == "The invoice export drops every refund from its totals."


def test_a_pasted_failure_is_named_by_its_test():
    pasted = "=== test session starts ===\n" + "tests/test_tax.py ....\n" * 20 + "FAILED tests/test_cart.py::test_total"

    assert "test_total" in title(Transcript().prompt(pasted))


def test_a_title_fits_80_characters():
    assert len(title(Transcript().prompt("Rename " + "every_single_handler, " * 20))) <= 80


def test_the_agents_own_title_counts_only_for_the_task_in_which_it_was_written():
    transcript = titled(started().edit("/cart.py"), "Discount code support").reply()
    assert title(transcript) == "Discount code support"

    transcript.prompt("Upgrade the Postgres driver to psycopg3.")

    assert title(titled(transcript, "Discount code support")) == "Upgrade the Postgres driver to psycopg3."


def test_another_sessions_title_in_the_file_is_not_taken():
    assert title(started().raw({"type": "summary", "summary": "Kubernetes upgrade", "leafUuid": "elsewhere"})) == TASK
