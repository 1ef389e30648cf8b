"""Estimates the tokens of text. No I/O: the tokenizer is handed in."""

from collections.abc import Callable
from typing import NamedTuple

# These two fit what real Claude Code sessions append between two replies; see docs/benchmarks.md.
BYTES_PER_TOKEN = 3.0
MESSAGE_TOKENS = 30  # role markers and ids: about 50 around a tool call or result, and 5 around prose
IMAGE_TOKENS = 1_500  # about what a screenshot costs
_NON_LATIN_BYTES_PER_CHAR = 1.25  # below this, a second pass over the text would change little


class Profile(NamedTuple):
    """How to estimate for one agent."""

    overhead: int  # tokens of its system prompt and tools
    reports_usage: bool
    tokenize: Callable[[str, str], int | None]  # (text, model) -> scaled tokens; None without a vocabulary


def from_length(text: str) -> int:
    """An ideograph is about a token. A Cyrillic, Greek or Arabic letter counts as a byte and a half, not two."""
    size = chars = len(text)
    if not text.isascii():
        size = len(text.encode("utf-8", "replace"))
        if size > chars * _NON_LATIN_BYTES_PER_CHAR:
            beyond_ascii = chars - len(text.encode("ascii", "ignore"))
            two_byte_letters = max(0, 2 * beyond_ascii - (size - chars))
            size -= min(two_byte_letters, size - chars) // 2
    return int(size / BYTES_PER_TOKEN)
