"""Strips what could act on a terminal or forge our markers, redacts, and only then cuts."""

import re
from hashlib import blake2b

from ctxwatchd.text.secrets import redact

# Characters read past a cut, so that a secret which straddles it is still seen whole.
_REDACTION_MARGIN = 1_000
# Paths, commands and tasks come again and again.
_MAX_HARMLESS = 2_048

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}+(?:\x07|\x1b\\)?|[ -/]{0,2}[0-~])")
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
# Controls, bidirectional overrides, invisible characters and lone surrogates. Joiners stay: some scripts need them.
_UNWANTED = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)
_PLAIN = b"\t\n" + bytes(range(0x20, 0x7F))
_MARKER = re.compile(r"<!--(?=\s{0,20}/?ctxwatchd)")
_BLANK_DIGEST = blake2b(digest_size=8)  # quicker to copy than to set up

_harmless: set[int] = set()  # hashes of texts that cleaning left unchanged; each process hashes with a key of its own


def printable(text: str) -> str:
    """The text without escapes, controls or our own block markers. Newlines and tabs stay."""
    # Sifting out plain characters is several times quicker than searching them.
    unusual = text.encode("utf-8", "surrogatepass").translate(None, _PLAIN)
    if unusual and _UNWANTED.search(unusual.decode("utf-8", "surrogatepass")):
        text = _UNWANTED.sub("", _LINE_BREAK.sub("\n", _ESCAPE.sub("", text)))
    return _MARKER.sub("<! --", text) if "<" in text and "<!--" in text else text


def one_line(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, limit: int) -> str:
    """Cuts text that is already safe to at most `limit` characters."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def safe(text: str, limit: int) -> str:
    """The start of raw text, fit to store and show."""
    window = limit + _REDACTION_MARGIN
    if len(text) <= window:
        return clip(_cleaned(text), limit)
    # Redaction shortens text, which could pull the window's last, halved word into view.
    head = _cleaned(text[:window])
    words = head.rsplit(None, 1)
    return clip((words[0] if len(words) > 1 else head) + "…", limit)


def _cleaned(text: str) -> str:
    if hash(text) in _harmless:
        return text
    cleaned = redact(printable(text))
    if cleaned == text:
        if len(_harmless) >= _MAX_HARMLESS:
            _harmless.clear()
        _harmless.add(hash(text))
    return cleaned


def label(text: str, limit: int = 80) -> str:
    """A name from a transcript (a model, a branch, a title) as one safe line."""
    return one_line(safe(text, limit))


def digest(text: str) -> str:
    """A short stable stand-in for text that is compared but not kept."""
    hashed = _BLANK_DIGEST.copy()
    hashed.update(text.encode("utf-8", "replace"))
    return hashed.hexdigest()
