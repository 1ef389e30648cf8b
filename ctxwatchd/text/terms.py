"""The words by which two pieces of text are compared, in any script."""

import re
from collections.abc import Collection
from functools import cache

_STEM_CHARS = 6  # a crude stemmer that needs no dictionary
_MIN_WORD_CHARS = 4  # shorter words are mostly grammar

_DENSE = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts whose words are short or not spaced
_ASCII_TOKEN = re.compile(r"#\d++|\w++(?:[.:-]\w++)*+", re.ASCII)
_IS_NAME = re.compile(r"[_.:#]|\d\D|\D\d|\d{3}|[a-z][A-Z]|[A-Z]{3}")


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A token, and a character of a dense script. Ranges this wide are slow to compile, so that waits."""
    word = rf"[^\W{_DENSE}]++"
    return re.compile(rf"[{_DENSE}]++|#\d++|{word}(?:[.:-]{word})*+"), re.compile(f"[{_DENSE}]")


def terms(text: str) -> dict[str, bool]:
    """Each term, and whether it is a name from code: an identifier, a file, a number, an id."""
    found: dict[str, bool] = {}
    for token in (_ASCII_TOKEN if text.isascii() else _patterns()[0]).findall(text):
        if not token.isascii() and _patterns()[1].match(token):
            found.update((token[start : start + 2], False) for start in range(len(token) - 1))
        elif not (token.isalpha() and token.islower()) and _IS_NAME.search(token):
            found[token.lower()] = True
        elif len(token) >= _MIN_WORD_CHARS:
            found.setdefault(token.lower() if "-" in token else token[:_STEM_CHARS].lower(), False)
    return found


def share_in(part: Collection[str], whole: Collection[str]) -> float:
    """How much of `part` occurs in `whole`, from 0 to 1."""
    return sum(term in whole for term in part) / len(part) if part else 0.0
