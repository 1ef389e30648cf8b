import random

import msgspec
import pytest

from ctxwatchd.text.secrets.answers import Answers
from tests.support.secrets import MAKERS, exposes, generated, key


def asked(question):
    answers = Answers()
    answers.hear(question)
    return answers


@pytest.mark.parametrize(
    "question",
    [
        "I cannot connect. What is the password?",
        "What's the admin password for db.internal? I will not store it.",
        "Please paste the database password here.",
        "I need the `DB_PASSWORD` to go on.",
        "Which password should I use?",
        "What should I use for the password?",
        "Sudo password:",
        "Wie lautet das Passwort?",
        "¿Cuál es la contraseña?",
        "Какой пароль от базы?",
        "请提供数据库的密码。",
    ],
)
@pytest.mark.parametrize("answer", ["%s", "`%s`", "it's %s", "Sure, use %s\n"])
def test_the_answer_to_a_request_for_a_password_is_blanked(question, answer):
    rng = random.Random(question + answer)

    for secret in (make(rng) for make in MAKERS["<word>"]):
        assert not exposes(asked(question).to_prompt(answer % secret), secret)


def test_the_rest_of_an_answer_stays():
    answer = asked("What is the password?").to_prompt("tiger42, and then deploy v1.2 to staging")

    assert answer == "[redacted], and then deploy v1.2 to staging"


def test_a_key_needs_only_a_question_that_speaks_of_it_and_a_generated_password_none():
    rng = random.Random(1)

    assert asked("The API key was refused. Can you check?").to_prompt(key(rng)) == "[redacted]"
    assert asked("Done.").to_prompt(generated(rng)) == "[redacted]"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the password?", "skip"),
        ("What is the password?", "continue"),
        ("What is the password?", "/compact"),
        ("What is the password?", "It is in .env, read it from there"),
        ("Do you have the password?", "no"),
        ("Which hash for the password?", "scrypt"),
        ("What about the password: bcrypt or scrypt?", "bcrypt"),
        ("What is the password policy?", "strict"),
        ("Where should I keep the password?", "keychain"),
        ("What is the name of the secret?", "db-main2"),
        ("I fixed the password form. Which commit should I revert?", "9fceb02"),
        ("Which branch?", "release2"),
        ("Wie soll ich das Passwort speichern?", "verschlüsselt"),
    ],
)
def test_any_other_answer_stays(question, answer):
    assert asked(question).to_prompt(answer) == answer


def test_a_question_lasts_until_the_agent_speaks_again():
    answers = asked("What is the password?")

    assert [answers.to_prompt(text) for text in ("wait", "tiger42")] == ["wait", "[redacted]"]
    answers.hear("Thanks. Which branch?")
    assert answers.to_prompt("release2") == "release2"


def test_each_answer_of_a_question_tool_is_judged_by_its_own_question():
    text = "Which database? → postgres\nWhat is its password? → ottermaple\ndb_password → tiger42"

    assert Answers().to_tool(text) == text.replace("ottermaple", "[redacted]").replace("tiger42", "[redacted]")
    assert asked("Enter the password").to_tool("ottermaple") == "[redacted]"


def test_a_secret_that_was_given_is_known_again_without_being_kept():
    answers = asked("What is the password?")
    answers.to_prompt("ottermaple")
    stored = msgspec.msgpack.encode(answers)

    later = msgspec.msgpack.decode(stored, type=Answers).safe("./login.sh 'ottermaple' ottermaples", 100)

    assert later == "./login.sh '[redacted]' ottermaples"
    assert b"otter" not in stored
