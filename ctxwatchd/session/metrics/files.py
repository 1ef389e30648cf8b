"""Which file a call reads, whether through a read tool or through the shell."""

import re
from functools import lru_cache

from ctxwatchd.session.observer import Call

_CACHED_PATHS = 64  # work stays on a few files at a time
_PRINTERS = ("cat ", "sed -n ", "head ", "tail ", "nl ")
# One file and nothing else, though a pipe may cut a range from it.
_PRINTS_FILE = re.compile(
    r"(?:sed -n \S++|cat|head|tail|nl)(?>(?: (?:-\w++|[+]?\d++(?!\S)))*) (?:'([^']++)'|\"([^\"$]++)\"|([^\s;&|<>*$]++))"
    r"(?: 2>\S++)?(?: \| (?:sed -n|head|tail)[^;&|<>]*+)?"
)


def file_read_by(call: Call) -> str:
    """The path, or "" if the call is no plain read of one file."""
    if call.kind == "read":
        return call.target
    if call.kind == "shell" and call.target.startswith(_PRINTERS) and (found := _PRINTS_FILE.fullmatch(call.target)):
        return found[1] or found[2] or found[3]
    return ""


@lru_cache(_CACHED_PATHS)
def file_key(path: str) -> str:
    """The folder and name, so that a relative and an absolute path to one file agree."""
    return "/".join(path.replace("\\", "/").rsplit("/", 2)[-2:])[-80:]
