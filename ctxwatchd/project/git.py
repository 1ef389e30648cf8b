"""Keeps our files out of `git status`, and changes no tracked file to do so."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

from ctxwatchd.project.folders import RefusedError, mode_in, opened, read_in
from ctxwatchd.project.git_process import run_git
from ctxwatchd.storage.files import TEMPORARY_SUFFIX, create_in, replace_in
from ctxwatchd.tailing.lines import Stamp, read_start, stamp_of

_HEADER = b"# Written by ctxwatchd, so that git ignores its files."
_TEMPORARIES = f".*{TEMPORARY_SUFFIX}"
_TIMEOUT_SECONDS = 10
_REMEMBERED_ANSWERS = 128


def tracked(project: str, path: PurePosixPath) -> frozenset[str] | None:
    """Which of the file and the .gitignore beside it are in git's index, by name. None if git cannot say."""
    top = _worktree_around(project)
    try:
        return _listed(project, path, _index_stamp(top)) if top else frozenset()
    except LookupError:
        return None


def _worktree_around(project: str) -> str | None:
    """The git worktree around a project: usually the project itself, but it can be a repository at the home folder."""
    while not os.path.lexists(os.path.join(project, ".git")):
        if project == "/":
            return None
        project = os.path.dirname(project)
    return project


def _index_stamp(project: str) -> Stamp | None:
    """Git replaces its index at every change. In a linked worktree, `.git` is a file that names the folder."""
    folder = os.path.join(project, ".git")
    with suppress(OSError):
        folder = os.path.join(project, os.fsdecode(read_start(Path(folder), 4096)).removeprefix("gitdir: ").strip())
    return stamp_of(os.path.join(folder, "index"))


@lru_cache(_REMEMBERED_ANSWERS)
def _listed(project: str, path: PurePosixPath, index: Stamp | None) -> frozenset[str]:
    """Starting git costs more than the rest of a write, so an answer stands for as long as the index does."""
    listed = _git(project, "--literal-pathspecs", "ls-files", "-z", "--", str(path), str(path.with_name(".gitignore")))
    if listed is None:
        raise LookupError  # `lru_cache` does not cache exceptions, so git is asked again next time
    return frozenset(os.path.basename(name) for name in listed.split("\0") if name)


def ignore(project: str, folder: int, path: PurePosixPath, *, own_gitignore: bool) -> None:
    """`folder` is the open parent of `path`. Without `own_gitignore`, only git's info/exclude is used."""
    if own_gitignore and len(path.parts) > 1:
        try:
            existing = read_in(folder, ".gitignore")
        except RefusedError:
            existing = b""
        if existing is None or existing.startswith(_HEADER):
            _add_lines(folder, ".gitignore", existing, ["/.gitignore", f"/{_TEMPORARIES}", f"/{_literal(path.name)}"])
            return
    top = _worktree_around(project)
    if top is None or _is_ignored(project, path):
        return
    repository = _git(project, "rev-parse", "--git-common-dir")
    if repository is None:
        raise RefusedError("git cannot say where to ignore the file")
    with opened(os.path.realpath(os.path.join(project, repository.rstrip("\n"))), ["info"], create=True) as info:
        _add_lines(
            info,
            "exclude",
            read_in(info, "exclude"),
            [_TEMPORARIES, f"/{_literal(os.path.relpath(os.path.join(project, path), top))}"],
        )
    if not _is_ignored(project, path):
        raise RefusedError("a .gitignore rule keeps git from ignoring the file")


def is_in_our_gitignore(folder: int, name: str) -> bool:
    lines = (read_in(folder, ".gitignore") or b"").splitlines()
    return _HEADER in lines[:1] and os.fsencode(f"/{_literal(name)}") in lines


def is_only_our_gitignore(folder: int) -> bool:
    return os.listdir(folder) == [".gitignore"] and (read_in(folder, ".gitignore") or b"").startswith(_HEADER)


def _add_lines(folder: int, name: str, existing: bytes | None, patterns: list[str]) -> None:
    content = existing or b""
    present = content.splitlines()
    if missing := [line for line in (_HEADER, *map(os.fsencode, patterns)) if line not in present]:
        content += b"\n" if content and not content.endswith(b"\n") else b""
        content += b"\n".join(missing) + b"\n"
        if existing is None:  # nothing hides a temporary file from git yet
            create_in(folder, name, content)
        else:
            replace_in(folder, name, content, durable=True, mode=mode_in(folder, name))


def _is_ignored(project: str, path: PurePosixPath) -> bool:
    return _git(project, "check-ignore", "-q", "--", f"./{path}") is not None


def _literal(name: str) -> str:
    return re.sub(r"([\\*?\[ ])", r"\\\1", name)


def _git(project: str, *arguments: str) -> str | None:
    try:
        return run_git(project, arguments, _TIMEOUT_SECONDS)
    except TimeoutError:
        raise RefusedError("git does not answer") from None
