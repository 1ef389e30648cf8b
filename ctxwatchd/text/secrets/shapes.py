"""Secrets that need no label: keys that their issuers mark, and private keys."""

import re

from ctxwatchd.text.secrets.values import JUDGED_CHARS, Span, is_random

# A random body must follow, so a branch such as `sk-1234-fix-login` stays.
_PREFIXES = """
sk- sk_ rk_live_ rk_test_ gsk_ xai- pplx- r8_ hf_ api_org_ nvapi- tvly- pcsk_ lsv2_ csk- fw_ ABSK
ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glft- glsoat- glrt- glcbt- glimt- glptt- glagent- gloas- glffct-
GR1348941 ATATT ATBB bkua_ CCIPAT_ npm_ pypi- rubygems_ dckr_pat_ AKCp cmVmd CLOJARS_ sgp_ squ_ sqp_ sqa_
AIza ya29. GOCSPX- dop_v1_ doo_v1_ dor_v1_ HRKU- fo1_ fm2_ nfp_ rnd_ dapi dp.pt. dp.st. hvs. hvb. ops_ pul- tskey-
pscale_ sbp_ sb_secret_ napi_ glc_ glsa_ sntrys_ sntryu_ NRAK- dt0c01. phx_ PMAK- ico- AGE-SECRET-KEY-
xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxo- xoxp- xoxr- xoxs- xapp- SG. xkeysib- re_ key- lin_api_ ntn_ secret_ figd_
pat-na1- pat-eu1- whsec_ shpat_ shpca_ shppa_ shpss_ sq0atp- sq0csp- EAAA eyJrIjoi b3BlbnNzaC1rZXkt LS0tLS1CRUdJTi
"""
PREFIXES = tuple(_PREFIXES.split())
SHAPES = {
    "AWS": r"(?:A[KS]IA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "JWT": r"eyJ[\w-]{6,}+\.[\w-]{6,}+(?>(?:\.[\w-]++){0,3})",
    "Telegram": r"(?<=\d{6}:)AA[\w-]{30,}+",
    "Discord": r"[MNO][\w-]{23,27}+\.[\w-]{6}\.[\w-]{27,}+",
    "Mailchimp": r"[\da-f]{32}-us\d\d?\b",
    "Twilio": r"SK[\da-f]{32}\b",
    "Terraform": r"[A-Za-z\d]{14}\.atlasv1\.[\w-]{40,}+",
    "Entra": r"[\w.~-]{3}\dQ~[\w.~-]{30,}+",
}
_SHAPED = re.compile("|".join(SHAPES.values()), re.ASCII)
_PREFIX = re.compile("|".join(map(re.escape, sorted(PREFIXES, reverse=True))))
LONG_WORD = b"w" * 20
_PLAIN_NAME = re.compile(
    r"(?>(?:[_.-]++|[A-Z]?[a-z]{2,19}+(?![a-z])|[A-Z]{1,12}+(?![A-Za-z\d])|\d{1,4}+(?![A-Za-z\d]))*)"
)
_BODY = re.compile(r"[\w-]*+(?>(?:\.[\w-]{6,}+){0,3})(?>(?:[+/][A-Za-z\d+/]{12,}+=*+)?)", re.ASCII)
_DENSE = re.compile(r"[A-Za-z\d]{12,}+")
_WORDS_ONLY = re.compile(r"[a-z]{1,19}|x++|X++|(?:[A-Z]?[a-z]{2,}+\d{0,2}+)+")

_KEY_MARK = re.compile(r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{0,5}|Private-Lines: \d{1,3}")
_BASE64 = re.compile(r"(?:(?<=\\n)|(?<![A-Za-z\d+/\\]))[A-Za-z\d+/]{16,}+=*+")
_LAST_LINE = re.compile(r"(?>(?:\s|\\[rn]){1,20})[A-Za-z\d+/]{2,15}+={0,2}(?=[\r\n\"']|\\n|\Z)")
_KEY_LINE_CHARS = 40
_HEADERS_CHARS = 200  # Proc-Type, Version and Comment come before the body
_MARGIN_CHARS = 40  # between two lines: quotes, indentation, line numbers


def shaped(text: str, words: bytes, end: int) -> list[Span]:
    """From `end` on. `words` has a "w" for each character of a word, and a space for any other."""
    spans = []
    while (start := words.find(LONG_WORD, end)) >= 0:
        end = words.find(b" ", start) % (len(words) + 1)
        if _PLAIN_NAME.fullmatch(text, start, end):
            continue
        # A key opens a word, or follows an escaped newline, a diff's minus or a dot.
        start += text[start] == "-" or text[start - 1 : start + 1] == "\\n"
        while end - start >= len(LONG_WORD):
            if key_end := _end_of_key(text, start):
                spans.append((start, key_end))
            start = text.find(".", key_end or start, end) + 1 or end
    return spans


def _end_of_key(text: str, start: int) -> int:
    if shape := _SHAPED.match(text, start, start + 20 * JUDGED_CHARS):
        return shape.end()
    if not (prefix := _PREFIX.match(text, start)):
        return 0
    body = prefix.end()
    sample = _BODY.match(text, body, body + JUDGED_CHARS)
    if not sample or len(sample[0]) < 16:
        return 0
    if is_random(sample[0]) or not all(map(_WORDS_ONLY.fullmatch, _DENSE.findall(sample[0]))):
        return (_BODY.match(text, body) or sample).end()
    return 0


def private_keys(text: str) -> list[Span]:
    """The lines of base64 after a header or before a footer. A header with none is only a mention."""
    spans = []
    marks = list(_KEY_MARK.finditer(text))
    for before, after in zip([None, *marks], [*marks, None], strict=True):
        start, end = before.end() if before else 0, after.start() if after else len(text)
        opened, closed = before and before[1] != "END", after and after[1] == "END"
        blocks = _blocks(text, start, end) if opened or closed else []
        if blocks and closed and end - blocks[-1][1] <= _MARGIN_CHARS:
            spans.append((blocks[-1][0], end))
        if blocks and opened and blocks[0][0] - start <= _HEADERS_CHARS:
            last = _LAST_LINE.match(text, blocks[0][1], end)
            spans.append((blocks[0][0], last.end() if last else blocks[0][1]))
    return spans


def _blocks(text: str, start: int, end: int) -> list[Span]:
    blocks: list[Span] = []
    for line in _BASE64.finditer(text, start, end):
        if blocks and line.start() - blocks[-1][1] <= _MARGIN_CHARS and _is_key_line(line[0], continues=True):
            blocks[-1] = blocks[-1][0], line.end()
        elif _is_key_line(line[0], continues=False):
            blocks.append(line.span())
    return blocks


def _is_key_line(line: str, *, continues: bool) -> bool:
    if line.islower():  # a commit, or a path
        return False
    is_long = len(line) >= _KEY_LINE_CHARS and (continues or "AAAA" in line)
    return is_long or line.startswith("MII") or line.endswith("=") or is_random(line)
