"""Splits Markdown prose into sentences that can be quoted alone. Knows punctuation and layout, not a language."""

import re

from msgspec import Struct

from ctxwatchd.text.clean import clip, one_line

_MAX_SENTENCE_CHARS = 320
_MAX_LEAD_CHARS = 110  # a longer one costs more than the context that it gives
_MARGINS = range(58, 101)  # where hard-wrapped prose breaks
_MAX_SNIPPET_CHARS = 140  # a command or a signature; longer code is in the files

_END = re.compile(r"(?<=[.!?])(?<!\b[ei]\.[ge]\.)(?<!\bvs\.)(?<!\b\d\.)(?<!\.\.\.) ++|(?<=[。！？।؟])(?![」』）]) *+")
# The same for text without the wide stops, and several times quicker, as it starts with a literal.
_PLAIN_END = re.compile(r" (?<=[.!?] )(?<!\b[ei]\.[ge]\. )(?<!\bvs\. )(?<!\b\d\. )(?<!\.\.\. ) *+")
_WIDE_STOP = re.compile("[。！？।؟]")
_MARKER = re.compile(r"[-*+•] ++|・|(\d{1,2})(?:[.)] ++|[、．])")
_BOLD = re.compile(r"\*\*(?=[^\s/*])([^*\n]{1,200}+)(?<=[^\s/])\*\*")
_LINK = re.compile(r"\[([^\[\]\n]{1,100}+)\]\([^\s()]{1,300}+\)")
_RULED = re.compile("[─━═│▼►]{3}")
_WORDLESS = re.compile(r"[\W_]*+")
_FENCE = re.compile(r"\n([ \t]*+)```++[^`\n]*+(?!`)")
_DRAWING = re.compile("[\u2500-\u259f]")
_REFERS_BACK = re.compile(
    r"(?:This|That|These|Those|It|They|And|But|So|Or|Both|Otherwise|Which|Then|However|Instead)\b"
)
GAP = "…"  # on a line of its own, it stands for text that was left out
_NO_CODE = "[…]"
_STOPS = (".", "!", "?", ":", ";", "…", "。", "！", "？", "：", _NO_CODE)


class Sentence(Struct):
    text: str
    lead: int = -1  # the index of the sentence without which this one misleads
    listed: bool = False  # in a list or a table
    starts_item: bool = False  # the first sentence of an item that is not nested in another
    introduces: bool = False  # a heading, or a line that ends in a colon

    @property
    def asks(self) -> bool:
        return is_question(self.text)


def is_question(text: str) -> bool:
    return text.rstrip(" \n*_)\"'").endswith(("?", "？", "؟"))


def leans_back(sentence: str) -> bool:
    """Whether its first word points at the sentence before. Only English is recognised."""
    return _REFERS_BACK.match(sentence) is not None


def length(text: str) -> int:
    """Characters, weighted so that a script with a word in two of them compares with Latin."""
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters, cut at a sentence's end if there is one, else at a word's."""
    text = one_line(text[: 4 * limit + 100])
    if len(text) <= limit:
        return text
    room = text[: max(limit - 1, 1)]
    ends = [end.start() for end in _end_in(room).finditer(room) if limit // 3 <= end.start() <= limit - 2]
    if ends:
        cut = room[: ends[-1]] + " …"
    else:
        words = room.rpartition(" ")[0]
        cut = (words if len(words) > limit // 2 else room).rstrip(" ,;:") + "…"
    if cut.count("`") % 2:  # an open code span would swallow what follows
        before, _, after = cut.rpartition("`")
        cut = before + after
    return clip(cut, limit)


def join(first: str, second: str) -> str:
    """List items have no full stop to keep them apart."""
    return f"{first} {second}" if first.endswith(_STOPS) else f"{first}; {second}"


def without_code(text: str) -> str:
    """The text less its fenced blocks, but for the very short ones."""
    if "```" not in text:
        return text
    first, *rest = _FENCE.split(f"\n{text}")
    kept = [first]
    for start in range(0, len(rest), 4):
        indent, code, *closing = rest[start : start + 4]
        kept.append(f"\n{indent}{_snippet(code)}{closing[1]}" if closing else code)
    return "".join(kept).removeprefix("\n")


def _snippet(code: str) -> str:
    if len(code) > 4 * _MAX_SNIPPET_CHARS:
        return _NO_CODE
    text = one_line(" ".join(line for line in code.split("\n") if not line.lstrip().startswith(("# ", "// "))))
    return (
        f"`{text.replace('`', '')}`" if 0 < len(text) <= _MAX_SNIPPET_CHARS and not _DRAWING.search(text) else _NO_CODE
    )


def pieces(text: str) -> list[str]:
    """Lines and sentences as they stand. Much quicker than `sentences`, and blind to layout."""
    split = _end_in(text).split
    return [part for line in text.split("\n") for part in split(line.strip()) if part]


def sentences(text: str) -> list[Sentence]:
    found: list[Sentence] = []
    leads: list[tuple[int, int]] = []  # open headings and list items: depth, and index in `found`
    lines, end = _unwrapped(without_code(text)), _end_in(text)
    for raw, following in zip(lines, [*lines[1:], ""], strict=True):
        line = raw.strip().removeprefix("> ")
        if line == _NO_CODE and found and found[-1].text.endswith(":"):
            found[-1].text += f" {_NO_CODE}"
            leads = [(depth, index) for depth, index in leads if index < len(found) - 1 or found[-1].listed]
        elif line == GAP:
            found.append(Sentence(GAP))
            leads = []
        if not line or _is_ornament(line) or (line[0] == "|" and "--" in following and _is_ornament(following)):
            continue
        line, depth, listed = _unmarked(line, len(raw) - len(raw.lstrip()))
        # What a line introduces may start at the same depth, unless that is itself an introduction.
        introduced = depth == 0 and bool(found) and found[-1].introduces and not line.endswith(":")
        while leads and leads[-1][0] >= depth and leads[-1][1] < len(found) - introduced:
            leads.pop()
        lead = leads[-1][1] if leads else -1
        for number, part in enumerate(_split(line, end)):
            if number:
                needs = (listed and len(found[-1].text) <= 2 * _MAX_LEAD_CHARS) or leans_back(part)
                lead = len(found) - 1 if needs else lead if listed else -1
            starts_item = listed and not number and not (lead >= 0 and found[lead].listed)
            found.append(Sentence(part, lead, listed, starts_item, part.endswith((":", "："))))
        if line and found and len(found[-1].text) <= _MAX_LEAD_CHARS and (listed or found[-1].introduces):
            leads.append((depth, len(found) - 1))
    return found


def _end_in(text: str) -> re.Pattern[str]:
    return _PLAIN_END if text.isascii() or not _WIDE_STOP.search(text) else _END


def _is_ornament(line: str) -> bool:
    return bool(_WORDLESS.fullmatch(line) or (not line.isascii() and _RULED.search(line)))


def _unwrapped(text: str) -> list[str]:
    """The lines, with those that were only broken at a margin joined again."""
    lines: list[str] = []
    wrapped = False
    for line in text.split("\n"):
        start = line.lstrip()
        if wrapped and start and (start[0].isalpha() or start[0] in '`("'):
            lines[-1] += f" {start}"
        else:
            lines.append(line)
        wrapped = len(line) in _MARGINS and line[0] not in "#|" and (line[-1].isalpha() or line[-1] in ",`")
    return lines


def _unmarked(line: str, indent: int) -> tuple[str, int, bool]:
    """A line without its markup, how deep it is nested, and whether it is part of a list."""
    wholly_bold = False
    if "**" in line:
        wholly_bold = line.startswith("**") and line.endswith("**") and line.count("**") == 2
        line = _BOLD.sub(_inside, line)
    if "](" in line:
        line = _LINK.sub(_inside, line)
    if line.startswith(("# ", "## ", "### ", "#### ")) or (wholly_bold and not line.endswith(_STOPS)):
        return line.lstrip("# ").rstrip(":") + ":", 0, False
    if line.startswith("|"):
        return " | ".join(cell.strip() for cell in line.strip("|").split("|")), indent + 1, True
    if marker := _MARKER.match(line):
        return (f"{marker[1]}) " if marker[1] else "") + line[marker.end() :], indent + 1, True
    return line, indent, False


def _inside(match: re.Match[str]) -> str:
    return match[1]


def _split(line: str, end: re.Pattern[str]) -> list[str]:
    parts: list[str] = []
    for part in end.split(one_line(line)):
        inside_code = parts and len(parts[-1]) < _MAX_SENTENCE_CHARS and parts[-1].count("`") % 2
        if inside_code:
            parts[-1] += f" {part}"
        elif part:
            parts.append(part)
    return [part if len(part) <= _MAX_SENTENCE_CHARS else shorten(part, _MAX_SENTENCE_CHARS) for part in parts]
