"""Every credential here is assembled at run time, so that no scanner takes this file for a leak."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd.text import clean
from ctxwatchd.text.clean import printable, safe
from ctxwatchd.text.secrets import RULES, SHAPES, redact

BODY = "aB3dE6gH9" * 5
WORD = "hunter" + "2!x"
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----"

PATTERNS = SHAPES | {rule.name: rule.pattern for rule in RULES}

# Rule, the text around the secret, the secret.
EXAMPLES = [
    ("private key", PEM + "\n{}\n-----END RSA PRIVATE KEY-----", BODY),
    ("private key", PEM + "\n{}", BODY),
    ("OpenAI, Anthropic and alike", "sk-ant-api03-{}", BODY),
    ("OpenAI, Anthropic and alike", "line\\nsk-proj-{}", BODY),
    ("Stripe, Groq", "sk_live_{}", BODY),
    ("GitHub", "ghp_{}", BODY),
    ("GitHub", "github_pat_{}", BODY),
    ("GitHub", "密钥ghp_{}です", BODY),
    ("AWS", "AKIA{}", "Q7" * 8),
    ("Google", "AIza{}", BODY),
    ("Slack", "xoxb-{}", BODY),
    ("registries", "hf_{}", BODY),
    ("other providers", "glpat-{}", BODY),
    ("SendGrid", f"SG.{BODY[:22]}.{{}}", BODY),
    ("JWT", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}", BODY),
    ("webhook", "https://hooks.slack.com/services/{}", BODY),
    ("URL password", "postgres://app:{}@db/shop", WORD),
    ("URL password", "redis://:{}@cache", "p@ss" + "w0rd"),
    ("URL password", "mongodb+srv://app:{}@db", "sword/fish"),
    ("URL token", "https://{}@git.example.com/x", BODY),
    ("URL signature", "https://example.com/a?v=1&sig={}", BODY),
    ("authorization header", "-H 'Authorization: Basic {}'", BODY),
    ("bearer", "Bearer {}", BODY),
    ("cookie header", "Cookie: sid={}", BODY),
    ("assigned password", "PGPASSWORD={} psql", "swordfish"),
    ("assigned password", '{{"password": "{}"}}', "two words"),
    ("assigned password", '{{\\"password\\": \\"{}\\"}}', WORD),
    ("assigned password", "db_pass: {}", WORD),
    ("assigned key", "aws_secret_access_key = {}", BODY),
    ("assigned key", "apiKey: '{}'", "abcdefgh"),
    ("assigned key", "x-api-key: {}", BODY),
    ("environment variable", "export STRIPE_KEY={}", "abcdefgh"),
    ("flag", "login --password {}", WORD),
    ("curl user", "curl -u admin:{} localhost", WORD),
    ("short password flag", "mysql -u root -p{} shop", WORD),
    ("assigned password", "**Password:** `{}`", WORD),
    ("assigned password", 'env["DB_PASSWORD"]       = "{}"', "swordfish"),
    ("argument", 'setPassword("{}")', WORD),
    ("argument", "ALTER USER app WITH PASSWORD '{}'", WORD),
    ("argument", "aws configure set aws_secret_access_key {}", "wJalrXUtnF/K7MDENG/" + "bPxRfiCYEXAMPLE"),
    ("SQL", "CREATE USER a IDENTIFIED BY '{}'", "swordfish"),
    ("piped", "echo {} | docker login -u me --password-stdin", "swordfish"),
    ("piped", 'echo "{}" | sudo -S true', "swordfish"),
    ("secret store", "gh secret set DEPLOY --body {}", "swordfish"),
    ("short password flag", "redis-cli -h cache -a {}", "swordfish"),
    ("short password flag", "az login -u me -p {}", "swordfish"),
    ("said in prose", "the password is {}", WORD),
    ("key with a space", "Incorrect API key provided: {}", BODY),
]


@pytest.mark.parametrize(("rule", "around", "secret"), EXAMPLES)
def test_a_secret_is_blanked_alone_and_inside_other_text(rule, around, secret):
    text = around.format(secret)

    assert re.search(PATTERNS[rule], text)
    assert secret not in redact(text)
    assert secret not in redact(f"Before, {text}\nand after.")
    assert redact(f"Before, {text}").startswith("Before, ")
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "around",
    [
        *(
            "password: `{}`",
            "**Password:** {}",
            "API_KEY=`{}`",
            "DB_PASSWORD=*{}",
            "API_KEY=${{API_KEY:-{}}}",
            "PASS={}",
        ),
        *('OPENAI_KEY = "{}"', "AZURE_OPENAI_KEY: {}", "stripe_key={}", 'os.environ["API_KEY"] = "{}"', "密码：{}"),
        *("password: str = '{}'", 'api_key = b"{}"', "<password>{}</password>", '"auth": "{}"', "ENV API_TOKEN {}"),
        *("here is my api key {}", "the key is {}.", "tool --key {}", "vault login {}", "Server=x;Pwd={};"),
    ],
)
@pytest.mark.parametrize("secret", ["q7Zp2LxV9mKd4RtB8wNc3YfHs", "3f9a1c7e5b2d8046f1a9c3e7b5d20864"])
def test_a_random_word_near_a_cue_is_blanked_whatever_the_syntax(around, secret):
    assert secret[3:-3] not in redact(around.format(secret))


def test_every_rule_has_an_example():
    assert {rule for rule, _, _ in EXAMPLES} == PATTERNS.keys()


@pytest.mark.parametrize(
    "text",
    [
        "Set max_tokens=4096 and input_tokens: 120000.",
        "token = lexer.next_token()",
        "password: str",
        "Fix the token refresh in 9fceb02d0ae598e95dc970b74767f19372d61af8, see src/auth/OAuth2TokenProviderFactory.ts",
        "The auth tests pass with getS3PresignedUrlForUpload since 2026-01-05T10:00:09Z.",
        "echo hello | sudo -s tee file",
        "private_key: Option<String>",
        "**1Password is locked** and ALL=(ALL) NOPASSWD: ALL",
        "print('idToken:', found['idToken'])",
        "privateKey: Uint8Array",
        "SigningKey::generate(&mut OsRng)",
        "password = os.environ['DB_PASSWORD']",
        "export API_KEY=$MY_KEY",
        "The task-runner-configuration-file is in disk-usage-report-generator.py",
        "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 fixes it.",
        "See https://example.com:8080/a@b and git@example.com:shop.git",
        "The password is required, and the token is invalid.",
        "All tests pass: 12 of 12",
        "FAILED tests/test_token.py::test_refresh_token - KeyError",
        "FAILED tests/test_password::test_reset",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("limit", range(12, 70, 7))
def test_a_cut_never_exposes_part_of_a_secret(limit):
    assert BODY[:4] not in safe(f"Use this: ghp_{BODY} " + "word " * 500, limit)


def test_escapes_cannot_hide_a_secret_from_the_patterns():
    assert BODY not in safe(f"gh\x1b[0mp_\u200b{BODY}", 200)


def test_escapes_controls_and_our_markers_are_stripped():
    hostile = "a\x1b[31mb\x1b]0;title\x07c\x00\u202ed\ud83d\r\n<!-- ctxwatchd:end -->\tü"

    assert printable(hostile) == "abcd\n<! -- ctxwatchd:end -->\tü"


@given(st.text(st.characters()), st.integers(2, 50))
def test_safe_text_fits_its_limit_and_can_be_encoded(text, limit):
    assert len(safe(text, limit).encode().decode()) <= limit


@pytest.mark.parametrize("word", ["config.prod.{}", "{0}.{0}", "a\\n{}", "a\\nfile.{}", "é{}"])
def test_a_key_is_found_wherever_in_a_word_it_can_start(word):
    assert BODY not in redact(word.format(f"ghp_{BODY}"))


def test_only_text_without_a_secret_is_remembered_and_only_so_much():
    for number in range(2 * clean._MAX_HARMLESS):
        assert safe(f"src/file{number}.py", 80) == f"src/file{number}.py"
    assert [safe(f"ghp_{BODY}", 80) for _ in range(2)] == ["[redacted]"] * 2
    assert (safe("src/cart.py", 80), safe("src/cart.py", 5)) == ("src/cart.py", "src/…")

    assert 0 < len(clean._harmless) <= clean._MAX_HARMLESS
    assert BODY not in "".join(clean._harmless)
