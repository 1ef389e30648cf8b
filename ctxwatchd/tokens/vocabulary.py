"""Loads tiktoken's vocabulary from disk. `tiktoken.get_encoding` is avoided: it downloads, with no time-out."""

import base64
import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

# Half the memory of o200k_base, and no worse a stand-in for other vendors' tokenizers.
NAME = "cl100k_base"
URL = f"https://openaipublic.blob.core.windows.net/encodings/{NAME}.tiktoken"
SHA256 = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
_PATTERN = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
_SLICE_CHARS = 8_192  # a very long run of spaces panics the encoder; slicing moves the count by under 0.1%


def is_intact(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SHA256


class Vocabulary:
    """Loads at the first count. A file that appears or changes later is noticed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._encoding: Encoding | None = None
        self._refused: int | None = None  # modification time of a file that failed the hash check

    def count(self, text: str) -> int | None:
        encoding = self._encoding or self._load()
        if encoding is None:
            return None
        starts = range(0, len(text), _SLICE_CHARS)
        return sum(len(encoding.encode_ordinary(text[start : start + _SLICE_CHARS])) for start in starts)

    def _load(self) -> "Encoding | None":
        try:
            modified = self._path.stat().st_mtime_ns
            if modified == self._refused:
                return None
            content = self._path.read_bytes()
        except OSError:
            return None
        if not is_intact(content):
            self._refused = modified
            return None
        from tiktoken import Encoding

        ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, content.splitlines())}
        self._encoding = Encoding(NAME, pat_str=_PATTERN, mergeable_ranks=ranks, special_tokens={})
        return self._encoding
