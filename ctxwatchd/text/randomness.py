"""Finds keys of no known shape, in no known syntax: a random-looking word soon after a word such as "key"."""

import re

_REACH_CHARS = 60  # from the cue to the word, on one line
_MAX_WORD_CHARS = 200
_MAX_PIECE_LENGTH = 2.7  # on average; random text breaks about every second character, and names every fifth
_CUE = re.compile(r"pass|pwd|secret|token|key|auth|credential|login")
_OTHER_CUE = re.compile(
    "密码|密钥|令牌|パスワード|トークン|비밀번호|пароль|токен|ключ|contraseña|kennwort|senha", re.IGNORECASE
)
# Not part of a path or a file's name, and not a commit.
_CANDIDATE = re.compile(r"(?<![\w/.+])(?![0-9a-f]{40}\b|\d{4}-\d\d-\d\d)[A-Za-z0-9][\w+/-]{15,200}+(?!\.\w)", re.ASCII)
_PIECE = re.compile(r"[A-Z]?[a-z]++|[A-Z]++|\d++")


def random_words_near_cues(text: str, lowered: str, words: str) -> list[tuple[int, int]]:
    """`lowered` is the text in ASCII lower case, and `words` has a "w" for each character of a word."""
    spans: list[tuple[int, int]] = []
    end = 0
    while (start := words.find("w" * 15, end)) >= 0:
        end = words.find(" ", start) % (len(words) + 1)
        before = max(0, start - _REACH_CHARS)
        before = max(before, lowered.rfind("\n", before, start) + 1)
        if _CUE.search(lowered, before, start) or (not text.isascii() and _OTHER_CUE.search(text, before, start)):
            # Base64 has characters that end a word, so the key may have begun a little earlier.
            near = _CANDIDATE.finditer(text, before, end + _MAX_WORD_CHARS)
            spans += [
                word.span() for word in near if word.start() < end and word.end() > start and _looks_random(word[0])
            ]
    return spans


def _looks_random(word: str) -> bool:
    pieces = _PIECE.findall(word)
    length = sum(map(len, pieces))
    return length >= 16 and length < _MAX_PIECE_LENGTH * len(pieces) and not word.replace("-", "").isdigit()
