"""Opens folders and files inside a project without following links."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.storage.paths import state_folder
from ctxwatchd.storage.projects import is_home_or_above

GONE = "it does not exist"
_HOME = "it is the home folder or above"
_AN_AGENT_S = "it lies in an agent's own folder"
_NO_WORKTREE = "it is a link, or lies in git's own folder"
LASTING = (GONE, _HOME, _AN_AGENT_S, _NO_WORKTREE)  # trying again is of no use
_MAX_FILE_BYTES = 8 << 20
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW | os.O_CLOEXEC


class RefusedError(Exception):
    """Why a project is not written to. The text holds no path, so that it can be shown anywhere."""


def unfit_reason(project: str) -> str:
    """Why nothing is ever written into this folder; empty if it is an ordinary project."""
    if is_home_or_above(project):
        return _HOME
    if f"{project}/".startswith(_guarded_folders(Path.home(), state_folder())):
        return _AN_AGENT_S
    if ".git" in Path(project).parts or os.path.realpath(project) != project:
        return _NO_WORKTREE
    try:
        return "" if os.stat(project).st_uid == os.geteuid() else "it belongs to another user"
    except (FileNotFoundError, NotADirectoryError):
        return GONE


@lru_cache(maxsize=1)
def _guarded_folders(home: Path, state: Path) -> tuple[str, ...]:
    roots = (root for agent in AGENTS.values() for root in agent.roots(home, os.environ))
    # A root such as ~/.claude/projects stands for the agent's whole folder.
    folders = (root if is_home_or_above(os.path.realpath(root.parent)) else root.parent for root in roots)
    return tuple(os.path.join(os.path.realpath(folder), "") for folder in (*folders, state))


@contextmanager
def opened(top: str, parts: Sequence[str], *, create: bool) -> Iterator[int]:
    descriptor = os.open(top, _FOLDER)
    try:
        for part in parts:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(part, 0o700, dir_fd=descriptor)
            if not stat.S_ISDIR(os.stat(part, dir_fd=descriptor, follow_symlinks=False).st_mode):
                raise RefusedError(f"{part} is a link or a file, not a folder")
            inner = os.open(part, _FOLDER, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        yield descriptor
    finally:
        os.close(descriptor)


def read_in(folder: int, name: str) -> bytes | None:
    """None if there is no such file."""
    try:
        found = os.stat(name, dir_fd=folder, follow_symlinks=False)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(found.st_mode):
        raise RefusedError(f"{name} is a link or not a regular file")
    if found.st_size > _MAX_FILE_BYTES:
        raise RefusedError(f"{name} is larger than 8 MiB")
    with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as file:
        return file.read()


def mode_in(folder: int, name: str) -> int:
    """A file that exists keeps its permissions; a new one is private."""
    try:
        return stat.S_IMODE(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode) & 0o666
    except FileNotFoundError:
        return 0o600
