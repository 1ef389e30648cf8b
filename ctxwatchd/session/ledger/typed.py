"""Tells what a person typed in a prompt from what was pasted into it, or expanded from a command's template.

It goes by layout, so it works in any language.
"""

import re
from typing import Literal, NamedTuple, TypeAlias
from zlib import crc32

from msgspec import Struct, field

from ctxwatchd.shell import output
from ctxwatchd.text.clean import clip, one_line
from ctxwatchd.text.sentences import shorten

# A "document" is long and has headings or tags. It is the request, but nothing in it is taken for a lasting rule.
Form: TypeAlias = Literal["typed", "document", "template"]

_DOCUMENT_CHARS = 1_200
_TEMPLATE_CHARS = 400
_MIN_REPEATED_LINES = 4
_MIN_LINE_CHARS = 30  # of a line whose return means something
_MAX_KNOWN_LINES = 600
_MAX_PROSE_SYMBOLS = 0.12  # of a line's characters
_MIN_PASTE_LINES = 2
_EXCERPT_CHARS = 200
_SHORT_PASTE_CHARS = 300
_DATA_CHARS = 1_500  # of a paste without errors, such as a list of files, which is part of the request

_ARGUMENT = re.compile(
    r"(?im)^#{1,3} (?:user input|arguments?|user request)\s{0,9}\n```\w{0,9}\n((?s:.{0,4000}?))\n?```"
    r"|^(?:\*\*)?(?:arguments|user input|user request)(?:\*\*)?: ?([^\n]{0,4000}+)"
    r"|<(?:arguments|user[_-](?:input|request|query))>((?s:.{0,4000}?))</"
)
_WRAPPER = re.compile(r"(?sm)^<(system[\w-]{0,30}|[\w-]{0,30}(?:instructions?|context))>.{0,20000}?</\1>")
_HEADING = re.compile(r"(?m)^#{1,4} \S")
_TAG = re.compile(r"(?m)^</?[a-z][\w-]{2,40}(?: [^>\n]{0,200})?>")
_ITEM = re.compile(
    r"\s{0,8}(?:(?:[-*•]|\(?\d{1,2}[.)]|\(?[a-z]\)) +|[・①-⑳]|（?\d{1,2}[、．）.](?=[^\x00-\x7f]))(?=\S)"
)
_QUOTED = re.compile(r"`[^`\n]{1,200}`|https?://\S++")
_SYMBOLS = frozenset("/\\{}[]()<>=|_$#@*~^;:0123456789")
_MACHINE_LINE = re.compile(
    r"\s*+(?:[$>➜❯%] |PS [A-Z]:|\[?\d{4}-\d\d-\d\d|\[?\d\d:\d\d:\d\d|at \S+[ (]|File \"|Traceback|[-=_*#~+─━]{3}"
    r"|\[\w[\w:. -]{0,30}\] "
    r"|(?:[\w.]*(?:Error|Exception)|error|fatal|warning|error\[\w+\]|npm \w+|E)(?::| {2})"
    r"|npm (?:WARN|ERR!|warn|error) |\S+\.\w{1,5}:\d)"
)


class Parts(NamedTuple):
    words: str  # what was typed; of a template, its argument
    form: Form = "typed"
    pasted: str = ""  # the telling lines of what was pasted; of a template, how it opens


class Boilerplate(Struct):
    """Lines of earlier long prompts. Those that come again word for word belong to a wrapper."""

    known: list[int] = field(default_factory=list)

    def take_out(self, text: str) -> tuple[str, list[str]]:
        """The prompt without the wrapper, and the wrapper's lines."""
        if len(text) < _TEMPLATE_CHARS:
            return text, []
        lines = text.split("\n")
        marks = {line: crc32(line.encode("utf-8", "replace")) for line in lines if len(line) >= _MIN_LINE_CHARS}
        known, whole = set(self.known), crc32(text.encode("utf-8", "replace"))
        # A log that is pasted twice is no wrapper.
        repeated = [line for line, mark in marks.items() if mark in known and not _is_from_a_machine(line)]
        self.known = [*self.known, *(mark for mark in (*marks.values(), whole) if mark not in known)][
            -_MAX_KNOWN_LINES:
        ]
        if len(repeated) < _MIN_REPEATED_LINES or whole in known:
            return text, []
        wrapper = set(repeated)
        rest = "\n".join(line for line in lines if line not in wrapper and not _is_markup(line)).strip()
        return (rest, repeated) if rest else (text, [])


def parts_of(text: str) -> Parts:
    # Apps that drive an agent wrap their own instructions round what was typed.
    text = ("</" in text and _WRAPPER.sub("", text).strip()) or text.strip()
    if len(text) >= _TEMPLATE_CHARS:
        if found := _ARGUMENT.search(text):
            rest = text[: found.start()] + text[found.end() :]
            if len(rest) >= _TEMPLATE_CHARS:
                return Parts(found[found.lastindex or 0].strip(), "template", _opening(rest))
        prose = _without_fences(text)
        if len(_TAG.findall(prose)) >= 2 or (len(text) >= _DOCUMENT_CHARS and len(_HEADING.findall(prose)) >= 2):
            return Parts(text, "document")
    return _apart(text) if "\n" in text else Parts(text)


def is_list_item(line: str) -> bool:
    return _ITEM.match(line) is not None


def _apart(text: str) -> Parts:
    lines = text.split("\n")
    pasted, fenced = [False] * len(lines), False
    for index, line in enumerate(lines):
        is_fence = line.lstrip().startswith("```")
        pasted[index] = fenced or is_fence or _is_from_a_machine(line)
        fenced ^= is_fence and line.count("```") == 1
    if sum(pasted) < _MIN_PASTE_LINES and not any(map(_MACHINE_LINE.match, lines)):
        return Parts(text)
    # Logs hold plain lines too. Between two pasted ones, only a whole sentence is taken to be typed.
    first, last = pasted.index(True), len(pasted) - pasted[::-1].index(True)
    for index in range(first, last):
        alone = not (lines[index - 1].strip() or lines[min(index + 1, last - 1)].strip())
        pasted[index] |= not (_is_sentence(lines[index]) and (alone or _addresses_the_agent(lines[index])))
    words = "\n".join(line for line, is_pasted in zip(lines, pasted, strict=True) if not is_pasted)
    paste = "\n".join(line for line, is_pasted in zip(lines, pasted, strict=True) if is_pasted and "```" not in line)
    is_data = not any(_MACHINE_LINE.match(line) or "```" in line for line in lines)
    if is_data and words.strip() and len(paste) <= _DATA_CHARS and not output.scan(paste, failed=True).errors:
        return Parts(text)
    return Parts(words.strip(), "typed", _telling(paste))


def _is_from_a_machine(line: str) -> bool:
    if _MACHINE_LINE.match(line):
        return True
    if not line.strip() or _ITEM.match(line):
        return False
    plain = _QUOTED.sub("", line[:_SHORT_PASTE_CHARS])
    has_no_words = (len(plain.split()) < 6 and plain.isascii()) or line.startswith(("    ", "\t"))
    return has_no_words and sum(map(_SYMBOLS.__contains__, plain)) > _MAX_PROSE_SYMBOLS * len(plain) > 1


def _is_sentence(line: str) -> bool:
    return line[:1].isalpha() and (len(line.split()) > 3 or not line.isascii())


def _addresses_the_agent(line: str) -> bool:
    return line.lower().startswith(("do not ", "don't ", "never ", "please ", "can you ", "could you "))


def _telling(paste: str) -> str:
    if len(paste) <= _SHORT_PASTE_CHARS:
        return one_line(paste)
    found = output.scan(paste, failed=True)
    told = [*dict.fromkeys(found.tests)][:3] + [output.lead_error(found, paste)] * bool(found.errors)
    lines = [line.strip() for line in paste.split("\n") if line.strip()]
    shown = "; ".join(clip(one_line(line), _EXCERPT_CHARS) for line in told or [lines[0], output.telling_line(lines)])
    return shown if told or len(lines) <= _MIN_PASTE_LINES else f"{shown} (of {len(lines)} lines)"


def _opening(template: str) -> str:
    lines = (line.strip("# ") for line in _without_fences(template).split("\n") if not _TAG.match(line))
    # The lines round the argument are alike in every template.
    prose = (line for line in lines if len(line) >= _MIN_LINE_CHARS and "user input" not in line.lower())
    return shorten(next(prose, ""), _EXCERPT_CHARS // 2)


def _is_markup(line: str) -> bool:
    return bool(_HEADING.match(line) or _TAG.fullmatch(line))


def _without_fences(text: str) -> str:
    return "".join(text.split("```")[::2])
