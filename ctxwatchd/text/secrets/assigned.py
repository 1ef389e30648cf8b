"""Values that syntax ties to a label: by an operator, a flag, an argument, a pair of fields or a column.

Such a value is a secret even if it is a plain word, so the work here is to tell it from prose and from code.
"""

import re
from collections.abc import Iterator

from ctxwatchd.text.secrets.labels import Kind, Label, holds_label
from ctxwatchd.text.secrets.tables import column_below
from ctxwatchd.text.secrets.values import (
    JUDGED_CHARS,
    SPACED,
    Look,
    Span,
    Value,
    default_at,
    ends_line,
    is_common_word,
    line_below,
    look_of,
    value_at,
)

_MIN_KEY_CHARS = 6
_MIN_KEY_DIGITS = 10  # fewer are a count
_BEFORE_CHARS = 80
_PAIR_CHARS = 160
_SEED_WORDS = 12

_CLOSED = r"""\\{0,3}["'`]?[\])]?\*{0,2}"""  # what ends a name in JSON, code or Markdown
_TYPE = r"""\??:\ ?[&A-Za-z][\w\[\]|<>?&'.]{0,30}+(?:\ (?:str|\|\ \w++))?\ |:\ ?str|\ string\ |\[\d*+\]\ ?"""
_FALLBACK = r"\|\||\?\?|\?:|or|\.(?:unwrap_or|orElse|getOrElse)\(|\|\ ?default[(\ ]|,\ ?default\ ?[=:]|(?<=\)\ )\{"
_STRING = r"""(?=[bfrN@]?\\{0,3}["'`])"""
_ASSIGNMENT = re.compile(
    rf"""{_CLOSED}(?:\ \([\w\ .-]{{1,30}}+\))?(?:(?:{_TYPE})(?==))?[ \t]{{0,40}}+
      (?P<operator>=>|[?!=]==?(?=[ "'])|(?:[:?]|\|\|)?=|:(?!:)|[：＝→]|(?:<-|(?<=\ )->)(?=\ ))
      (?:\*\*(?=\s))?[ \t]{{0,40}}+
    | (?P<tag>(?:"|\ [\w:]{{1,20}}+="[^"\n]{{0,40}}+"|</key>\s{{0,40}}+<string)?>\s{{0,40}}+(?:<!\[CDATA\[)?)
      (?=[^\n]{{1,200}}?\s{{0,40}}+</)
    | {_CLOSED}\)?\ ?(?:{_FALLBACK})\ ?{_STRING}""",
    re.VERBOSE,
)
_SCOPE = re.compile(r"\w\(\Z")  # `fix(password): …`, or a function's parameter
_SCHEME = re.compile(r"""\\?["']?(?:bearer|basic|token|bot|apikey|digest) (?=\S)""", re.IGNORECASE)
_COOKIES = re.compile(r"""["']?[\w.-]{1,60}+=([^\n"'`]{1,4000}+)""")
_DEFAULT_OPERATOR = re.compile(r":?[-=]|:(?![?+])")
_LINE_ENDS = re.compile(r'(?:[|>][-+]?|[\\(]|""")?[ \t]{0,40}+\n')
_WRAPPER = re.compile(rf"(?:new |\[\])?(?:\w{{1,20}}+(?:\.|::))?(?i:secret\w*+|some|byte|from|sensitive)\({_STRING}")
_DEFAULTED = re.compile(
    rf"""[\w.]{{1,40}}+\((?:["'][A-Z_]{{1,40}}+["'], ?(?:default=)?|default=){_STRING}|(?<=: )[&!][a-z]++ (?=\S)"""
)

# What follows a label without an operator.
_SPACE = re.compile(r"[ \t]{1,40}+")
_DIRECTIVES = ("identified by", "requirepass", "masterauth")
_DIRECTIVE = re.compile(r"\b(?:ENV|setenv|setx|define|set -[gxU]{1,3}|config(?:ure)? set|machine \S++ login \S++) \Z")
_COMMANDS = ("htpasswd", "mosquitto_passwd")  # in batch mode, these take a file, a user and a password
_ARGUMENTS = re.compile(r"(?:-\w )?-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:-\w )?\S{1,200}+ \S{1,80}+ ")
_SAID = re.compile(r"(?: (?:for|of|on|to) [\w@. -]{1,60}?)? (?:is|was|to|BY)(?: now)?:? ")
_QUALIFIED = re.compile(r"(?: (?:for|of|on|to)(?: [\w@.'/~-]{1,40}+){1,5}| is)(?: is)?:[ \n]")
_QUALIFIED_ABROAD = re.compile(r"(?: [\w@.'-]{1,40}+){1,6} ?:[ \n]")
_RESET = re.compile(r"(?i)\b(?:(?:re)?set|changed?) (?:\w++ ){0,3}\Z")
_NEXT_ARGUMENT = re.compile(rf"""\\?["'`]\)?,\s{{0,40}}+{_STRING}""")
_SETTER = re.compile(r"""(?i)(?:define|env|set|put|get|fetch|add|fill|config)\w{0,20}+\(\s*+\\?["'][#.]?\Z""")
_COLUMN_ENDS = (",", ";", "\t", "\n", "  ", " |", "|", " │", '",', '"\n', "** |")

# Pairs of fields.
_NAME_FIELD = re.compile(r"""(?i)(?:name|key|variable|id|type)\\?["']?(?: ?[:=>] ?| )\\?["']?[\w/]{0,40}\Z""")
_VALUE_FIELD = re.compile(
    r"""(?:\b|(?<=Parameter))(?i:value|default)\\?["']?(?:[ \t]{0,20}+[:=] ?|>)|--(?:value|secret-string)[ =]"""
)
_VALUE_FIRST = re.compile(r"""[{-]\s{0,40}+"?value"?: ?(?=[^\n]{1,200}+\n?[^\n{}-]{0,60}+\Z)""")
_OTHER_ENTRY = re.compile(r"(?i)\b(?:name|variable)\b(?!>)|[}]|\n\s{0,40}+- |/>|\n\n")

# What an assigned value may be instead of a secret.
_PATH = re.compile(r"(?:~|\.\.?)?(?:/[a-zA-Z.][\w.-]*+){2,}/?|[a-z]{2,8}://\S++|/[a-z-]++")
_HOLDS_HEX_KEY = re.compile(r"(?i)[\da-f]{32}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")  # as in `?token=…&q=1`
_SENTENCE = re.compile(rf"^ |[^\s{SPACED}]{{3}}")
_CONSTANT = re.compile(r"[A-Z]++_[A-Z_]++")
_VARIABLE = re.compile(r"[A-Za-z_$][\w$]*+(?:!?(?:\??\.|::|->)[A-Za-z_]\w*+)*!?")
_COMPOUND = re.compile(r"[a-z_$][a-z\d]*+[A-Z_.!?:-]|[A-Z]\w*+(?:\.|::)|(?:pw|pwd|pass|secret|token)\Z")
_ROOT = re.compile(r"(?:process|os|self|this|config|cfg|settings|args|opts|options|req|request|env|var|local|data)\.")
_CLOSES_CODE = re.compile(r"[,;)]| [})?]| (?:or|if|as|&&|\|\|) ")
_MORE_WORDS = re.compile(r"(?: [a-z]{2,12}+){2,23}(?=[ \t]{0,40}+(?:\n|\Z))")


def assigned(label: Label, text: str) -> list[Span]:
    spans = []
    for value, operator in _tied(label, text):
        look = look_of(value)
        if look and _is_secret(label, value, look, operator, text):
            spans.append(_with_further_words(value, text))
    return spans


def _tied(label: Label, text: str) -> Iterator[tuple[Value, str]]:
    """Each value with the operator that ties it, as written."""
    end = label.end
    if text.endswith("${", 0, label.start):
        if (operator := _DEFAULT_OPERATOR.match(text, end)) and (value := default_at(text, operator.end())):
            yield value, "="
    elif assignment := _ASSIGNMENT.match(text, end):
        if value := _right_side(label, text, assignment):
            yield value, assignment[0] if assignment["operator"] else "="
    elif value := _argument(label, text) or _paired(label, text):
        yield value, ""
    elif text.startswith(_COLUMN_ENDS, end):
        yield from ((value, "") for value in column_below(text, label.start))


def _right_side(label: Label, text: str, assignment: re.Match[str]) -> Value | None:
    start = assignment.end()
    if assignment[0] == ":" and text.endswith(":", 0, label.start):  # a part of a longer name, such as an ARN
        return None
    if assignment[0].startswith("):") and _SCOPE.search(_before(label, text)):
        return None
    if assignment["tag"]:
        content = text[start : text.find("</", start)].rstrip().removesuffix("]]>")
        return Value(content, start, '"') if text.endswith("<", 0, label.start) or " " not in content else None
    if line_end := _LINE_ENDS.match(text, start):
        return line_below(text, line_end.end())
    if assignment[0] == "= " and label.name.isupper() and "_" in label.name and not ends_line(text, start, words=1):
        return None  # an empty variable before a command
    if label.name.lower().endswith("cookie") and (cookies := _COOKIES.match(text, start)):
        return Value(cookies[1], cookies.start(1), '"')
    lead = _WRAPPER.match(text, start) or _DEFAULTED.match(text, start)
    lead = lead or (_SCHEME.match(text, start) if label.kind is Kind.KEY else None)
    return value_at(text, lead.end() if lead else start)


def _argument(label: Label, text: str) -> Value | None:
    """`setPassword("x")`, `define("PASSWORD", "x")`, and what follows a space."""
    end = label.end
    if space := _SPACE.match(text, end):
        return _after_space(label, text, space.end())
    if text.startswith(('("', "('"), end):
        is_setter = label.name.rpartition(".")[2].lower().startswith(("set", "with", "password"))
        return value_at(text, end + 1) if is_setter else None
    comma = _NEXT_ARGUMENT.match(text, end)
    if comma and (label.name[0] == "-" or _SETTER.search(_before(label, text))):
        return value_at(text, comma.end())
    return None


def _after_space(label: Label, text: str, start: int) -> Value | None:
    """`--password x`, `ENV PASSWORD x`, `PASSWORD 'x'` and "the password is x"."""
    name, before = label.name, _before(label, text)
    if name.endswith(_COMMANDS) and (arguments := _ARGUMENTS.match(text, start)):
        return value_at(text, arguments.end())
    is_setting = _is_laid_out(label, before, start) and ends_line(text, start, words=1)
    if name[0] == "-" or is_setting or name.lower() in _DIRECTIVES or _DIRECTIVE.search(before):
        value = value_at(text, start)
        is_prose = name == "identified by" and value and not value.quote
        return None if is_prose or (value and value.is_flag) else value
    if label.kind is not Kind.PASSWORD:
        return None
    if colon := (_QUALIFIED if label.is_english else _QUALIFIED_ABROAD).match(text, label.end):
        value = line_below(text, colon.end()) if colon[0][-1] == "\n" else value_at(text, colon.end())
        if value and ends_line(text, value.end) and not value.text.istitle():
            return value
    said = _SAID.match(text, label.end)
    if not (said or text.startswith(("'", '"'), start)) or not (value := value_at(text, said.end() if said else start)):
        return None
    if value.is_string:
        return value if said or " " not in value.text else None
    is_last = ends_line(text, value.end) or text.startswith((". ", ", "), value.end)
    is_stated = (said and " is" in said[0]) or _RESET.search(before)
    is_word = value.text.rstrip("!").replace("#", "").isalnum() or _is_passphrase(value.text)
    return value if is_stated and is_last and len(value.text) > 5 and is_word else None


def _is_passphrase(word: str) -> bool:
    """As password managers make them, such as `otter-maple-tiger`."""
    parts = word.split("-")
    return len(parts) > 2 and all(len(part) > 2 and part.isalpha() and not is_common_word(part) for part in parts[1:])


def _is_laid_out(label: Label, before: str, start: int) -> bool:
    """Whether the label opens a line as a setting does, and as the title "password reset" does not."""
    margin = before.rpartition("\n")[2]
    is_plain_word = label.name.lower() in ("password", "secret", "token") or not label.is_english
    return not margin.strip() and (bool(margin) or start - label.end > 1 or not is_plain_word)


def _paired(label: Label, text: str) -> Value | None:
    """The label is itself the value of a field such as `name`, and another field holds the secret."""
    around = text[max(0, label.start - _PAIR_CHARS) : label.end + _PAIR_CHARS]
    if not ("alue" in around or "default" in around or "-string" in around):
        return None
    if not _NAME_FIELD.search(_before(label, text)):
        return None
    field = _VALUE_FIELD.search(text, label.end, label.end + _PAIR_CHARS)
    if not field or _OTHER_ENTRY.search(text, label.end, field.start()):
        field = _VALUE_FIRST.search(text, max(0, label.start - _PAIR_CHARS), label.start)
    return field and value_at(text, field.end())


def _before(label: Label, text: str) -> str:
    return text[max(0, label.start - _BEFORE_CHARS) : label.start]


def _is_secret(label: Label, value: Value, look: Look, operator: str, text: str) -> bool:
    word = value.text[:JUDGED_CHARS]
    if label.name == "pass" and ((look is Look.MIXED and word.istitle()) or _is_passphrase(word)):
        return True
    if label.kind is Kind.DOUBTFUL and not (look is Look.HEX and label.name.endswith("_KEY")):
        return label.admits(value, look) if look > Look.PLAIN else _is_plain_secret(label, value, operator)
    if look >= Look.HEX:
        return True
    if _PATH.fullmatch(word) or _SENTENCE.search(word) or (label.kind is Kind.KEY and len(word) < _MIN_KEY_CHARS):
        return False
    if _HOLDS_HEX_KEY.search(word.partition("/")[0]):
        return True
    if operator == "=" and label.name.isupper():  # in an environment, everything is a literal
        return value.is_string or not _ROOT.match(word)
    if _CONSTANT.fullmatch(word) and holds_label(word):
        return False
    if label.kind is Kind.KEY and word.isdigit() and len(word) < _MIN_KEY_DIGITS:
        return False
    if label.name.lower().endswith("token") and ((not operator and label.name.istitle()) or "==" in operator):
        return False  # of a grammar, or in a table of colours
    if value.is_string:
        is_message = holds_label(word.replace("secret", "")) or (
            not word.islower() and any(map(is_common_word, word.split()))
        )
        return " " not in word or not is_message
    if is_common_word(word) or (word.isdigit() and len(word) < 4) or _is_variable(label, value, look, operator, text):
        return False
    if look is Look.MIXED or word.isdigit():
        return True
    if label.kind is Kind.PASSWORD:
        is_title = word.istitle() and not _is_passphrase(word)
        return not is_title or not text.startswith(" ", value.end) or ends_line(text, value.end)
    # `client_secret: swordfish` sets a secret, and `token = peek` does not.
    is_word = word.replace("-", "").isalpha() and word.islower() and (not operator or ends_line(text, value.end))
    is_vague = label.name.lower().rpartition(".")[2] in ("token", "authorization", "cookie")
    return is_word and ("-" in word or not is_vague)


def _is_variable(label: Label, value: Value, look: Look, operator: str, text: str) -> bool:
    word = value.text
    if not _VARIABLE.fullmatch(word):
        return False
    if _ROOT.match(word) or word.lower() == label.name.lower():
        return True
    if not _COMPOUND.match(word) and not (holds_label(word) and word.isalpha() and text.startswith(",", value.end)):
        return False
    closes = _CLOSES_CODE.match(text, value.end) is not None
    if label.kind is Kind.KEY:
        return closes or look is Look.PLAIN
    return look is Look.PLAIN and (closes or (holds_label(word) and ("." in word or " =" in operator)))


def _is_plain_secret(label: Label, value: Value, operator: str) -> bool:
    """Under a doubtful label: `PASS=swordfish`, `pass: "swordfish"` and `PIN: 4821`."""
    word, name = value.text, label.name.lower()
    if word.isdigit():
        return len(word) >= 4 and name.endswith(("pin", "clave", "mdp", "pwd"))
    if not (word.isalpha() and word.islower()) or len(word) < _MIN_KEY_CHARS or is_common_word(word) or "pin" in name:
        return False
    if operator == "=" and label.name.isupper():
        return "token" not in name and "secret" not in name
    return len(name) <= len("clave") and bool(operator) and (operator == "=" or value.is_string or label.name.islower())


def _with_further_words(value: Value, text: str) -> Span:
    """A passphrase runs to the end of its line."""
    more = None if value.quote or not value.text.isalpha() else _MORE_WORDS.match(text, value.end)
    if more and (len(words := more[0].split()) + 1 >= _SEED_WORDS or not any(map(is_common_word, words))):
        return value.start, more.end()
    return value.span
