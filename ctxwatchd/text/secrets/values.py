"""Where a value ends, and how much it looks like a secret. This module knows no labels."""

import re
from enum import IntEnum
from itertools import filterfalse
from typing import TypeAlias

from msgspec import Struct

REDACTED = "[redacted]"
Span: TypeAlias = tuple[int, int]

# What a value is made of. Chinese, Japanese, Korean and Thai put no space after one, so their letters end it.
SPACED = "!-~\xa1-\u06ff\u1e00-\u1fff\u2010-\u2027●"
MAX_VALUE_CHARS = 4_000
JUDGED_CHARS = 200  # of a longer value, the start tells enough
_MIN_RANDOM_CHARS = 16
_MAX_PIECE_LENGTH = 2.7  # on average; random text breaks about every second character, and names every fifth


class Look(IntEnum):
    """In rising order of suspicion."""

    NOTHING = 0  # a placeholder, a reference to a secret, or code
    PLAIN = 1  # could be a password, but is more often a word, a name, a number or a path
    MIXED = 2  # hunter2
    HEX = 3  # a key, or a commit, a checksum or a UUID
    ODD = 4  # Tr0ub4dor&3: hardly anything but a password
    RANDOM = 5


class Value(Struct, frozen=True, gc=False):
    text: str
    start: int
    quote: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def is_string(self) -> bool:
        """Backticks do not count: in prose they hold code."""
        return self.quote not in ("", "`")

    @property
    def is_flag(self) -> bool:
        return _FLAG.fullmatch(self.text) is not None


_OPENING = re.compile(r"""(?:[bfruN@]|\*\*)?(\"\"\"|'''|\\{0,3}["']|`|[“„‘«「『])""")
_CLOSING = {"“": "”", "„": "“", "‘": "’", "«": "»", "「": "」", "『": "』"}
# A generated password can hold its own quote, so a quote closes only where syntax or a space follows.
_AFTER_QUOTE = re.compile(
    rf"""[,;:.?!)\]}}>/*`"'\\]{{0,8}}+(?:[^{SPACED}]|\Z) | [)\]}}]{{0,4}}+[,;]\\?["'{{\[]{{1,3}}[\w-]{{2}}
      | [)\]}}]{{0,4}}+(?:[,;.&]|/?></?|\\n)[A-Za-z][a-z_]{{2}}""",
    re.VERBOSE,
)
_RUN = re.compile(rf"[{SPACED}]{{1,{MAX_VALUE_CHARS}}}+")
_NEXT_FIELD = re.compile(
    r"""[&;,](?:[A-Za-z][a-z_]{2,20}+){1,3}=|;(?:User|Initial|Data)$|</[a-z]{2}|\\n[A-Z_]{3}|","\w"""
)
_BLANK_LINES = re.compile(r"(?:[ \t]{0,40}+(?:```\w{0,12}+)?\n){0,4}[ \t]{0,40}+(?:[->] )?")
_LINE_END = re.compile(r"""["'`*]{0,3}[,;.)]{0,2}[ \t]{0,40}+(?:\n|\Z|(?<= )#)""")
_ENTRY = re.compile(r"[A-Z][A-Z_]{3,}+=|[a-z][a-z_.]{3,}+=")
_DEFAULT = re.compile(r"(?:\$\{\w{1,60}+:?[-=]){1,4}")

_NAME = r"(?:[A-Z][A-Z\d_]*+|[A-Za-z_]?[a-z_]++(?>(?:[A-Z]{1,3}[a-z_]++)*)\d?)"
_PLACEHOLDER = re.compile(
    rf"""\$(?:env:)?{_NAME} | \$\d | %{_NAME}% | [:@]{_NAME} | __[A-Z_]++                            # variables
      | \$\{{[A-Za-z_][\w.]*+(?:[:\[(][^}}]*+)?\}}(?:[\w/:@.-]|\$\{{\w++\}})* | \$\{{\w++:?\?.*
      | \$\([a-z][a-z\d_-]++(?:\ .*|\))? | \$\({_NAME}\) | \$\(<.*\)                                 # commands
      | [$\#]?\{{\{{?\.?{_NAME}(?:\.{_NAME})*\}}?\}} | \$?\{{\{{-?(?:\ .*)? | <%=?(?:\ .*)?          # templates
      | %(?:\({_NAME}\))?[sdvqr]
      | <[^\W\d](?:[^\W\d]|[\ '-])*>? | \[[^\W\d](?:[^\W\d]|[\ -])*\](?:\\n)? | \([a-z\ ]++\)?       # descriptions
      | (?i:(?:your|insert|replace|enter)[_\ -][a-z_\ -]++ | [a-z_-]{{1,40}}[_-]here) | \*\*[A-Z][a-z]++:?
      | (?:[A-Za-z]{{2,8}}\d{{0,2}}[_.-]){{0,3}}(?:[*•●]++|[xX]{{3,}}+|\.\.\.|…)                     # masks
      | [\w-]{{1,12}}(?:\.\.\.|…) | [\W_]{{1,5}} | (?i:redacted|removed|placeholder|missing|unset|password)
      | (?i:true|false|null|nil|none|undefined|yes|no|on|off|n/a)                                    # constants
      | (?i:&?str|string|bytes|int|bool|boolean|text|varchar|any|secretstr|uint8array|[ui](?:8|32|64)|bytes32)""",
    re.VERBOSE,
)
_CALL = re.compile(
    rf"(?:[&*!$@\\]|\[\])?(?:(?:{_NAME}\d{{0,2}}|[a-z][a-z\d_]++)!?(?:\??\.|::|->)){{0,8}}{_NAME}\d{{0,2}}!?(?:[(\[]|<[A-Z&u])"
)
_PIECE = re.compile(r"[A-Z]?[a-z]++|[A-Z]++(?![a-z])|[A-Z]|\d++")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}+|[A-Z][a-z]{2}|[A-Z]{4,}(?![a-z])")
_UNSPEAKABLE = re.compile(
    r"(?i)[^aeiouy]{5}(?<!ngths)(?<!ghts)|^[^aeiouy]{4}|q[^ul]|[jvzw][^aeiouyhrnls]|^x[^m]"
    r"|^(?-i:[A-Z])(?<![aeiou])(?![aeiouy]|(?<=[bcfgps])l|(?<=[bcdfgptw])r|(?<=[cpstw])h|(?<=s)[ckmnptw]|(?<=t)w)"
)
_HEX = re.compile(
    r"(?:0x)?(?=[\d-]{0,40}+[a-f])[\da-f]{8}(?:(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{8,}+)", re.IGNORECASE
)
_KEY_ALPHABET = re.compile(r"[\w+/.~-]++={0,2}", re.ASCII)
# What programmers write with digits or symbols in it.
_EVERYDAY = re.compile(
    r"""[~<>=≥≤+$#-]{0,2}v?\d[\d.,:/_x–-]*+(?:[a-zA-Z%+]{1,5}|-?(?:bit|byte|char|digit|day|hour|min|rc|alpha|beta)\w*+)?
      | \d{4}-\d\d-\d\d[T_][\d:.+Z-]++ | [A-Z]{2,10}-\d[\d-]*+
      | (?:[A-Z]{1,5}|HEAD[~^]|(?:[\w-]++/[\w/-]++|[a-z][\w-]*+|Issue|Bug|Fixes|PR)\#)\d{1,5}
      | (?i:(?:sha|md|utf|aes|rsa|argon|pbkdf|base|oauth|ed|[hre]s|x|tls|ssl|http|ipv|u?int|float|pkcs|fido|blake|secp
          |chacha|python|node|win|arm|amd|gpt|ec|web|auth|es|rfc|iso|wpa|ssh)v?[_-]?\d{1,5}+(?:[a-z]{1,2}\d?)?(?:[._-]\w++)*
        | [a-z]\d\d?[a-z]s?(?:[_-][a-z]++)* | 1password\S*+ | scram-sha\S++)
      | [\w.+-]++@(?:[a-z\d-]++\.)+[a-z]{2,}+(?::\S*+)? | @?[a-z][a-z/_.-]*+(?:@|[=><~]=)[v^~]?\d++\.[\w.]++
      | [a-z][a-z\d+]{1,12}://\S*+ | (?:~|\.\.?|[A-Z]:)[/\\][\w./\\@*-]*+ | --?[a-z][a-z\d-]*+
      | [\w./@*\[\]-]*\.[a-z]{1,5}(?:(?::|\#L)[\d:,L-]++|::\S++|\(\d++,\d++\))? | localhost:\S++
      | \#[\dA-Fa-f]{6} | @[a-z_]++\.[a-z_.]++
      | \S*(?:\[\^?(?:a-z|A-Z|0-9)|\(\?[=:!]|\\[dws][+*{])\S*+""",
    re.VERBOSE,
)
_DECORATED = re.compile(r"[\w.+-]*+(?:[!@#$%^&*?~]++[\w.+-]*+)+")
_LEET = re.compile(r"[A-Za-z][013457][a-z]{1,4}[013457][a-z]|[A-Za-z][@$][a-z$]{2}")
_JOINED = re.compile(r"[\w-]++|[^\W_]++(?:[.+][^\W_]++)+|(?=.*[A-Z]{2}.*[A-Z]{2})[A-Za-z\d+/]{24,}+=*")
_FOLDERS = re.compile(r"(?:^|/)[a-z]{3,}+/[a-z_]{2,}+/")
_SEGMENTED = re.compile(r"(?:(?:[A-Z]?[a-z\d]++|[A-Z\d]++)[_./-]){2,}(?:[A-Z]?[a-z\d]++|[A-Z\d]++)")
_STRAY = re.compile(r"\w[#%^~]\w|\w[!$&*?@+|]\w.*[!$&*?@+|;{}]|^(?=.*[a-z])(?=.*[A-Z])(?=.*\d).*[!#$%^&*?@+|;<{}~]")
_CONSTANT = re.compile(r"[A-Z]{2,}+\d?(?:_[A-Z\d]++)+")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d++")
_HEX_DIGITS = re.compile(r"[\da-f]++")
_FLAG = re.compile(r"--[a-z][a-z\d-]*+(?:=.*)?|-[A-Za-z]{1,3}")
# Ids of requests and objects, public keys, checksums, and names of tests.
_PUBLIC = re.compile(r"(?:req|msg|toolu|call|pk|cus|price|resp|ses)_|AAAA|SHA256:|sha\d{1,3}[-:]|[Tt]est[A-Z_]")

# Words that follow a label in prose and in code. Adverbs, participles and abstract nouns are known by their endings.
_COMMON_WORDS = """
a about above absent after again all already also always an and anymore are argument as at auto available await bad be
because been before below best better blank both break broken but by can cannot case change check complete const
continue correct could default def did different do does done either else elsewhere empty enough enter env error
every fail fails field file fine first flag for forgot from function get given go good has have here hidden how i
identical if in include incorrect input insecure inside instead into invalid is it its just keep known later leave
length let login long make mandatory may maybe me minimum must my necessary need needs never new next not now null of
ok okay old omit one only option optional or other our out parameter pass plain plaintext please present private prompt
public raise random read ready required reset return right run safe same secure see sensitive sent set shall short
should shown so some something somewhere stale still strong such that the their them then there these they this those
to todo too try type unique unknown unless unset update use user valid value var variable very via visible was we weak
were what whatever when where which while who why will with without works would written wrong yet you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_INFLECTED = ("ed", "ing", "ly", "able", "less", "n't", "tion", "ment", "ness", "ity")


def value_at(text: str, start: int) -> Value | None:
    """A quoted string, or the run up to the next space without the punctuation that closes it."""
    if opening := _OPENING.match(text, start):
        if opening[0][0] == "f" and text.startswith("{", opening.end()):
            return None
        if value := _quoted(text, opening.end(), opening[1]):
            return value
        start = opening.end() if opening.start(1) == start else start
    if default := _DEFAULT.match(text, start):
        return default_at(text, default.end())
    if not (run := _RUN.match(text, start)):
        return None
    word = run[0]
    if field := _NEXT_FIELD.search(word):
        word = word[: field.start()]
    return Value(trimmed(word), start)


def default_at(text: str, start: int) -> Value | None:
    """What stands between the operator and the brace in `${NAME:-value}`."""
    if inner := _DEFAULT.match(text, start):
        start = inner.end()
    if not (run := _RUN.match(text, start)):
        return None
    head, brace, rest = run[0].partition("}")
    word = head if not brace or rest.startswith("@") else run[0].rpartition("}")[0].rstrip("}")
    margin = len(word) > 1 and word[0] == word[-1] and word[0] in "\"'"
    return Value(word[1:-1] if margin else word + "}" * word.startswith("${"), start + margin)


def _quoted(text: str, start: int, quote: str) -> Value | None:
    if default := _DEFAULT.match(text, start):
        return default_at(text, default.end())
    closing = _CLOSING.get(quote, quote)
    limit = text.find("\n", start, start + MAX_VALUE_CHARS) % (len(text) + 1)
    limit = min(limit, start + MAX_VALUE_CHARS)
    first = end = text.find(closing, start, limit)
    if first < 0:
        return None
    while end >= 0 and not _AFTER_QUOTE.match(text, end + len(closing)):
        end = text.find(closing, end + 1, min(limit, first + JUDGED_CHARS))
    if end < 0 or " " in text[first:end]:
        end = rest.end() if (rest := _RUN.match(text, first)) and " " not in text[start:first] else first
    return Value(text[start:end], start, quote)


def line_below(text: str, start: int) -> Value | None:
    """The next line that holds anything, if that is one value and no entry of its own."""
    blank = _BLANK_LINES.match(text, start)
    if not blank or (not ends_line(text, blank.end(), words=1) and not text.startswith(('"', "'"), blank.end())):
        return None
    value = value_at(text, blank.end())
    return value if value and ends_line(text, value.end) and not _ENTRY.match(value.text) else None


def ends_line(text: str, at: int, *, words: int = 0) -> bool:
    """Whether only punctuation or a comment follows, after so many words."""
    if words and (run := _RUN.match(text, at)):
        at = run.end()
    return _LINE_END.match(text, at) is not None


def trimmed(word: str) -> str:
    """Without the punctuation of the sentence or the code around it."""
    if word.endswith("...") and len(word) < 24:  # a placeholder
        return word
    word = word.rstrip(".,;:\"'`\\”»").removesuffix("**")
    for opening, closing in ("()", "[]", "{}", "()"):
        if word.endswith(closing) and word.count(closing) > word.count(opening):
            word = word.rstrip(closing).rstrip(".,;\"'`\\")
    return word


def look_of(value: Value) -> Look:
    text = value.text[:JUDGED_CHARS]
    if not text or REDACTED in text or _is_stand_in(text) or (not value.is_string and _is_call(text)):
        return Look.NOTHING
    if _HEX.fullmatch(text):
        return Look.HEX
    if len(text) < 6 or " " in text or (text.islower() and text.isalpha()) or _is_everyday(text):
        return Look.PLAIN
    if _FOLDERS.search(text):
        return Look.PLAIN
    if _KEY_ALPHABET.fullmatch(text) and is_random(text):
        return Look.RANDOM
    return _look_of_short(text)


def _look_of_short(text: str) -> Look:
    if not any(map(str.isalpha, text)) or _CONSTANT.fullmatch(text):
        return Look.PLAIN
    has_digit = _DIGIT.search(text) is not None
    if _DECORATED.fullmatch(text) and (has_digit or _LEET.search(text)):
        return Look.ODD
    if text.isalnum() and _LEET.search(text) and not _is_wordy(text, 0.7) and not _HEX_DIGITS.fullmatch(text):
        return Look.ODD
    if _is_jumbled(text):
        return Look.ODD if len(text) >= 8 and not text.isalpha() else Look.MIXED
    is_mixed = _DECORATED.fullmatch(text.rstrip("?!")) or (has_digit and _JOINED.fullmatch(text))
    return Look.MIXED if is_mixed or _STRAY.search(text) else Look.PLAIN


def _is_stand_in(text: str) -> bool:
    """A generated password may open with `$` or `<` too, but no name follows."""
    return _PLACEHOLDER.fullmatch(text) is not None and (len(text) < 8 or " " in text or not _is_jumbled(text))


def _is_call(text: str) -> bool:
    return _CALL.match(text) is not None and not _is_jumbled(text)


def _is_everyday(text: str) -> bool:
    return _EVERYDAY.fullmatch(text) is not None and ("://" in text or "-9]" in text or not _is_jumbled(text))


def _is_jumbled(text: str) -> bool:
    """Whether capitals and small letters alternate as they do in no name."""
    if text.islower() or text.isupper() or text.lower() == text.upper() or _SEGMENTED.fullmatch(text):
        return False
    return 2 * _spoken(text) < sum(map(str.isalpha, text)) + len(_NUMBER.findall(text))


def _is_wordy(text: str, share: float) -> bool:
    """Whether at least that share of its letters and digits lies in words that one could say."""
    return _spoken(text) >= share * sum(map(str.isalnum, text))


def _spoken(text: str) -> int:
    return sum(map(len, filterfalse(_UNSPEAKABLE.search, _WORD.findall(text))))


def is_random(word: str) -> bool:
    word = word[:JUDGED_CHARS]
    pieces = _PIECE.findall(word)
    length = sum(map(len, pieces))
    if length < _MIN_RANDOM_CHARS or not any(map(str.isalpha, word)):
        return False
    if length < _MAX_PIECE_LENGTH * len(pieces):
        return not _is_wordy(word, 0.6)
    # In one case only, random text has longer pieces.
    return word.isalnum() and _DIGIT.search(word) is not None and not _is_wordy(word, 0.4)


def is_public(word: str) -> bool:
    return _PUBLIC.match(word) is not None


def is_common_word(text: str) -> bool:
    lowered = text.lower().rstrip("?!)*")
    return lowered in _COMMON or (lowered.endswith(_INFLECTED) and lowered.replace("'", "").replace("-", "").isalpha())
