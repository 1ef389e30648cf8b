import pytest

from ctxwatchd.session.ledger.typed import Parts, parts_of

STEPS = "".join(f"{number}. You MUST always validate section {number} before going on.\n" for number in range(1, 13))


def test_plain_words_and_their_lists_are_all_typed():
    text = "Please change:\n- the `cart_total` rounding\n- the tax table in src/tax.py"

    assert parts_of(text) == Parts(text)


@pytest.mark.parametrize(
    "template",
    [f"Plan the feature with care.\n{STEPS}\nARGUMENTS: gift cards", f"## User Input\n```\ngift cards\n```\n{STEPS}"],
)
def test_of_a_template_only_the_argument_is_kept(template):
    assert parts_of(template)[:2] == ("gift cards", "template")


def test_a_pasted_trace_is_set_apart_and_told_by_its_error():
    frames = "".join(f'  File "/app/layer_{number}.py", line {number}, in run\n' for number in range(20))
    parts = parts_of(f"Checkout crashes for guests:\n\nTraceback (most recent call last):\n{frames}KeyError: 'user'")

    assert parts.words == "Checkout crashes for guests:"
    assert "KeyError: 'user'" in parts.pasted
    assert "layer_3" not in parts.pasted


def test_layout_tells_a_paste_in_any_language():
    parts = parts_of("ビルドが失敗します。\n```\nerror[E0425]: cannot find value `total`\n```")

    assert parts == Parts("ビルドが失敗します。", "typed", "error[E0425]: cannot find value `total`")


def test_an_apps_instructions_round_a_prompt_are_left_out():
    wrapped = f"<system_instruction>\nYou run inside an app.\n{STEPS}</system_instruction>\n\nAdd gift cards."

    assert parts_of(wrapped) == Parts("Add gift cards.")


def test_a_long_text_with_headings_is_a_document():
    assert parts_of(f"# Gift cards\n{STEPS}\n## Limits\n{STEPS}").form == "document"
