"""Secrets that a label or their place gives away. The texts are in `labelled.txt` and `harmless.txt`."""

import random
import string
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd.text.secrets import redact
from tests.support.secrets import SYMBOLS, drawn, exposes, filled, generated, samples


@pytest.mark.parametrize("sample", samples("labelled.txt"))
def test_a_secret_is_blanked_alone_and_inside_other_text(sample):
    for text, secret in filled(sample, random.Random(sample)):
        inside = redact(f"Before.\n{text}\n\nAnd after.")

        assert not exposes(redact(text), secret)
        assert not exposes(inside, secret)
        assert (inside[:8], inside[-12:]) == ("Before.\n", "\n\nAnd after.")
        assert redact(inside) == inside


@pytest.mark.parametrize("text", samples("harmless.txt"))
def test_harmless_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("symbols", [*SYMBOLS, string.punctuation])
@pytest.mark.parametrize(
    "around", ["DB_PASSWORD=%s", 'DB_PASSWORD="%s"', "export DB_PASSWORD='%s'", "password: %s", '{"password": "%s"}']
)
def test_no_generated_password_is_taken_for_code_or_a_placeholder(around, symbols):
    rng = random.Random(around + symbols)
    passwords = [generated(rng, symbols) for _ in range(300)]

    assert [password for password in passwords if exposes(redact(around % password), password)] == []


@pytest.mark.parametrize("opening", [*"$<{[(%*=,@:#", "${", "$(", "{{", "kax(", "Kax<", "self."])
def test_a_password_may_open_as_code_does(opening):
    password = opening + "q7Z&p2LxV9#mK"

    assert not exposes(redact(f'DB_PASSWORD="{password}"'), password)
    assert not exposes(redact(f"DB_PASSWORD={password}"), password)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('{"user":"app","password":"two words","host":"db"}', '{"user":"app","password":"[redacted]","host":"db"}'),
        ("user=app&password=tiger42&next=home", "user=app&password=[redacted]&next=home"),
        ("Server=db;Pwd=tiger42;Database=shop", "Server=db;Pwd=[redacted];Database=shop"),
        ("${DB_PASSWORD:-tiger42} make", "${DB_PASSWORD:-[redacted]} make"),
        ("user,password,host\napp,tiger42,db\nThat is all.", "user,password,host\napp,[redacted],db\nThat is all."),
        ("The password is tiger42. Use it for db2.", "The password is [redacted]. Use it for db2."),
        ("passphrase: otter maple tiger harbor\nhost: db", "passphrase: [redacted]\nhost: db"),
        ("app:tiger42@tcp(db:3306)/shop", "app:[redacted]@tcp(db:3306)/shop"),
        ("密码是tiger42，请连接", "密码是[redacted]，请连接"),
        ("İİİ Şifre: tiger42 ok", "İİİ Şifre: [redacted] ok"),
        ("DB_PASSWORD=SUPER_SECRET API_KEY=482193", "DB_PASSWORD=[redacted] API_KEY=[redacted]"),
        ("password: 'my secret phrase'", "password: '[redacted]'"),
        ("PIN: 4821", "PIN: [redacted]"),
    ],
)
def test_only_the_secret_goes(text, left):
    assert redact(text) == left


_PIECES = ["password", "PW", "key", "密码", "token", "a1B2c3", "://", " -p", "echo ", "value", "name", "${", "ß", "İ"]


@given(st.lists(st.sampled_from([*_PIECES, *" \n\t=:,|\"'`\\<>/@(){}-"]) | st.characters(), max_size=30).map("".join))
def test_any_text_is_only_ever_shortened_in_place(text):
    rest = iter(text)

    assert all(character in rest for character in redact(text).replace("[redacted]", ""))


def test_defaults_nested_without_end_do_not_exhaust_the_stack():
    assert redact('"${PASSWORD:-' * 2_000).startswith('"${PASSWORD:-')


@pytest.mark.parametrize("around", ["PINECONE_KEY=%s", "GET /v1?access_token=%s&q=1", "api_token: 12|%s"])
def test_a_key_may_be_a_uuid(around):
    secret = str(uuid.UUID(int=random.Random(around).getrandbits(128)))

    assert not exposes(redact(around % secret), secret)


@pytest.mark.parametrize("password", ["meadow#2024", "meadowlark!"])
def test_a_stated_password_may_be_a_word_with_a_symbol(password):
    assert redact(f"The password is {password}") == "The password is [redacted]"


def test_a_key_after_login_may_be_as_long_as_a_commit_s_id():
    assert redact(f"wandb login {drawn(random.Random(1), '0123456789abcdef', 40)}") == "wandb login [redacted]"


@pytest.mark.parametrize("password", ["Meadow#2024", "Meadow_2024", "otter-maple-tiger", "Otter-Maple-Tiger"])
@pytest.mark.parametrize(
    "around", ["The password for the staging database is %s", "password=%s host=db", "user: app\npass: %s"]
)
def test_a_password_may_look_like_an_issue_or_a_name(around, password):
    assert redact(around % password) == around % "[redacted]"
