"""Patterns of folders, as `watch.exclude` and the `[projects]` tables have them. Touches no file."""

import re
import sys
from fnmatch import fnmatchcase
from os.path import expanduser, normpath

# Any other variable could have another value in the service than in the shell, or none.
_HOME = re.compile(r"^\$(?:HOME|\{HOME\})(?=/|$)")
_FAULTS = (
    (r"\$\{?[A-Za-z_]|%[A-Z]+%", "only ~ and $HOME are filled in, at its start"),
    (r"^~", "there is no such user"),
    (r"^(?![/*?\[]|$)", "it is not a full path; start it with /, ~/ or */"),
    (r"\{[^{}]*,[^{}]*\}", "braces are not expanded; give one pattern for each"),
    (r"\\ ", "a backslash escapes nothing here; write the space as it is"),
)


def expanded(folder: str) -> str:
    return expanduser(_HOME.sub("~", folder))


def covers(pattern: str, folder: str) -> bool:
    """A pattern covers the folders that it matches or spells out, and all below them."""
    pattern = normpath(pattern or "/").rstrip("/")
    if sys.platform == "darwin":  # its usual file system ignores case
        pattern, folder = pattern.casefold(), folder.casefold()
    return f"{folder}/".startswith(f"{pattern}/") or fnmatchcase(folder, pattern) or fnmatchcase(folder, f"{pattern}/*")


def fault_of(pattern: str) -> str:
    """Why an expanded pattern can never match; empty if it can."""
    return next((fault for sign, fault in _FAULTS if re.search(sign, pattern)), "")
