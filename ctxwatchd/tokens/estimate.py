"""Estimates the tokens of text. No I/O: the tokenizer is handed in."""

from collections.abc import Callable
from typing import NamedTuple

BYTES_PER_TOKEN = 3.2  # fits what real Claude Code sessions append between two replies
MESSAGE_TOKENS = 20  # role markers and ids around each message
IMAGE_TOKENS = 1_500  # about what a screenshot costs


class Profile(NamedTuple):
    """How to estimate for one agent."""

    overhead: int  # tokens of its system prompt and tools
    reports_usage: bool
    tokenize: Callable[[str, str], int | None]  # (text, model) -> scaled tokens; None without a vocabulary


def from_length(text: str) -> int:
    size = len(text) if text.isascii() else len(text.encode("utf-8", "replace"))
    return int(size / BYTES_PER_TOKEN)
