"""Lists the files below a folder without following links."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ctxwatchd.tailing.lines import Stamp


def walk(folder: str | Path, depth: int, wanted: Callable[[str], bool]) -> Iterator[tuple[str, Stamp]]:
    """The user's own regular files whose path passes `wanted`, at most `depth` folders down.

    This is all that an idle daemon does. So paths stay strings, and each `stat` is relative to the open folder.
    """
    files, folders, user, prefix = [], [], os.geteuid(), os.path.join(folder, "")
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_CLOEXEC)
    except (OSError, ValueError):
        return
    try:
        for entry in list(os.scandir(descriptor)):
            path = prefix + entry.name
            try:
                if not entry.is_file(follow_symlinks=False):
                    if depth and entry.is_dir(follow_symlinks=False):
                        folders.append(path)
                elif wanted(path) and (found := entry.stat(follow_symlinks=False)).st_uid == user:
                    files.append((path, Stamp(found.st_mtime_ns, found.st_size, found.st_ino)))
            except OSError:
                continue  # gone since the listing
    except OSError:
        return
    finally:
        os.close(descriptor)
    yield from files
    for inner in folders:
        yield from walk(inner, depth - 1, wanted)
