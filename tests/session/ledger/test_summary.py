import pytest

from ctxwatchd.session.ledger.summary import parts_of


@pytest.mark.parametrize(
    "text",
    [
        "1. Primary Request and Intent:\n   - coupons\n7. Pending Tasks:\n   - the form",
        "## Goal\ncoupons\n\n## Remaining work\nthe form",
        "<overall_goal>\ncoupons\n</overall_goal>\n<task_state>\nthe form\n</task_state>",
    ],
)
def test_each_style_of_heading_gives_the_same_topics(text):
    assert [(part.topic, part.text.strip(" -")) for part in parts_of(text)] == [
        ("goal", "coupons"),
        ("pending", "the form"),
    ]


def test_a_summary_without_headings_is_kept_whole():
    assert [(part.topic, part.text) for part in parts_of("クーポンを追加中。")] == [("other", "クーポンを追加中。")]


def test_a_long_section_cannot_push_out_the_pending_work_after_it():
    parts = parts_of("## Files\n" + "- a file that was read\n" * 2_000 + "## Pending\n- the form")

    assert parts[-1].text == "- the form"
    assert sum(len(part.text) for part in parts) <= 12_000
