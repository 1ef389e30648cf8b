import pytest

from tests.support.claude import Transcript
from tests.support.notes import REFUSED, busy, ledger_of, started

NEXT = "Upgrade the Postgres driver to psycopg3."


def rules(transcript):
    return [(rule.text, rule.reach) for rule in ledger_of(transcript).rules.kept]


def said_during_work(*texts):
    transcript = started().edit("/cart.py").reply()
    for text in texts:
        transcript.prompt(text).edit("/cart.py").reply()
    return transcript


@pytest.mark.parametrize(
    "text",
    [
        "Use pnpm.",
        "fine, but don’t push",
        "Always run the linter before you commit.",
        "From now on write commit messages in the imperative.",
        "I prefer small functions over classes.",
        "Reply in German.",
        "ugh use rgb values, not palette indices",
        "no console logs!",
        "you don't have access to docker here",
        "Can we not commit the scratch files?",
        "始终用中文回答",
        "Nunca cambies el esquema de pagos.",
        "This project uses pnpm.",
        "I want you to ask before adding dependencies.",
        "No emojis in commit messages.",
        "I'll do the commits myself.",
        "Under no circumstances touch the billing schema.",
        "Always fix failing tests first.",
        "Responde en español.",
        "Antworte bitte auf Deutsch.",
        "Отвечай на русском.",
        "Никогда не меняй схему.",
        "以后都用 pnpm 安装依赖",
        "必ずテストを実行してください",
        "항상 한국어로 대답해줘",
    ],
)
def test_a_preference_or_a_way_of_working_outlasts_its_task(text):
    assert rules(busy(said_during_work(text), 12)) == [(text, "lasting")]


@pytest.mark.parametrize(
    "text",
    [
        "Leave the ranking of results as it is.",
        "Don't change the wording of the coupon form.",
        "Make sure that expired codes are refused.",
        "Keep it to the backend only.",
        "Don't push the coupon work yet.",
    ],
)
def test_a_constraint_on_one_task_retires_with_it(text):
    transcript = started().read("/a.py").prompt(text).edit("/cart.py").reply()
    assert rules(transcript) == [(text, "task")]

    assert rules(transcript.prompt(NEXT)) == []


@pytest.mark.parametrize(
    "text",
    [
        "yes, commit and push",
        "Go ahead and delete the old branch.",
        "You can force-push this time.",
        "I don't know why the total is wrong",
        "keep going",
        "I've only seen it once",
        "why don't we cache the totals?",
        "Should we always round up?",
        "The coupon form never loads for guests.",
        "The page doesn't load and the button is never shown.",
        "If two codes overlap then we should not continue.",
        "Update the tdd-check hook.",
        "Yes, commit and push, no need to ask.",
        "I prefer the second one.",
        "Use option B instead.",
        "The dialog opens but never closes.",
        "It works locally and always returns 500 on staging.",
        "No results.",
        "We use Stripe and the webhook is failing.",
        "El formulario nunca carga para los invitados.",
        "A página sempre mostra o total errado.",
        "Страница всегда показывает старую сумму.",
        "Der Dialog wird niemals geschlossen",
        "每次点击按钮页面都会崩溃",
        "用户不能登录",
        "保存すると必ず落ちる",
        "로그인하면 항상 느려요",
        "The docs say:\nNever call connect twice. Always close the pool.\n\nSo which is it?",
        "Look:\nnpm WARN deprecated left-pad: do not use this package\nnpm ERR! Never run it as root",
    ],
)
def test_a_permission_a_question_a_report_and_a_request_are_no_rules(text):
    assert rules(said_during_work(text)) == []


def test_a_preference_in_the_first_prompt_lasts_while_its_request_does_not():
    transcript = Transcript().prompt("Add discount codes to the checkout. Use uv for everything.").edit("/a.py").reply()

    assert rules(busy(transcript, 12)) == [("Use uv for everything.", "lasting")]


@pytest.mark.parametrize(
    ("first", "second", "standing"),
    [
        ("use npm", "never use npm", ["never use npm"]),
        ("Use npm.", "Use yarn instead of npm.", ["Use yarn instead of npm."]),
        ("Don't push anything.", "You can push now.", []),
        ("Never push to main.", "Push the fix to main.", ["Never push to main."]),
        ("Never touch the billing schema.", "Never touch the billing schema!", ["Never touch the billing schema!"]),
        ("Never touch the billing schema.", "Use pnpm.", ["Never touch the billing schema.", "Use pnpm."]),
        (
            "Never edit src/generated.",
            "Never edit src/vendor.",
            ["Never edit src/generated.", "Never edit src/vendor."],
        ),
        ("Don't use mocks.", "You can use the cache.", ["Don't use mocks."]),
        ("Don't commit.", "ok, commit this one", ["Don't commit."]),
        ("Don't use mocks.", "Mocks are fine now.", []),
        ("Reply in German.", "Reply in English.", ["Reply in English."]),
        ("Use npm.", "We switched to pnpm.", ["We switched to pnpm."]),
        ("不要提交代码", "以后可以提交代码", []),
    ],
)
def test_a_rule_that_is_reversed_or_restated_goes(first, second, standing):
    assert [text for text, _ in rules(said_during_work(first, second))] == standing


def test_changes_asked_of_a_plan_bind_the_work_that_follows():
    transcript = started().call("ExitPlanMode", {"plan": "# Coupons\n\n1. Add a table"})
    transcript.result(REFUSED + "- name the table vouchers\n- codes expire after a month", error=True)

    assert rules(transcript) == [("name the table vouchers", "task"), ("codes expire after a month", "task")]


def test_an_offer_that_was_declined_is_kept_with_the_offer():
    transcript = started().reply("The codes work. Shall I also turn on the nightly cleanup job?")
    transcript.turn("no, don't enable it", "All right, it stays off.")

    (rule,) = ledger_of(busy(transcript, 12)).rules.kept

    assert rule.text == "no, don't enable it"
    assert "nightly cleanup job?" in rule.answering


def test_an_option_that_is_picked_is_no_preference():
    assert rules(started().reply("1. In Redis\n2. In a table\n\nWhich?").turn("I prefer 2")) == []


def test_orders_in_a_pasted_document_are_not_the_users():
    document = "".join(f"## Part {number}\nNever skip step {number}. {'More prose. ' * 20}\n" for number in range(8))

    assert rules(said_during_work(document)) == []


def test_a_wrappers_boilerplate_is_neither_a_rule_nor_a_dropped_instruction():
    wrapper = "".join(f"Never leave the sandbox folder number {number} while you work on it.\n" for number in range(8))
    transcript = Transcript()
    for task in ("Add discount codes.", "Add gift cards."):
        transcript.prompt(f"{wrapper}\n{task}").edit("/a.py").reply()

    ledger = ledger_of(transcript.compact("The user wants gift cards in a.py."))

    assert ledger.rules.kept == []
    assert ledger.dropped == []


@pytest.mark.parametrize(
    ("text", "reply", "is_rule"),
    [
        ("The staging database belongs to the data team, hands off.", "Understood.", True),
        ("Piszemy testy przed każdą zmianą kodu.", "Understood.", True),
        ("I merged the coupon branch into staging.", "Got it.", False),
        ("谢谢你的帮助，我们明天再见", "好的，明天见。", False),
        ("Stop, the company VPN is down.", "Understood.", False),
    ],
)
def test_an_acknowledgement_marks_a_rule_but_not_news_or_thanks(text, reply, is_rule):
    assert rules(said_during_work().turn(text, reply)) == [(text, "lasting")] * is_rule


def test_one_action_asked_for_in_place_of_a_refused_call_is_no_rule():
    transcript = started().call("Bash", {"command": "pytest"}).result(REFUSED + "commit and push", error=True)

    assert rules(transcript) == []


def test_a_constraint_binds_again_if_the_next_request_turns_out_to_be_about_the_same_files():
    def moved_on():
        return said_during_work("Don't change the wording of the discount form.").prompt(NEXT)

    assert rules(moved_on().edit("/db.py")) == []
    assert rules(moved_on().edit("/cart.py")) == [("Don't change the wording of the discount form.", "task")]
