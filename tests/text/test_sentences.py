import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd.text.sentences import pieces, sentences, shorten, without_code


def texts(prose):
    return [sentence.text for sentence in sentences(prose)]


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ("It reads app.py. Then it stops!", ["It reads app.py.", "Then it stops!"]),
        ("Pick one, e.g. Redis. Or none.", ["Pick one, e.g. Redis.", "Or none."]),
        ("Run `echo a. b` first. Then go.", ["Run `echo a. b` first.", "Then go."]),
        ("缓存过期了。请重新构建！", ["缓存过期了。", "请重新构建！"]),
        ("The **cause** is in [the loader](https://example.com/a).", ["The cause is in the loader."]),
        ("Match **/*.py and src/**/x.", ["Match **/*.py and src/**/x."]),
        ("| Name | Value |\n|---|---|\n| port | 80 |", ["port | 80"]),
        (
            "The scanner stops creating placeholders for any project that has a\nsession on disk. Odd.",
            ["The scanner stops creating placeholders for any project that has a session on disk.", "Odd."],
        ),
    ],
)
def test_prose_splits_where_a_reader_would(prose, expected):
    assert texts(prose) == expected


def test_a_list_item_knows_the_line_that_introduces_it():
    found = sentences("Not done yet:\n- the migration\n- the docs\n\nEverything else works.")

    assert [sentence.lead for sentence in found] == [-1, 0, 0, -1]


def test_a_line_that_introduced_dropped_code_does_not_introduce_what_follows():
    found = sentences("The log shows:\n```\n" + "noise\n" * 200 + "```\nRestart the API.")

    assert [(sentence.text, sentence.lead) for sentence in found] == [
        ("The log shows: […]", -1),
        ("Restart the API.", -1),
    ]


def test_short_code_stays_and_an_unclosed_fence_loses_nothing():
    assert without_code("Run:\n```sh\n# all of them\nmake test\n```\nDone.") == "Run:\n`make test`\nDone."
    assert without_code("See:\n```\nnever touch prod") == "See:\nnever touch prod"


def test_text_is_shortened_at_the_end_of_a_sentence_else_of_a_word():
    assert shorten("The cache was stale. Clearing it fixed the build for good.", 40) == "The cache was stale. …"
    assert shorten("one two three four five six seven", 20) == "one two three four…"


@given(st.text(st.sampled_from("ab .!:`*#|-\n1)。"), max_size=200), st.integers(1, 80))
def test_any_text_splits_and_shortens_within_its_limit(text, limit):
    assert len(shorten(text, limit)) <= limit
    assert all(sentence.lead < index for index, sentence in enumerate(sentences(text)))
    assert "".join("".join(pieces(text)).split()) == "".join(text.split())
