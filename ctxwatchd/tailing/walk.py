"""Lists the files below a folder without following links."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ctxwatchd.tailing.lines import Stamp, stamp_of


def walk(folder: str | Path, depth: int, wanted: Callable[[str], bool]) -> Iterator[tuple[str, Stamp]]:
    """Files whose path passes `wanted`, at most `depth` folders down. Paths stay strings: most are never used."""
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if depth:
                yield from walk(entry.path, depth - 1, wanted)
        elif wanted(entry.path) and (stamp := stamp_of(entry.path)):
            yield entry.path, stamp
