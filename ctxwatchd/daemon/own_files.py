"""Notices changes to the files through which the user and the hooks speak to the daemon."""

from pathlib import Path

from ctxwatchd.tailing.lines import version_of


class Watched:
    """A file or a folder, looked at once a poll."""

    def __init__(self, path: Path) -> None:
        self._path = str(path)
        self._taken = self._seen = version_of(self._path)

    @property
    def is_changing(self) -> bool:
        return self._seen != self._taken

    def has_changed(self) -> bool:
        before, self._taken = self._taken, version_of(self._path)
        self._seen = self._taken
        return self._taken != before

    def has_settled(self) -> bool:
        """Changed, and then the same at two looks. While an editor saves a file, it is briefly empty or gone."""
        before, self._seen = self._seen, version_of(self._path)
        if self._seen != before or not self.is_changing:
            return False
        self._taken = self._seen
        return True
