import pytest

from ctxwatchd.tokens.estimate import BYTES_PER_TOKEN, from_length


def test_latin_text_counts_by_its_bytes():
    assert from_length("") == 0
    assert from_length("for " * 300) == int(1_200 / BYTES_PER_TOKEN)


def test_a_few_wide_characters_count_by_their_bytes():
    assert from_length("    12→return total\n" * 300) == int(6_600 / BYTES_PER_TOKEN)


@pytest.mark.parametrize("word", ["слово ", "λόγος ", "كلمات "])
def test_a_letter_of_another_alphabet_costs_one_and_a_half_latin_ones(word):
    assert from_length(word * 100) == from_length("a" * 750 + " " * 100)


@pytest.mark.parametrize("text", ["上下文窗口", "コンテクス", "컨텍스트창"])
def test_an_ideograph_or_syllable_costs_three_latin_letters(text):
    assert from_length(text * 100) == from_length("abc" * 500)


def test_lone_surrogates_are_counted_and_raise_nothing():
    assert from_length("\ud83d" * 30 + "я" * 30) == from_length("a" * 75)
