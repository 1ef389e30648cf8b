"""Reads a project's folders and build files as its tools would, and remembers enough to notice a change."""

import fnmatch
import json
import os
import re
import time
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from ctxwatchd.tailing.lines import Version, read_start, version_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_MAX_FILE_BYTES = 256 << 10
_MAX_PATTERNS = 2_000
_UNSETTLED_NS = 50_000_000  # file times are coarse, so a second change this soon may not show
_UNSETTLED: Version = (-1, -1, -1)


class Tree:
    """One look. Whatever cannot be read counts as empty."""

    def __init__(self) -> None:
        self.seen: dict[str, Version] = {}
        self._names: dict[str, frozenset[str]] = {}
        self._contents: dict[str, bytes] = {}

    def names(self, folder: str) -> frozenset[str]:
        if folder not in self._names:
            self._names[folder] = frozenset()
            with suppress(OSError):
                self.watch(folder)
                self._names[folder] = frozenset(os.listdir(folder))
        return self._names[folder]

    def content(self, file: str) -> bytes:
        folder, name = os.path.split(file)
        if file not in self._contents and name in self.names(folder):
            self._contents[file] = b""
            with suppress(OSError):
                self.watch(file)
                self._contents[file] = read_start(Path(os.path.realpath(file)), _MAX_FILE_BYTES)
        return self._contents.get(file, b"")

    def watch(self, path: str) -> None:
        version = version_of(path)
        self.seen[path] = _UNSETTLED if version and abs(time.time_ns() - version[0]) < _UNSETTLED_NS else version


def has_changed(seen: Mapping[str, Version]) -> bool:
    return any(version_of(path) != version for path, version in seen.items())


class Spot(NamedTuple):
    """A file that we would write, as seen from one of the folders above it, where a tool may be at home."""

    tree: Tree
    project: str
    folder: str
    path: PurePosixPath  # from `folder`

    @property
    def top(self) -> str:
        """The first folder on the way to the file; empty if it lies right here."""
        return self.path.parts[0] if len(self.path.parts) > 1 else ""

    @property
    def is_hidden(self) -> bool:
        return any(part.startswith(".") for part in self.path.parts)

    def inner(self) -> "Spot":
        return self._replace(folder=os.path.join(self.folder, self.top), path=self.path.relative_to(self.top))

    def has(self, *patterns: str) -> list[str]:
        names = self.tree.names(self.folder)
        found = (fnmatch.filter(names, pattern) if "*" in pattern else names & {pattern} for pattern in patterns)
        return sorted(name for some in found for name in some)

    def text(self, *names: str) -> str:
        contents = (self.tree.content(os.path.join(self.folder, name)) for name in names)
        return b"\n".join(contents).decode("utf-8", "replace")

    def lines(self, *names: str) -> list[str]:
        return self.text(*names).splitlines()

    def value(self, name: str, *keys: str) -> object:
        """From a TOML or JSON file. None if the key is missing, or the file cannot be parsed."""
        value = _parsed(self.text(name), name.endswith(".json")) if self.has(name) else None
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def is_matched(self, patterns: Iterable[str], *, anchored: bool = False) -> bool:
        return bool(verdict(patterns, str(self.path), anchored=anchored))

    def is_below(self, folders: Iterable[str]) -> bool:
        return any(self.path.is_relative_to(os.path.normpath(folder).lstrip("/")) for folder in folders)


def verdict(patterns: Iterable[str], path: str, *, anchored: bool = False) -> bool | None:
    """Whether lines as in a .gitignore cover a path; None if none speaks of it.

    With `anchored` they are plain globs, so `*.md` means this folder alone.
    """
    lines = [line for line in map(str.strip, patterns) if line and line[0] != "#"][:_MAX_PATTERNS]
    if anchored:
        lines = [re.sub(r"^(!?)(?:\./|/)?", r"\1/", line) for line in lines]
    return _compiled(tuple(lines)).check_file(path).include if lines else None


def strings(value: object) -> list[str]:
    """The texts in a manifest's list, of which some tools allow an item to be a table."""
    items = list(value) if isinstance(value, list | dict) else [value]
    texts = (item.get("path", item.get("include")) if isinstance(item, dict) else item for item in items)
    return [text for text in texts if isinstance(text, str)]


@lru_cache(maxsize=8)
def _compiled(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # most projects never need it

    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        spec = GitIgnoreSpec.from_lines(())
    for line in lines:
        with suppress(ValueError, re.error):  # git passes over a faulty line too
            spec += GitIgnoreSpec.from_lines([line])
    return spec


@lru_cache(maxsize=8)
def _parsed(text: str, is_json: bool) -> object:
    try:
        return json.loads(text) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
