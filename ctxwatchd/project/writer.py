"""Puts a document into a project, or takes it out. Any of this can block, so the daemon calls it off its loop."""

import os
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from zlib import crc32

from ctxwatchd.project import git
from ctxwatchd.project.block import DamagedMarkersError, Spliced, splice
from ctxwatchd.project.folders import RefusedError, mode_in, opened, read_in, unfit_reason
from ctxwatchd.project.hazards import placed
from ctxwatchd.storage.files import TEMPORARY_SUFFIX, replace_in, write_private
from ctxwatchd.storage.paths import project_folder

_ATTEMPTS = 3  # another program may write the file at the same time, and takes no lock


def put(project: str, relative: str, text: str, *, replaces: str | None = None) -> str:
    """Writes our block, and returns the path used. Raises RefusedError or OSError.

    JSON cannot hold markers, so such a file is replaced whole. Its old content is archived unless it equals `replaces`.
    """
    if reason := unfit_reason(project):
        raise RefusedError(reason)
    path = placed(project, PurePosixPath(relative))
    in_git = git.tracked(project, path)
    if in_git is None:
        in_git = frozenset()
        if os.path.lexists(os.path.join(project, path)) and not _is_ignored_by_us(project, path):
            raise RefusedError(f"git cannot say whether it tracks {path}")
    if path.name in in_git:
        raise RefusedError(f"git tracks {path}")
    with opened(project, path.parts[:-1], create=True) as folder:
        read_in(folder, path.name)  # refuses a link before anything is written beside it
        git.ignore(project, folder, path, own_gitignore=".gitignore" not in in_git)
        _rewrite(project, folder, path.name, text, replaces)
    return str(path)


def take_out(project: str, relative: str) -> None:
    """Removes our block, and the file and its folder too if nothing else is in them."""
    path = PurePosixPath(relative)
    if unfit_reason(project) or path.name in (git.tracked(project, path) or ()):
        return
    with suppress(FileNotFoundError), opened(project, path.parts[:-1], create=False) as folder:
        _rewrite(project, folder, path.name, None, None)
        if len(path.parts) > 1 and git.is_only_our_gitignore(folder):
            os.unlink(".gitignore", dir_fd=folder)
            with suppress(OSError), opened(project, path.parts[:-2], create=False) as parent:
                os.rmdir(path.parts[-2], dir_fd=parent)


def _is_ignored_by_us(project: str, path: PurePosixPath) -> bool:
    with opened(project, path.parts[:-1], create=False) as folder:
        return git.is_in_our_gitignore(folder, path.name)


def _rewrite(project: str, folder: int, name: str, text: str | None, replaces: str | None) -> None:
    for _ in range(_ATTEMPTS):
        old = read_in(folder, name)
        new = _merged(name, old or b"", text, replaces)
        if new.content == (old or b""):
            return
        if new.edited:
            write_private(
                project_folder(project) / "archive" / f"edited-{crc32(new.edited):08x}-{name}", new.edited, durable=True
            )
        if text is None and not new.content.strip():
            os.unlink(name, dir_fd=folder)
            return
        _sweep(folder, name)
        if replace_in(
            folder,
            name,
            new.content,
            durable=True,
            mode=mode_in(folder, name),
            still=partial(_holds, folder, name, old),
        ):
            return
    raise RefusedError(f"{name} keeps changing")


def _holds(folder: int, name: str, content: bytes | None) -> bool:
    return read_in(folder, name) == content


def _merged(name: str, old: bytes, text: str | None, replaces: str | None) -> Spliced:
    if name.endswith(".json") and text is not None:
        return Spliced(text.encode(), None if old == (replaces or "").encode() else old)
    try:
        return splice(old, text)
    except DamagedMarkersError:
        raise RefusedError(f"the markers in {name} are damaged; mend or delete the file") from None


def _sweep(folder: int, name: str) -> None:
    """Removes what a killed writer left."""
    for leftover in os.listdir(folder):
        if leftover.startswith(f".{name}.") and leftover.endswith(TEMPORARY_SUFFIX):
            os.unlink(leftover, dir_fd=folder)
