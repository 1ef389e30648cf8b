"""Splits a context's size into parts that add up to it."""

from typing import NamedTuple

from ctxwatchd.session.metrics.contents import Sizes
from ctxwatchd.session.state import Session

# Estimates are stretched to fit the reported size, but no further than tokenizers differ.
# What is left is reasoning that the transcript hides, or history from before the file began.
_MAX_STRETCH = 1.5


class Breakdown(NamedTuple):
    overhead: int
    messages: int
    calls: int
    documents: int
    outputs: int
    scale: float  # from an estimate to its part of the total


def break_down(session: Session, sizes: Sizes, total: int) -> Breakdown:
    measured = session.metrics.overhead
    overhead = min(session.gauge.overhead, total, total if measured is None else measured)
    scale = min((total - overhead) / sizes.total, _MAX_STRETCH) if sizes.total else 1.0
    calls, documents, outputs = (int(size * scale) for size in (sizes.calls, sizes.documents, sizes.outputs))
    return Breakdown(overhead, total - overhead - calls - documents - outputs, calls, documents, outputs, scale)
