"""Values that no known syntax ties to a label: later in its line, alone in the next, or just before it.

This is what catches prose, and the formats that nobody thought of. A value that looks like nothing but a secret may be
anywhere within the label's reach. One such as `hunter2` must stand beside the label, or after a word such as "is".
"""

import re
from collections.abc import Iterator

from ctxwatchd.text.secrets.labels import Kind, Label
from ctxwatchd.text.secrets.values import SPACED, Look, Span, Value, is_public, line_below, look_of, trimmed, value_at

# For each kind of label: how far it reaches, in characters; the least suspicious value beside it; and near it.
_REACH = {
    Kind.PASSWORD: (120, Look.MIXED, Look.ODD),
    Kind.KEY: (80, Look.MIXED, Look.ODD),
    Kind.DOUBTFUL: (40, Look.MIXED, Look.RANDOM),
    Kind.ACCOUNT: (60, Look.HEX, Look.ODD),
    Kind.HINT: (60, Look.HEX, Look.RANDOM),
}
_RUN_CHARS = 400
MIN_CHARS = 6
_BEFORE_CHARS = 44
_HEX_KEY_LENGTHS = (32, 48)  # 40 and 64 are commits and checksums

# A digit, a symbol, or capitals as no name has them. A run without one is a word, a name or a path.
SIGN = re.compile(
    r"[0-9A-Z!#$%^&*@~?+](?:(?<=[^A-Z?!*])|(?<=\w[?!*])\w|(?<=[a-z][A-Z])(?![a-z]{2})|(?<=[A-Z][a-z][A-Z]))"
    r"(?:(?<=\S{4})|(?=\S{3}))"
)  # in a run of some length
_RUN = re.compile(rf"[{SPACED}]++")
_INNER = re.compile(
    r"""(?<![\w\]])(["'`])(?!\)[.,;])([^\s"'`]{6,200}?)\\?\1|[A-Za-z][A-Za-z_.-]{2,40}+[=:/](?!:)([^\s"'`]{6,}+)"""
)
_SYNTAX = re.compile(
    r"""^[&!][a-z]++$|^[("'`\[{-]{0,3}[A-Za-z_][a-z_.]{2,}+(?:[A-Z][a-z]++)*[=:(\[]|[a-z]::[a-z]{2}|":"|","|\]\(|://|\\n[A-Z\\]"""
)

_PLACE = re.compile(r"[\w./-]+\.[a-z]{2,4}:[\d,:-]++|[\d.,:/%-]++")  # the commonest that are no secret
_ONE_WORD = re.compile(r"(?![a-z][a-z\d]++[A-Z][a-z]{2})[^\W_]++")  # and no name in camel case

_COPULAS = (
    "is|was|be|are|to|as|now|use|using|try|it's|ist|lautet|auf|est|es|é|è|är|er|on|jest|je|este|adalah|là|это|будет|на"
    "|هي|היא|είναι"
)
_COPULA = re.compile(rf"""(?:\b(?:{_COPULAS})|\s[-–—=]|->|[:：→是为為はが는은])\s{{0,4}}+["'`*“„«「]{{0,3}}+\Z""")
_WORD_IN_GAP = re.compile(rf"\b(?!(?:{_COPULAS}|s|set|changed|still|just|here)\b)(?=\w)[{SPACED}]|[./]")
# "The password for the shop is" speaks of the password, and "the password ticket is" does not.
_QUALIFIED = re.compile(
    r"""["'`*]{0,2} (?:\(|(?:for|of|on|to|in|at|from|I|we|you|it|that|which|has|had|is|was|will|should|must|used)\b)"""
)
_AFTER_USER = re.compile(r"""(?:[\w@.]["'`]?(?: / |:)|\w/|["'], ?)["'`]?\Z""")
_NAMES_AN_ID = re.compile(
    r"(?i)(?:(?:\b|_)(?:ids?|commit|sha\d*+|hash|checksum|digest|fingerprint|uuid|session|request|trace|run|job|branch"
    r"|sub|version|rev|pub(?:lic)?[ _]key|ssh-\w++)|(?-i:Id))\W{1,5}(?:is )?\Z"
)
_NAMED_AFTER = re.compile(r" (?:as|is|als|ist|comme|como|come) (?:[\w']{1,12}+ ){0,3}")


def nearby(label: Label, text: str, start: int) -> list[Span]:
    """`start` is where the label, or the value assigned to it, ends."""
    limit = label.end + _REACH[label.kind][0]
    line_end = text.find("\n", label.end, limit)
    stop = limit if line_end < 0 else line_end
    spans = _in_line(label, text, sign, start, stop) if (sign := SIGN.search(text, start, stop)) else []
    if line_end >= 0 and (label.is_strong or text[line_end - 1] == ":"):
        spans += _below(label, text, line_end)
    if label.is_strong and SIGN.search(text, max(0, label.start - _BEFORE_CHARS), label.start):
        spans += _before(label, text)
    return spans


def _in_line(label: Label, text: str, sign: re.Match[str] | None, start: int, stop: int) -> list[Span]:
    spans: list[Span] = []
    while sign:
        # Back to the start of its run: past a space, and past the last letter of a script without spaces.
        start = text.rfind(" ", start, sign.start()) + 1 or start
        while (run := _RUN.search(text, start, stop + _RUN_CHARS)) and run.end() <= sign.start():
            start = run.end()
        if not run:
            break
        start = run.end()
        if len(run[0]) >= MIN_CHARS:
            values = _values_in(text, run, touches=run.start() == label.end)
            spans += (value.span for value in values if _is_secret(label, value, text))
        sign = SIGN.search(text, start, stop)
    return spans


def _values_in(text: str, run: re.Match[str], *, touches: bool) -> Iterator[Value]:
    """The strings and assigned values inside a run, and the run as a whole unless it is syntax around them."""
    word, start = run[0], run.start()
    if "://" in word:
        return
    for inner in _INNER.finditer(word):
        if inner[2]:
            yield Value(inner[2], start + inner.start(2), inner[1])
        elif not touches or word[0] not in "./":
            yield Value(trimmed(inner[3]), start + inner.start(3))
    if (touches and word[0] not in ":=>") or _SYNTAX.search(word):
        return
    start += len(word) - len(word.lstrip(":=>") if touches else word.removeprefix("(").removeprefix("**"))
    if value := value_at(text, start):
        yield value


def _is_secret(label: Label, value: Value, text: str) -> bool:
    if len(value.text) < MIN_CHARS or not SIGN.search(value.text) or _PLACE.fullmatch(value.text):
        return False
    _, beside, near = _REACH[label.kind]
    look = look_of(value)
    if look < Look.MIXED or not label.admits(value, look):
        return False
    gap = text[label.end : value.start]
    adjoins = not _WORD_IN_GAP.search(gap)
    if not adjoins and look is not Look.ODD and (_NAMES_AN_ID.search(gap) or is_public(value.text)):
        return False
    if look >= near or (look is Look.HEX and label.is_strong and len(value.text) in _HEX_KEY_LENGTHS):
        return True
    if look is Look.MIXED and label.kind is not Kind.PASSWORD and not _ONE_WORD.fullmatch(value.text):
        return False
    if label.kind is Kind.ACCOUNT and _AFTER_USER.search(gap):
        return True
    if label.kind is Kind.PASSWORD and value.is_string and gap[:-1].rstrip().endswith(("(", ",")) and "(" in gap:
        return value.text.isalnum()  # an argument, in a statement that speaks of a password
    if look < beside or adjoins:
        return look >= beside
    is_about_it = label.kind is not Kind.DOUBTFUL and (not label.is_english or _QUALIFIED.match(gap) is not None)
    return is_about_it and ". " not in gap and _COPULA.search(gap) is not None


def _below(label: Label, text: str, line_end: int) -> list[Span]:
    if not SIGN.search(text, line_end, line_end + _BEFORE_CHARS) or not (value := line_below(text, line_end + 1)):
        return []
    _, beside, near = _REACH[label.kind]
    is_announced = line_end - label.end < 4 or text[line_end - 1] in ":：?"
    look = look_of(value)
    return [value.span] if look >= (beside if is_announced else near) and label.admits(value, look) else []


def _before(label: Label, text: str) -> list[Span]:
    """Such as "use hunter2 as the password"."""
    reach = max(0, label.start - _BEFORE_CHARS)
    reach = text.rfind("\n", reach, label.start) + 1 or reach
    start = max(0, reach - _RUN_CHARS)
    start = max(start, text.rfind(" ", start, reach + 1) + 1, text.rfind("\n", start, reach) + 1)
    spans = []
    for run in _RUN.finditer(text, start, label.start):
        word = run[0]
        if len(word) < MIN_CHARS or run.end() == label.start or not SIGN.search(word) or _SYNTAX.search(word):
            continue
        if (value := value_at(text, run.end() - len(word.removeprefix("**")))) and not is_public(value.text):
            look, is_password = look_of(value), label.kind is Kind.PASSWORD
            is_named = _NAMED_AFTER.fullmatch(text, run.end(), label.start) is not None
            is_id = _NAMES_AN_ID.search(text, start, value.start) is not None
            # Two of three: it looks like nothing but a secret, a sentence ties it to the label, and that is a password.
            if look >= Look.MIXED and (look >= Look.ODD and not is_id) + is_named + is_password >= 2:
                spans.append(value.span)
    return spans
