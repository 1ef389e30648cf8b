"""Bounds the wait for a file system that may never answer, such as a dead mount."""

import threading
from collections.abc import Callable
from typing import TypeVar

ResultT = TypeVar("ResultT")


def within(seconds: float, work: Callable[[], ResultT]) -> ResultT | None:
    """The result, or None if it takes too long or fails. The work is then left to its thread."""
    results: list[ResultT] = []

    def attempt() -> None:
        try:
            results.append(work())
        except (OSError, ValueError):
            return

    thread = threading.Thread(target=attempt, name="errand", daemon=True)
    thread.start()
    thread.join(seconds)
    return results[0] if results else None
