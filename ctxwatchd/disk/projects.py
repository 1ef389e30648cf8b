"""Which project a folder belongs to, and what its folder in the state directory is called."""

import os
from functools import lru_cache

_MARKERS = (".git", ".hg", ".jj", ".sl")


def project_of(cwd: str) -> str | None:
    """The worktree root above a folder, else the folder. It need not exist, nor be fit to write to."""
    if not os.path.isabs(cwd) or "\0" in cwd:
        return None
    folder = candidate = os.path.realpath(cwd)
    while not is_home_or_above(candidate):
        if any(os.path.lexists(os.path.join(candidate, marker)) for marker in _MARKERS):
            folder = candidate
            break
        candidate = os.path.dirname(candidate)
    return folder.encode("utf-8", "replace").decode()


def is_home_or_above(folder: str) -> bool:
    return _resolved(os.path.expanduser("~")).startswith(folder.rstrip("/") + "/")


@lru_cache(maxsize=1)
def _resolved(home: str) -> str:
    return os.path.join(os.path.realpath(home), "")


def folder_name(project: str | None) -> str:
    if not project:
        return "no-project"
    from hashlib import blake2b  # slow to import, and most hook calls do without it

    readable = "".join(c if c.isascii() and c.isalnum() else "-" for c in os.path.basename(project)[:40]).strip("-")
    return f"{readable or 'project'}-{blake2b(project.encode('utf-8', 'replace'), digest_size=5).hexdigest()}"
