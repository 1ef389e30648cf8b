"""Keeps our files out of `git status`, changes no tracked file to do so, and hides nothing of the user's."""

import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ctxwatchd.project import git
from ctxwatchd.project.block import has_other_text
from ctxwatchd.project.folders import RefusedError, mode_in, opened, read_in
from ctxwatchd.storage.files import TEMPORARY_SUFFIX, create_in, replace_in
from ctxwatchd.tailing.lines import read_start

_HEADER = b"# Written by ctxwatchd, so that git ignores its files."
_ITSELF = b"/.gitignore"
_TEMPORARIES = f".*{TEMPORARY_SUFFIX}".encode()
_OUR_LINE = re.compile(rb"/(?:[^*/]|\\\*)+\.(?:md|json|txt)")
_MAX_DOCUMENT_BYTES = 1 << 20


def ignore(project: str, folder: int, path: PurePosixPath, *, own_gitignore: bool) -> None:
    """`folder` is the open parent of `path`. Without `own_gitignore`, only git's info/exclude is used."""
    if own_gitignore and len(path.parts) > 1:
        existing = _gitignore_in(folder)
        if existing is None or existing.startswith(_HEADER):
            line = _line(path.name)
            # Once the user has added lines, the file is theirs too, and git must show it.
            if is_shared := not is_all_ours((existing or _HEADER).replace(line + b"\n", b"")):
                _drop_line(folder, ".gitignore", _ITSELF)
            _add_lines(folder, ".gitignore", [_ITSELF] * (not is_shared) + [b"/" + _TEMPORARIES, line])
            return
    top = git.worktree_around(project)
    if top is None or git.is_ignored(project, path):
        return
    repository = git.ask(project, "rev-parse", "--git-common-dir")
    if repository is None:
        raise RefusedError("git cannot say where to ignore the file")
    with opened(os.path.realpath(os.path.join(project, repository.rstrip("\n"))), ["info"], create=True) as info:
        _add_lines(info, "exclude", [_TEMPORARIES, _line(os.path.relpath(os.path.join(project, path), top))])
    if not git.is_ignored(project, path):
        raise RefusedError("a .gitignore rule keeps git from ignoring the file")


def release(project: str, folder: int | None, path: PurePosixPath, *, own_gitignore: bool) -> None:
    """Undoes `ignore`, so that a file of the user's in that place shows. `folder` is None if it is gone."""
    if folder is not None and own_gitignore and (existing := _gitignore_in(folder) or b"").startswith(_HEADER):
        _drop_line(folder, ".gitignore", _line(path.name))
        if not is_all_ours(existing.replace(_line(path.name) + b"\n", b"")):
            _drop_line(folder, ".gitignore", _ITSELF)
    if (top := git.worktree_around(project)) is None:
        return
    relative = os.path.relpath(os.path.join(project, path), top)
    with suppress(FileNotFoundError, RefusedError), opened(git.common_folder(top), ["info"], create=False) as info:
        if names_file(read_in(info, "exclude") or b"", relative) and not _other_worktree_needs(top, relative):
            _drop_line(info, "exclude", _line(relative))


def names_file(content: bytes, name: str) -> bool:
    """Whether an ignore file has our line for this one."""
    return _line(name) in content.partition(_HEADER)[2].splitlines()


def is_all_ours(content: bytes) -> bool:
    """Of a .gitignore. A line of the user's that names one document looks like ours."""
    fixed = (_HEADER, _ITSELF, b"/" + _TEMPORARIES, b"")
    return content.startswith(_HEADER) and all(one in fixed or _OUR_LINE.fullmatch(one) for one in content.splitlines())


def is_spent(folder: int) -> bool:
    """Whether the folder has a .gitignore of ours that hides nothing any more."""
    content = _gitignore_in(folder) or b""
    lists_files = any(map(_OUR_LINE.fullmatch, content.splitlines()))
    return is_all_ours(content) and (not lists_files or os.listdir(folder) == [".gitignore"])


def hides_their_lines(content: bytes) -> bool:
    return content.startswith(_HEADER) and _ITSELF in content.splitlines() and not is_all_ours(content)


def _other_worktree_needs(top: str, relative: str) -> bool:
    """All worktrees share info/exclude, and without the line our file in another could be committed."""
    listed = git.ask(top, "worktree", "list", "--porcelain") or ""
    for other in set(re.findall(r"(?m)^worktree (.+)", listed)) - {top}:
        with suppress(OSError):
            content = read_start(Path(other, relative), _MAX_DOCUMENT_BYTES)
            if relative.endswith(".json") or not has_other_text(content):
                return True
    return False


def _gitignore_in(folder: int) -> bytes | None:
    try:
        return read_in(folder, ".gitignore")
    except RefusedError:
        return b""


def _add_lines(folder: int, name: str, patterns: list[bytes]) -> None:
    content = (existing := read_in(folder, name)) or b""
    present = content.splitlines()
    if missing := [line for line in (_HEADER, *patterns) if line not in present]:
        content += b"\n" if content and not content.endswith(b"\n") else b""
        content += b"\n".join(missing) + b"\n"
        if existing is None:  # nothing hides a temporary file from git yet
            create_in(folder, name, content)
        else:
            replace_in(folder, name, content, durable=True, mode=mode_in(folder, name))


def _drop_line(folder: int, name: str, pattern: bytes) -> None:
    theirs, header, rest = (read_in(folder, name) or b"").partition(_HEADER)
    kept = b"".join(line for line in rest.splitlines(keepends=True) if line.rstrip(b"\r\n") != pattern)
    if kept != rest:
        replace_in(folder, name, theirs + header + kept, durable=True, mode=mode_in(folder, name))


def _line(name: str) -> bytes:
    return os.fsencode("/" + re.sub(r"([\\*?\[ ])", r"\\\1", name))
