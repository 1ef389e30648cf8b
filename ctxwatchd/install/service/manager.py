"""What systemd and launchd have in common."""

import os
from itertools import count
from pathlib import Path
from typing import ClassVar, NamedTuple

from ctxwatchd.errors import UserError
from ctxwatchd.install.service.launch import Launch, launch_from_here
from ctxwatchd.install.service.plan import Operation, Remove, SetAside, WriteFile
from ctxwatchd.status.file import daemon_is_running

MARK = "Written by `ctxwatchd service install`, which replaces it."


class ServiceStatus(NamedTuple):
    installed: bool
    current: bool  # installing from this shell would write the same file
    running: bool
    detail: str  # the manager's own words, or why it could not be asked


class Manager:
    """Making a plan changes nothing; `plan.apply_plan` carries it out."""

    name: ClassVar[str]
    file_name: ClassVar[str]

    @property
    def path(self) -> Path:
        """Where the service file goes."""
        raise NotImplementedError

    @property
    def log_command(self) -> str:
        """What to type to read the daemon's log."""
        raise NotImplementedError

    def render(self, launch: Launch) -> str:
        raise NotImplementedError

    def install_plan(self) -> list[Operation]:
        """Also the way to upgrade: a running daemon is restarted."""
        raise NotImplementedError

    def uninstall_plan(self) -> list[Operation]:
        """Empty if nothing is installed."""
        raise NotImplementedError

    def activity(self) -> tuple[bool, str]:
        """Whether the service runs, and in the manager's words."""
        raise NotImplementedError

    def status(self) -> ServiceStatus:
        current = _text_of(self.path) == self.render(launch_from_here())
        return ServiceStatus(self.is_installed(), current, *self.activity())

    def check_no_rival(self) -> None:
        """The service would fail at every start."""
        if daemon_is_running() and not self.activity()[0]:
            raise UserError("a daemon that was started by hand is running; stop it, and run this again")

    def is_installed(self) -> bool:
        return os.path.lexists(self.path)

    def _source(self) -> str:
        """The wheel carries a copy of the repository's file; an editable install reads the original."""
        here = Path(__file__).resolve().parent
        folder = here / "sources" if (here / "sources").is_dir() else here.parents[2]
        return (folder / self.name / self.file_name).read_text("utf-8")

    def _writing(self) -> list[Operation]:
        write = WriteFile(self.path, self.render(launch_from_here()))
        return [self._setting_aside(), write] if self._is_foreign() else [write]

    def _removal(self) -> Operation:
        return self._setting_aside() if self._is_foreign() else Remove(self.path)

    def _setting_aside(self) -> SetAside:
        names = (self.path.with_name(f"{self.file_name}.saved-{number}") for number in count(1))
        return SetAside(self.path, next(name for name in names if not os.path.lexists(name)))

    def _is_foreign(self) -> bool:
        return self.is_installed() and not is_ours(self.path)


def is_ours(path: Path) -> bool:
    return MARK in _text_of(path)


def _text_of(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""
