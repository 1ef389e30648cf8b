import pytest

from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.messages import is_rule


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Root cause: a stale cache", True),
        ("That’s why it hangs", True),
        ("原因是缓存", True),
        ("the root of it", False),
    ],
)
def test_a_cue_is_found_as_whole_words_in_any_case(text, found):
    assert bool(cues.marks(text) & cues.CAUSE) is found


@pytest.mark.parametrize("text", ["Use pnpm.", "fine, but don’t push", "Important: tabs", "it should only read"])
def test_a_rule_is_told_by_its_wording(text):
    assert is_rule(text)


@pytest.mark.parametrize(
    "text", ["I don't know", "keep going", "we use pnpm", "I've only seen it once", "why don't we?"]
)
def test_the_same_words_in_a_description_make_no_rule(text):
    assert not is_rule(text)
