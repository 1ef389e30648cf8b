"""The cells below a label that heads a column: in CSV, in a Markdown table, or as a database prints them."""

import re
from collections.abc import Iterator

from ctxwatchd.text.secrets.values import Value

_LINE_CHARS = 1_000
_MAX_HEADING_WORDS = 4
_CELLS = {mark: re.compile(rf'(?:^|{re.escape(mark)}) *+("[^"]*+"(?![^{mark} ])|[^{mark}]*+)') for mark in "|\t,;│"}
_ALIGNED = re.compile(r"(?:^|  ) *+((?:\S++ ?(?! ))+|\S++)")
_HEADING = re.compile(r"""["*`]{0,2}(?:[^\W\d]|[ ./()-]){0,40}\d{0,2}["*`]{0,2}""")
_RULE = re.compile(r"[-+=|:─┼├┤ ]*+")


def column_below(text: str, at: int) -> Iterator[Value]:
    """`at` is a position in what may be a heading."""
    start = text.rfind("\n", max(0, at - _LINE_CHARS), at) + 1
    end = text.find("\n", at, at + _LINE_CHARS)
    if end < 0 or at - start > _LINE_CHARS:
        return
    header = text[start:end]
    cell = next((cell for mark, cell in _CELLS.items() if mark in header), _ALIGNED)
    headings = list(cell.finditer(header))
    if sum(bool(heading[1]) for heading in headings) < 2 or not all(_is_heading(heading[1]) for heading in headings):
        return
    above = text[max(0, start - _LINE_CHARS) : max(0, start - 1)].rpartition("\n")[2]
    if len(cell.findall(above)) == len(headings) and (not _RULE.fullmatch(above) or above.startswith("|")):
        return  # a row, not the header
    column = sum(heading.start() <= at - start for heading in headings) - 1
    for _ in range(_LINE_CHARS):
        start, end = end + 1, text.find("\n", end + 1) % (len(text) + 1)
        row = text[start:end]
        if not row or len(row) > _LINE_CHARS:
            return
        if _RULE.fullmatch(row):
            continue
        cells = list(cell.finditer(row))
        # A password with the separator in it makes more cells than there are headings.
        extra = len(cells) - len(headings)
        if extra < 0 or extra > 3 or row == header:
            return
        content = row[cells[column].start(1) : cells[column + extra].end(1)].rstrip()
        margin = len(content) > 1 and content[0] == content[-1] and content[0] in '"`'
        yield Value(content[1:-1] if margin else content, start + cells[column].start(1) + margin)


def _is_heading(cell: str) -> bool:
    return _HEADING.fullmatch(cell.strip()) is not None and len(cell.split()) <= _MAX_HEADING_WORDS
