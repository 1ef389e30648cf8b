"""Everyday wording that looks like something else."""

import pytest

from tests.support.claude import Transcript
from tests.support.notes import ledger_of, note_of, sections, started

MISSING = "bash: line 1: {}: command not found"


def under(transcript, heading):
    return sections(note_of(transcript)).get(heading, "")


def edited():
    return started().edit("/cart.py").reply("`apply_code` in `cart.py` now checks the expiry date.")


@pytest.mark.parametrize("text", ["Still broken, the total is wrong.", "continue"])
def test_a_plan_approved_after_a_complaint_or_a_nudge_belongs_to_the_same_task(text):
    transcript = edited().prompt(text).call("ExitPlanMode", {"plan": "# Rework totals\n\n1. Round once"})

    transcript.result("User has approved your plan.")

    assert "Add discount codes" in under(transcript, "Current Task")


@pytest.mark.parametrize("text", ["Next, upgrade Django.", "Resume uploads after a crash.", "Dark mode, please."])
def test_a_short_request_is_no_nudge(text):
    assert f"User, now: {text}" in under(edited().prompt(text).read("/a.py"), "Current Task")


def test_a_short_remark_in_mid_turn_is_part_of_the_task():
    transcript = started().read("/a.py").prompt("also cap the percentage at fifty").read("/b.py")

    assert "cap the percentage" in under(transcript, "Current Task")


@pytest.mark.parametrize(
    "item", ["src/api/v{0}/part_{0}.py", "({0}) a_{0}/b_{0}", "{0}、修改第{0}页", "{0}.首页/第{0}项"]
)
def test_a_typed_list_is_not_taken_for_a_log(item):
    items = [item.format(number) for number in range(1, 25)]

    task = under(Transcript().prompt("Convert these:\n" + "\n".join(items)).read("/a.py"), "Current Task")

    assert all(one[-6:].replace("_", "") in task.replace("\\", "").replace("_", "") for one in items)


@pytest.mark.parametrize(
    ("text", "complains"),
    [
        ("No difference.", True),
        ("The problem persists.", True),
        ("I still get the wrong total", True),
        ("Funktioniert nicht.", True),
        ("Не помогло", True),
        ("还是一样的错误", True),
        ("同じエラーが出ます", True),
        ("No funciona", True),
        ("Great, that works. The docs are still on my list.", False),
        ("We still need a migration for it.", False),
        ("Add a test that guests can still pay.", False),
        ("还是用原来的颜色吧", False),
    ],
)
def test_a_complaint_is_told_from_praise_and_orders(text, complains):
    assert ledger_of(edited().prompt(text)).said()[-1].complains is complains


@pytest.mark.parametrize(
    ("report", "is_open"),
    [
        ("What's left:\n- the admin page", True),
        ("Outstanding:\n- the admin page", True),
        ("Nächste Schritte:\n- the admin page", True),
        ("残りの作業:\n・the admin page", True),
        ("I haven't touched the admin page yet.", True),
        ("I fixed the remaining issues:\n- the admin page", False),
        ("The layout of the admin page remains unchanged.", False),
        ("Nothing remains to do on the admin page.", False),
    ],
)
def test_what_a_report_leaves_open(report, is_open):
    assert ("admin page" in under(started().edit("/cart.py").reply(report), "Unfinished")) is is_open


def test_a_choice_does_not_outlive_second_thoughts():
    transcript = started().say("I'll keep `code_table` in Redis instead of Postgres.").read("/a.py")

    transcript.say("That doesn't hold: `code_table` needs transactions.").read("/b.py")

    assert "Redis" not in under(transcript, "Key Decisions")


@pytest.mark.parametrize(
    ("failing", "working", "is_a_way_round"),
    [
        ("docker-compose up -d", "docker compose up -d", True),
        ("pip install redis", "npm install", False),
        ("pytest", "npm test", False),
    ],
)
def test_a_way_round_does_the_same_thing(failing, working, is_a_way_round):
    transcript = started().shell(failing, MISSING.format(failing.split()[0]), code=127).shell(working, "3 passed")

    assert ("Works: " in under(transcript, "Ways Round This Machine")) is is_a_way_round


def test_a_stash_is_left_behind_when_the_line_fails_before_its_pop():
    output = "Saved working directory and index state WIP on main: 1a2b3c4 x\n1 failed in 0.1s"

    assert "Stashed" in under(started().shell("git stash && pytest && git stash pop", output, code=1), "Unfinished")


def test_a_branch_that_is_made_quietly_is_followed():
    assert "branch coupons" in under(started().shell("git checkout -q -b coupons"), "Current Role")


@pytest.mark.parametrize("text", ["No coupons are shown to guests.", "Next.js builds fail on the coupon page."])
def test_a_title_keeps_a_first_word_that_only_looks_like_filler(text):
    assert ledger_of(Transcript().prompt(text)).headline() == text


@pytest.mark.parametrize("text", ["请提交一下代码", "コミットしてください"])
def test_a_foreign_commit_this_is_no_title(text):
    transcript = Transcript().prompt("给结账页面添加折扣码功能").edit("/cart.py").reply().prompt(text)

    assert ledger_of(transcript).headline() == "给结账页面添加折扣码功能"
