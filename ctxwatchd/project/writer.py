"""Puts a document into a project, or takes it out. Any of this can block, so the daemon calls it off its loop."""

import os
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from zlib import crc32

from ctxwatchd.project import git, ignoring
from ctxwatchd.project.block import DamagedMarkersError, Spliced, has_other_text, splice
from ctxwatchd.project.folders import RefusedError, mode_in, opened, read_in, unfit_reason
from ctxwatchd.storage.files import TEMPORARY_SUFFIX, replace_in, write_private
from ctxwatchd.storage.paths import project_folder

_ATTEMPTS = 3  # another program may write the file at the same time, and takes no lock


def put(project: str, relative: str, text: str, *, replaces: str | None = None) -> None:
    """Writes our block there; `hazards` says where. Raises RefusedError or OSError.

    JSON cannot hold markers, so such a file is replaced whole. Its old content is archived unless it equals `replaces`.
    """
    if reason := unfit_reason(project):
        raise RefusedError(reason)
    path = PurePosixPath(relative)
    in_git = git.tracked(project, path)
    if in_git is None:
        in_git = frozenset()
        if os.path.lexists(os.path.join(project, path)) and not _is_ignored_by_us(project, path):
            raise RefusedError(f"git cannot say whether it tracks {path}")
    if path.name in in_git:
        raise RefusedError(f"git tracks {path}")
    with opened(project, path.parts[:-1], create=True) as folder:
        old = read_in(folder, path.name)  # refuses a link before anything is written beside it
        if path.suffix == ".json" or not has_other_text(old or b""):
            ignoring.ignore(project, folder, path, own_gitignore=".gitignore" not in in_git)
        else:
            # We never hide the user's text, so ours may join it only where git would not show it anyway.
            ignoring.release(project, folder, path, own_gitignore=".gitignore" not in in_git)
            if git.worktree_around(project) and not git.is_ignored(project, path):
                _rewrite(project, folder, path.name, None, None)
                raise RefusedError(f"{path} holds text of yours, and git would commit ours with it")
        _rewrite(project, folder, path.name, text, replaces)


def take_out(project: str, relative: str, *, whole: bool = False) -> None:
    """Removes our block and our ignore line, and the file and its folders too if nothing else is in them.

    `whole` removes a JSON file, which the caller knows to be ours.
    """
    path = PurePosixPath(relative)
    if unfit_reason(project) or path.name in (in_git := git.tracked(project, path) or frozenset()):
        return
    if not os.path.lexists(os.path.join(project, path.parent)):
        ignoring.release(project, None, path, own_gitignore=False)
        return
    with opened(project, path.parts[:-1], create=False) as folder:
        if whole and read_in(folder, path.name) is not None:
            os.unlink(path.name, dir_fd=folder)
        _rewrite(project, folder, path.name, None, None)
        _sweep(folder, path.name)
        ignoring.release(project, folder, path, own_gitignore=".gitignore" not in in_git)
        if len(path.parts) == 1 or ".gitignore" in in_git or not ignoring.is_spent(folder):
            return
        os.unlink(".gitignore", dir_fd=folder)
    with suppress(OSError):
        for depth in range(len(path.parts) - 1, 0, -1):
            with opened(project, path.parts[: depth - 1], create=False) as parent:
                os.rmdir(path.parts[depth - 1], dir_fd=parent)


def _is_ignored_by_us(project: str, path: PurePosixPath) -> bool:
    with opened(project, path.parts[:-1], create=False) as folder:
        return ignoring.names_file(read_in(folder, ".gitignore") or b"", path.name)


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
