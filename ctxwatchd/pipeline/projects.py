"""Which project a folder belongs to, and the one line that is ever read from a project."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ctxwatchd.tailing.lines import read_start

_MARKERS = (".git", ".hg", ".jj", ".sl")
_MAX_USER_FILE_BYTES = 64 << 10
_PREFERENCE = re.compile(r"(?i)model[ _-]preference[*_` \t]{0,8}[:=|：][*_`\"' \t]{0,8}([^\n|]{1,80})")


def project_of(cwd: str) -> str | None:
    """The worktree root above a folder, else the folder. It need not exist, nor be fit to write to."""
    if not os.path.isabs(cwd) or "\0" in cwd:
        return None
    folder = Path(os.path.realpath(cwd))
    for candidate in (folder, *folder.parents):
        if is_home_or_above(candidate):
            break
        if any(os.path.lexists(candidate / marker) for marker in _MARKERS):
            return str(candidate)
    return str(folder)


def is_home_or_above(folder: Path) -> bool:
    return Path(os.path.realpath(Path.home())).is_relative_to(folder)


def preferred_model(project: str | None) -> str:
    """The `model preference` of the project's USER.md. It is only ever matched against the model table."""
    if project:
        with suppress(OSError):
            text = read_start(Path(project, "USER.md"), _MAX_USER_FILE_BYTES).decode("utf-8", "replace")
            if found := _PREFERENCE.search(text):
                return found[1].strip("*_`\"' \t\r")
    return ""
