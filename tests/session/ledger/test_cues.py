import pytest

from ctxwatchd.session.ledger import cues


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
    assert cues.CAUSE(text) is found


def test_an_opening_cue_counts_only_at_the_start():
    assert cues.ASSENT("Yes, and add a test")
    assert not cues.ASSENT("Make the prompt say yes")
