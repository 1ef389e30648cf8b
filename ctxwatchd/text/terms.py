"""The words by which two pieces of text are compared, in any script."""

import re
from collections.abc import Collection
from functools import cache

_STEM_CHARS = 6  # a crude stemmer that needs no dictionary
_MIN_WORD_CHARS = 4  # shorter words are mostly grammar

_SUBJECT_CHARS = 1_500
_COMMON_WORDS = (
    "please should would could there their these those this that with what when where which have does make just also "
    "then them they from into some more need want like look check thanks okay right think again about only file files "
    "code change changes update test tests work working using used commit push merge rebase branch main master sure "
    "before after first last next other same still well will been were your here even maybe something actually since "
    "because much very doesn didn really going added done fixed issue problem everything anything "
    "bitte danke jetzt auch noch diese favor gracias ahora esto para también agora isso também obrigado merci "
    "maintenant plaît pour пожалуйста спасибо теперь закоммить ещё"
)
_COMMON_PHRASES = re.compile(
    "请|帮我|一下|现在|这个|谢谢|提交|代码|还?在吗|(?:して)?ください|お願いします"
    "|ありがとう|コミット(?:して)?|해 ?(?:주세요|줘)|커밋"
)

_DENSE = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts whose words are short or not spaced
_ASCII_TOKEN = re.compile(r"#\d++|\w++(?>(?:[.:-]\w++)*)", re.ASCII)
_FOREIGN_LETTER = re.compile(r"[^\x00-\x7f](?<=\w)")
_IS_NAME = re.compile(r"[_.:#]|\d\D|\D\d|\d{3}|[a-z][A-Z]|[A-Z]{3}")


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A token, and a character of a dense script. Ranges this wide are slow to compile, so that waits."""
    word = rf"[^\W{_DENSE}]++"
    return re.compile(rf"[{_DENSE}]++|#\d++|{word}(?>(?:[.:-]{word})*)"), re.compile(f"[{_DENSE}]")


def words_and_names(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """The terms in two parts: plain words, and names from code such as an identifier, a file, a number or an id."""
    words, names = _split(text)
    return frozenset(words), frozenset(names)


def terms(text: str) -> dict[str, bool]:
    """Each term, and whether it is a name from code."""
    words, names = _split(text)
    return dict.fromkeys(words, False) | dict.fromkeys(names, True)


def _split(text: str) -> tuple[list[str], list[str]]:
    words: list[str] = []
    names: list[str] = []
    plain = text.isascii() or not _FOREIGN_LETTER.search(text)
    for token in (_ASCII_TOKEN if plain else _patterns()[0]).findall(text):
        if token.isalpha() and (token.islower() or token.istitle()):
            if len(token) >= _MIN_WORD_CHARS:
                words.append(token[:_STEM_CHARS].lower())
        elif not plain and _patterns()[1].match(token):
            words += (token[start : start + 2] for start in range(len(token) - 1))
        elif _IS_NAME.search(token):
            names.append(token.lower())
        elif len(token) >= _MIN_WORD_CHARS:
            words.append(token.lower() if "-" in token else token[:_STEM_CHARS].lower())
    return words, names


def share_in(part: Collection[str], whole: Collection[str]) -> float:
    """How much of `part` occurs in `whole`, from 0 to 1."""
    return sum(map(whole.__contains__, part)) / len(part) if part else 0.0


def subject_of(text: str) -> dict[str, bool]:
    """Its terms, less those that any request may hold. Beyond English, only courtesies and the like are known."""
    common, text = _common(), text[:_SUBJECT_CHARS]
    found = terms(text if text.isascii() else _COMMON_PHRASES.sub(" ", text))
    return {term: is_name for term, is_name in found.items() if term not in common}


@cache
def _common() -> frozenset[str]:
    return frozenset(terms(_COMMON_WORDS))
