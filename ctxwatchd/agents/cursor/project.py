"""Finds the project behind a folder name in which separators, dots and spaces have all become dashes."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

_MAX_LISTINGS = 64
_MAX_PATHS = 50
_PATH = re.compile(rb'"(?:path|working_directory|target_directory)": ?"(/[^"\\]{1,1024})"')
_NOT_KEPT = re.compile(r"[^A-Za-z0-9]+")


def project_named(name: str, transcript_start: bytes) -> str | None:
    """By the paths in the session's calls, else by what exists. Two folders that fit equally give no answer."""
    wanted = _encoded(name)
    for found in islice(_PATH.finditer(transcript_start), _MAX_PATHS):
        path = PurePosixPath(found[1].decode("utf-8", "replace"))
        fitting = [folder for folder in (path, *path.parents) if _encoded(str(folder)) == wanted]
        if fitting:
            return str(fitting[-1])
    existing = list(islice(_existing(wanted), 2))
    return existing[0] if len(existing) == 1 else None


def _existing(wanted: str) -> Iterator[str]:
    unexplored = [("/", wanted)]
    for _ in range(_MAX_LISTINGS):
        if not unexplored:
            return
        folder, rest = unexplored.pop()
        for name in _names_in(folder, rest):
            path, step = os.path.join(folder, name), _encoded(name)
            if step and f"{rest}-".startswith(f"{step}-") and os.path.isdir(path):
                if rest == step:
                    yield path.encode("utf-8", "replace").decode()
                else:
                    unexplored.append((path, rest[len(step) + 1 :]))


def _names_in(folder: str, rest: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:  # it may still be passable, as /home sometimes is
        return [rest.partition("-")[0]]


def _encoded(path: str) -> str:
    return _NOT_KEPT.sub("-", path).strip("-")
