import json

from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd.install.hooks.json_text import JsonText

words = st.text('a"\\{}[],: é\n', max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)


@st.composite
def documents(draw):
    value = {**draw(st.dictionaries(words, values, max_size=3)), "list": draw(st.lists(values, max_size=3))}
    text = json.dumps(value, indent=draw(st.sampled_from([None, 0, 2, 4, "\t"])), ensure_ascii=draw(st.booleans()))
    text = (text + draw(st.sampled_from(["", "\n"]))).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return draw(st.sampled_from(["", "\ufeff", " "])) + text


@given(documents(), values)
def test_removing_what_was_added_gives_back_every_byte(text, value):
    edited, old = JsonText(text), JsonText(text).value

    edited.add((), value, "ours")
    edited.add(("list",), value)
    assert edited.value == {**old, "list": [*old["list"], value], "ours": value}
    edited.remove(("ours",))
    edited.remove(("list", len(old["list"])))

    assert edited.text == text


@given(documents(), st.data())
def test_any_member_can_be_removed(text, data):
    edited = JsonText(text)
    expected = dict(edited.value)
    key = data.draw(st.sampled_from(list(expected)))

    edited.remove((key,))

    del expected[key]
    assert list(edited.value.items()) == list(expected.items())


def test_an_addition_follows_the_files_indentation_and_line_ends():
    edited = JsonText('{\r\n\t"a": [1.50,  2e3]\r\n}')

    edited.add((), {"c": 1}, "b")

    assert edited.text == '{\r\n\t"a": [1.50,  2e3],\r\n\t"b": {\r\n\t\t"c": 1\r\n\t}\r\n}'


def test_of_two_equal_keys_the_one_that_counts_is_edited():
    edited = JsonText('{"a": [1], "a": [2]}')

    edited.add(("a",), 3)

    assert edited.text == '{"a": [1], "a": [2, 3]}'
