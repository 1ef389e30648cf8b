"""Notices changes to the files through which the user and the hooks speak to the daemon."""

import os
from pathlib import Path

_Version = tuple[int, int, int] | None


class Watched:
    """A file or a folder, looked at once a poll."""

    def __init__(self, path: Path) -> None:
        self._path = str(path)
        self._taken = self._seen = self._version()

    @property
    def is_changing(self) -> bool:
        return self._seen != self._taken

    def has_changed(self) -> bool:
        before, self._taken = self._taken, self._version()
        self._seen = self._taken
        return self._taken != before

    def has_settled(self) -> bool:
        """Changed, and then the same at two looks. While an editor saves a file, it is briefly empty or gone."""
        before, self._seen = self._seen, self._version()
        if self._seen != before or not self.is_changing:
            return False
        self._taken = self._seen
        return True

    def _version(self) -> _Version:
        try:
            found = os.stat(self._path)
        except OSError:
            return None
        return found.st_ctime_ns, found.st_size, found.st_ino
