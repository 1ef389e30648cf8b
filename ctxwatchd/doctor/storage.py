"""What the system says about a folder, and about watching folders."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

import psutil

from ctxwatchd.reading.discovery import Root

_NETWORK_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "ceph", "lustre", "gpfs", "webdav", "9p", "drvfs"),
    *("virtiofs", "vboxsf", "fuse.sshfs", "fuse.glusterfs", "fuse.rclone"),
}
_MAX_COUNTED_FOLDERS = 100_000  # per root; enough to show that a limit is near


def mounts() -> dict[str, str]:
    """Mount point -> type of file system. Empty if the system does not say."""
    with suppress(OSError):
        return {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    return {}


def network_system(folder: Path, mounted: Mapping[str, str]) -> str:
    """The type of the file system under a folder if it is served from elsewhere, else empty."""
    real = Path(os.path.realpath(folder))
    kind = next((mounted[str(place)] for place in (real, *real.parents) if str(place) in mounted), "")
    return kind if kind in _NETWORK_SYSTEMS else ""


def free_bytes(folder: Path) -> int | None:
    with suppress(OSError):
        return shutil.disk_usage(_nearest(folder)).free
    return None


def can_write(folder: Path) -> bool:
    """Whether it could be written to, or made."""
    return os.path.isdir(nearest := _nearest(folder)) and os.access(nearest, os.W_OK | os.X_OK)


def can_list(folder: Path) -> bool:
    return os.access(folder, os.R_OK | os.X_OK)


def watch_limit() -> int | None:
    """How many folders inotify lets this user watch. None on other systems."""
    with suppress(OSError, ValueError):
        return int(Path("/proc/sys/fs/inotify/max_user_watches").read_text())
    return None


def watches_needed(roots: Iterable[Root]) -> int:
    return sum(
        sum(1 for _ in islice(os.walk(path), _MAX_COUNTED_FOLDERS)) if agent.is_watched_below(path) else 1
        for agent, path in roots
    )


def _nearest(folder: Path) -> Path:
    return next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
