"""One offer of `setup`: what it would change, in words, and how to make the change."""

import difflib
import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ctxwatchd.install.hooks.changes import FileChange
from ctxwatchd.install.service.plan import Operation, WriteFile
from ctxwatchd.storage.paths import with_tilde
from ctxwatchd.text.secrets import redact


class Offer(NamedTuple):
    summary: str  # what it is for, or why there is nothing to do
    apply: Callable[[], object] | None = None  # raises UserError or OSError
    question: str = ""
    changes: Sequence[str] = ()  # every file and command; a line that starts with + or - is content
    in_full: Sequence[str] = ()  # the same with all content, where that is too long to show unasked
    afterwards: Sequence[str] = ()
    recommended: bool = True


class Topic(NamedTuple):
    title: str
    offer: Callable[[], Offer]  # called in its turn, since it may depend on earlier topics; raises like `apply`


def describe_operations(operations: Sequence[Operation], *, in_full: bool = False) -> list[str]:
    lines = []
    for operation in operations:
        lines.append(with_tilde(operation))
        if in_full and isinstance(operation, WriteFile):
            lines += _difference("", operation.content)
    return lines


def describe_changes(changes: Sequence[FileChange], *, in_full: bool = True) -> list[str]:
    lines = []
    for change in changes:
        verb = "remove" if change.after is None else "create" if change.before is None else "change"
        link = f" (a link to {with_tilde(os.path.realpath(change.path))})" if change.path.is_symlink() else ""
        lines.append(f"{verb} {with_tilde(change.path)}{link}")
        if in_full and not change.is_backup:
            lines += _difference(change.before or "", change.after or "")
    return lines


def _difference(before: str, after: str) -> Iterator[str]:
    """No context, and redacted: the user's own lines can hold keys."""
    for line in list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm=""))[2:]:
        if not line.startswith("@@"):
            yield f"{line[0]} {redact(line[1:])}".rstrip()
