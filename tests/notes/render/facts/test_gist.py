from ctxwatchd.notes.render.facts.gist import MEMO, Memo, gist
from tests.support.notes import busy, note_of, started


def later_is_better(parts, marks, kind):
    return [1.0 + index for index in range(len(parts))]


def test_the_best_sentences_come_with_those_that_they_need():
    lines = gist(
        "All is well here.\n\nNot done yet:\n- the first backfill\n- the second backfill", later_is_better, "", 1
    )

    assert [line.text for line in lines] == ["Not done yet:", "the second backfill"]


def test_a_note_is_the_same_whatever_is_remembered():
    transcript = busy(started(), 20).compact("1. Pending Tasks:\n   - Backfill coupon_usage rows")
    note_of(transcript)
    warm = note_of(busy(transcript, 3))
    assert MEMO.size

    MEMO.clear()

    assert note_of(transcript) == warm


def test_the_memo_stays_within_its_limit_by_forgetting_what_is_not_used():
    memo, lines = Memo(2_000), gist("The `cart_total` is cached.", later_is_better, "", 1)
    for number in range(100):
        memo.put(b"%d" % number, lines)
        assert memo.get(b"0") == lines

    assert memo.size <= 2_000
    assert memo.get(b"1") is None
