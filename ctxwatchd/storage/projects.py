"""Which project a folder belongs to, and what its folder in the state directory is called."""

import os
from functools import lru_cache

_MARKERS = (".git", ".hg", ".jj", ".sl")
_MAX_POINTER_BYTES = 4_096  # a path
_MAX_REMEMBERED = 256  # far more worktrees than have a live session

# A session's last records can be written after its throw-away worktree is gone.
_repositories: dict[str, str] = {}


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


def repository_of(project: str) -> str:
    """The main worktree of a linked git worktree, or its bare repository. Any other project is its own.

    The answer only names a folder of our state. Nothing is ever written at this path.
    """
    marker = os.path.join(project, ".git")
    if not os.path.lexists(marker):
        return _repositories.get(project, project)
    _repositories.pop(project, None)
    private = _pointed_to(marker, "gitdir: ")
    worktrees = os.path.dirname(private)
    # Anyone can ship a `.git` file. Only the repository's own pointer back shows that the worktree is its.
    if os.path.basename(worktrees) != "worktrees" or _pointed_to(f"{private}/gitdir") != os.path.realpath(marker):
        return project
    if os.path.islink(marker):  # it could borrow a real worktree's file
        return project
    common = os.path.dirname(worktrees)
    main = os.path.dirname(common) if os.path.basename(common) in (".git", ".bare") else common
    if len(_repositories) >= _MAX_REMEMBERED:
        _repositories.clear()
    _repositories[project] = main = main.encode("utf-8", "replace").decode()
    return main


def _pointed_to(file: str, prefix: str = "") -> str:
    """The path that one of git's pointer files holds, resolved; empty if it is no such file."""
    if not os.path.isfile(file):  # a pipe would block
        return ""
    try:
        with open(file, "rb") as opened:
            text = os.fsdecode(opened.read(_MAX_POINTER_BYTES)).rstrip("\r\n")
        path = os.path.join(os.path.dirname(file), text.removeprefix(prefix))
        return os.path.realpath(path) if text.startswith(prefix) else ""
    except (OSError, ValueError):
        return ""


def is_home_or_above(folder: str) -> bool:
    return _resolved(os.path.expanduser("~")).startswith(folder.rstrip("/") + "/")


@lru_cache(maxsize=1)
def _resolved(home: str) -> str:
    return os.path.join(os.path.realpath(home), "")


@lru_cache(maxsize=64)
def folder_name(project: str | None) -> str:
    if not project:
        return "no-project"
    from hashlib import blake2b  # slow to import, and most hook calls do without it

    readable = "".join(c if c.isascii() and c.isalnum() else "-" for c in os.path.basename(project)[:40]).strip("-")
    return f"{readable or 'project'}-{blake2b(project.encode('utf-8', 'replace'), digest_size=5).hexdigest()}"
