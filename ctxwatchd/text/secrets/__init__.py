"""Finds credentials in text and blanks them. Rules miss things, which is why `privacy.store_text` can be off.

A secret is known by its own shape (`shapes`), by its place in an address or a command (`places`), or by a label.
For the last, `labels` says how strongly a name announces a secret, `values` how much a value looks like one, and
`assigned` and `nearby` how closely the two are tied. The weaker two of these are, the stronger the third must be.

All stored text passes through here. Each rule starts from an anchor that is quick to find and reads a bounded stretch
around it, which keeps the whole linear.
"""

from itertools import zip_longest

from ctxwatchd.text.secrets.assigned import assigned
from ctxwatchd.text.secrets.labels import Kind, Label, labels_in
from ctxwatchd.text.secrets.nearby import MIN_CHARS, nearby
from ctxwatchd.text.secrets.places import placed
from ctxwatchd.text.secrets.shapes import LONG_WORD, private_keys, shaped
from ctxwatchd.text.secrets.values import REDACTED, Span

__all__ = ["REDACTED", "blanked", "labels_of", "redact"]

_ASSIGNABLE = frozenset((Kind.DOUBTFUL, Kind.KEY, Kind.PASSWORD))
_WORDS = bytes(ord("w" if chr(code).isalnum() or chr(code) in "_.-~" else " ") for code in range(256))


def redact(text: str) -> str:
    plain = text.encode("ascii", "replace")  # a byte for each character, so positions carry over
    words = plain.translate(_WORDS)
    spans = placed(text)
    if ("K" in text and "PRIVATE KEY" in text) or ("L" in text and "Private-Lines" in text):
        spans += private_keys(text)
    if (first := words.find(LONG_WORD)) >= 0:
        spans += shaped(text, words, first)
    if labels := labels_in(text, plain.lower().decode(), words):
        spans += _labelled(labels, text)
    return blanked(text, spans) if spans else text


def labels_of(text: str) -> list[Label]:
    plain = text.encode("ascii", "replace")
    return labels_in(text, plain.lower().decode(), plain.translate(_WORDS))


def _labelled(labels: list[Label], text: str) -> list[Span]:
    spans: list[Span] = []
    last = (0, 0)
    for label, following in zip_longest(labels, labels[1:]):
        if last[0] <= label.start and label.end <= last[1]:  # a part of a secret
            continue
        start = label.end
        if label.kind in _ASSIGNABLE and (tied := assigned(label, text)):
            spans += tied
            last = tied[0]
            start = max(start, last[1])
        # Of a crowd of labels with no room between them, the last speaks for all.
        if not (following and following.kind is label.kind and 0 <= following.start - label.end < MIN_CHARS):
            spans += nearby(label, text, start)
    return spans


def blanked(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += text[done:start], REDACTED
        done = max(done, end)
    return "".join(pieces) + text[done:]
