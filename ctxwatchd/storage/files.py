"""Writes our own files: private, whole or not at all, and only when they change."""

import errno
import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

TEMPORARY_SUFFIX = ".ctxwatchd-tmp"
_LOCK_PATIENCE_SECONDS = 20


def make_private_folder(folder: Path) -> None:
    # `parents=True` would leave the folders between at the default mode.
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def read_text(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        return path.read_text("utf-8", "replace")
    return None


def write_private(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    """Replaces the file atomically. `durable` also survives a power cut."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    with suppress(OSError):
        if path.stat().st_size == len(data) and path.read_bytes() == data:
            return
    make_private_folder(path.parent)
    folder = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        replace_in(folder, path.name, data, durable=durable)
    finally:
        os.close(folder)


def replace_in(
    folder: int, name: str, data: bytes, *, durable: bool, mode: int = 0o600, still: Callable[[], bool] | None = None
) -> bool:
    """Replaces `name` in an open folder, following no link. If `still()` is false just before, nothing changes."""
    temporary = f".{name}.{threading.get_native_id()}{TEMPORARY_SUFFIX}"
    with suppress(FileNotFoundError):
        os.unlink(temporary, dir_fd=folder)
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                _sync(file.fileno())
        if still and not still():
            os.unlink(temporary, dir_fd=folder)
            return False
        os.replace(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary, dir_fd=folder)
        raise
    return True


def _sync(descriptor: int) -> None:
    """On macOS `fsync` stops at the drive's cache. Some file systems there refuse the full kind."""
    try:
        fcntl.fcntl(descriptor, getattr(fcntl, "F_FULLFSYNC"))  # noqa: B009
    except (OSError, AttributeError):
        os.fsync(descriptor)


def create_in(folder: int, name: str, data: bytes) -> None:
    """Makes a file in one step, so that no temporary one is ever seen beside it. Only Linux can."""
    with suppress(OSError, AttributeError):
        unnamed = os.open(".", getattr(os, "O_TMPFILE") | os.O_WRONLY, 0o600, dir_fd=folder)  # noqa: B009
        with open(unnamed, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(unnamed)
            os.link(f"/proc/self/fd/{unnamed}", name, dst_dir_fd=folder)
        return
    replace_in(folder, name, data, durable=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Lets one process at a time read and rewrite a folder's files. Not re-entrant."""
    make_private_folder(folder)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if not try_lock(descriptor, _LOCK_PATIENCE_SECONDS):
            raise TimeoutError(errno.ETIMEDOUT, "another ctxwatchd process is holding it", str(folder))
        yield
    finally:
        os.close(descriptor)


def try_lock(descriptor: int, seconds: float, kind: int = fcntl.LOCK_EX) -> bool:
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.005)
        else:
            return True
