"""Asks git what it tracks and ignores."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

from ctxwatchd.project.folders import RefusedError
from ctxwatchd.project.git_process import run_git
from ctxwatchd.tailing.lines import Stamp, read_start, stamp_of

_TIMEOUT_SECONDS = 10
_REMEMBERED_ANSWERS = 128
_MAX_POINTER_BYTES = 4_096


def tracked(project: str, path: PurePosixPath) -> frozenset[str] | None:
    """Which of the file and the .gitignore beside it are in git's index, by name. None if git cannot say."""
    top = worktree_around(project)
    try:
        return _listed(project, path, stamp_of(os.path.join(_own_folder(top), "index"))) if top else frozenset()
    except LookupError:
        return None


def is_ignored(project: str, path: PurePosixPath) -> bool:
    return ask(project, "check-ignore", "-q", "--", f"./{path}") is not None


def worktree_around(project: str) -> str | None:
    """The git worktree around a project: usually the project itself, but it can be a repository at the home folder."""
    while not os.path.lexists(os.path.join(project, ".git")):
        if project == "/":
            return None
        project = os.path.dirname(project)
    return project


def common_folder(top: str) -> str:
    """Git's folder that all worktrees share, found without starting git."""
    own = _own_folder(top)
    return os.path.realpath(os.path.join(own, _pointer(os.path.join(own, "commondir"))))


def ask(project: str, *arguments: str) -> str | None:
    try:
        return run_git(project, arguments, _TIMEOUT_SECONDS)
    except TimeoutError:
        raise RefusedError("git does not answer") from None


def _own_folder(top: str) -> str:
    """In a linked worktree, `.git` is a file that names the folder."""
    return os.path.join(top, _pointer(os.path.join(top, ".git")).removeprefix("gitdir: ") or ".git")


def _pointer(file: str) -> str:
    with suppress(OSError):
        return os.fsdecode(read_start(Path(file), _MAX_POINTER_BYTES)).replace("\0", "").strip()
    return ""


@lru_cache(_REMEMBERED_ANSWERS)
def _listed(project: str, path: PurePosixPath, index: Stamp | None) -> frozenset[str]:
    """Starting git costs more than the rest of a write, so an answer stands until git replaces its index."""
    listed = ask(project, "--literal-pathspecs", "ls-files", "-z", "--", str(path), str(path.with_name(".gitignore")))
    if listed is None:
        raise LookupError  # `lru_cache` does not cache exceptions, so git is asked again next time
    return frozenset(os.path.basename(name) for name in listed.split("\0") if name)
