import os
import shutil

import pytest
from tiktoken_ext import openai_public

from ctxwatchd.tokens import vocabulary
from ctxwatchd.tokens.vocabulary import Vocabulary
from tests.support.vocabulary import real_vocabulary


@pytest.fixture(scope="module")
def loaded():
    return Vocabulary(real_vocabulary())


def test_the_address_hash_and_pattern_are_tiktokens_own(monkeypatch):
    asked = []
    monkeypatch.setattr(
        openai_public, "load_tiktoken_bpe", lambda url, expected_hash: asked.append((url, expected_hash))
    )

    assert openai_public.cl100k_base()["pat_str"] == vocabulary._PATTERN
    assert asked == [(vocabulary.URL, vocabulary.SHA256)]


@pytest.mark.parametrize(
    ("text", "tokens"), [("", 0), ("hello world", 2), ("tiktoken is great!", 6), ("<|endoftext|>", 7)]
)
def test_counts_are_those_of_cl100k_and_special_tokens_are_ordinary_text(loaded, text, tokens):
    assert loaded.count(text) == tokens


def test_text_that_panics_the_encoder_is_counted(loaded):
    assert 1_000 < loaded.count(" " * 1_000_000 + "x") < 20_000
    assert loaded.count("a\ud83d") == 2


def test_a_missing_or_damaged_file_counts_nothing_and_a_good_one_is_noticed_later(home):
    path = home / "vocabulary"
    counter = Vocabulary(path)
    assert counter.count("hello world") is None
    path.write_bytes(real_vocabulary().read_bytes()[:-10])
    os.utime(path, (1, 1))
    assert counter.count("hello world") is None

    shutil.copyfile(real_vocabulary(), path)

    assert counter.count("hello world") == 2
