import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd.text import clean
from ctxwatchd.text.clean import printable, safe

BODY = "aB3dE6gH9" * 5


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


def test_only_text_without_a_secret_is_remembered_and_only_so_much():
    for number in range(2 * clean._MAX_HARMLESS):
        assert safe(f"src/file{number}.py", 80) == f"src/file{number}.py"
    assert [safe(f"ghp_{BODY}", 80) for _ in range(2)] == ["[redacted]"] * 2
    assert (safe("src/cart.py", 80), safe("src/cart.py", 5)) == ("src/cart.py", "src/…")

    assert 0 < len(clean._harmless) <= clean._MAX_HARMLESS
    assert hash(f"ghp_{BODY}") not in clean._harmless
