"""Every credential here is assembled at run time, so that no scanner takes this file for a leak."""

import base64
import random
import textwrap

import pytest

from ctxwatchd.text.secrets import redact
from ctxwatchd.text.secrets.shapes import PREFIXES, SHAPES
from tests.support.secrets import ALPHANUMERIC, drawn, exposes, hexadecimal

RNG = random.Random(1)
BODY = drawn(RNG, ALPHANUMERIC, 48)
HEX = hexadecimal(RNG)
HEADER, FOOTER = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
LINES = textwrap.wrap(base64.b64encode(RNG.randbytes(247)).decode(), 64)
EXAMPLES = {
    "AWS": ("AKIA", "Q7" * 8),
    "JWT": ("", f"eyJ{BODY[:17]}.eyJ{BODY[17:30]}.{BODY}"),
    "Telegram": ("123456789:", f"AA{BODY[:33]}"),
    "Discord": ("", f"M{BODY[:24]}.{BODY[24:30]}.{BODY[:30]}"),
    "Mailchimp": ("", f"{HEX}-us12"),
    "Twilio": ("SK", HEX),
    "Terraform": ("", f"{BODY[:14]}.atlasv1.{BODY}"),
    "Entra": ("", f"{BODY[:3]}8Q~{BODY[:34]}"),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_key_of_a_known_shape_needs_no_label(name):
    opening, secret = EXAMPLES[name]

    assert not exposes(redact(f"Use {opening}{secret} there."), secret)


@pytest.mark.parametrize("prefix", PREFIXES)
def test_a_prefix_marks_a_key_only_before_a_random_body(prefix):
    assert redact(f"Use {prefix}{BODY} there.") == redact(f"Use {prefix}{HEX} there.") == "Use [redacted] there."
    assert "[redacted]" not in redact(f"Use {prefix}1234-fix-the-search-form there.")


@pytest.mark.parametrize("word", ["config.prod.{}", "{0}.{0}", "a\\n{}", "a\\nfile.{}", "é{}", "-{}", "見て{}です"])
def test_a_key_is_found_wherever_in_a_word_it_can_start(word):
    assert not exposes(redact(word.format(f"ghp_{BODY}")), BODY)


@pytest.mark.parametrize("between", ["\n", "\\n", " ", "\n    ", '\\n" +\n  "', "\n    12→", "\n+"])
@pytest.mark.parametrize(
    "parts",
    [
        [HEADER, *LINES, FOOTER],
        [HEADER, "Proc-Type: 4,ENCRYPTED", "", *LINES, FOOTER],
        [HEADER, *LINES[:3]],
        [*LINES[2:], FOOTER],
        ["Private-Lines: 3", *LINES[:3]],
    ],
    ids=["whole", "encrypted", "its start", "its end", "PuTTY"],
)
def test_a_private_key_goes_and_the_text_around_it_stays(parts, between):
    left = redact(f"Look:\n{between.join(parts)}\nNow fix the loader.")

    assert not any(exposes(left, line) for line in LINES)
    assert (left[:6], left[-20:]) == ("Look:\n", "\nNow fix the loader.")


@pytest.mark.parametrize(
    "text",
    [
        f"The file starts with {HEADER} and the parser fails on it. Then fix src/auth/loaders/PemLoader.py.",
        f'grep -l -- "{HEADER}" ~/.ssh/*\nNext, revert 9fceb02d0ae598e95dc970b74767f19372d61af8.',
        f"Strip {HEADER} and {FOOTER} before decoding.",
    ],
)
def test_a_mere_mention_of_a_private_key_stays(text):
    assert redact(text) == text
    assert redact(f"{text}\n{HEADER}\n{LINES[0]}\n{FOOTER}").startswith(text)
