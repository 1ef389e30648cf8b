"""Compares a compaction's summary with the facts that were open when it was made."""

from typing import Literal

from msgspec import Struct

from ctxwatchd.text.sentences import shorten
from ctxwatchd.text.terms import share_in, terms

_MENTIONED = 0.6  # of a fact's terms; a summary rewords, so all of them would be too strict
_MAX_NAME_CHARS = 140


class Audit(Struct, frozen=True):
    """How many of the facts that were open at a compaction its summary still mentions."""

    line: int
    total: int
    kept: int
    rules_lost: int


class OpenFact(Struct, frozen=True, array_like=True):
    kind: Literal["instruction", "task", "failure", "file"]
    text: str

    @property
    def name(self) -> str:
        return f"{self.kind}: {shorten(self.text, _MAX_NAME_CHARS)}"

    def is_in(self, lowered: str) -> bool:
        if self.kind == "file":
            return self.text.replace("\\", "/").rpartition("/")[2].lower() in lowered
        wanted = terms(self.text)
        return share_in(wanted, lowered) >= _MENTIONED if wanted else self.text.lower() in lowered
