"""A launchd agent."""

import os
import plistlib
import re
import shlex
from pathlib import Path

from ctxwatchd.install.service.launch import Launch
from ctxwatchd.install.service.manager import MARK, Manager
from ctxwatchd.install.service.plan import Operation, RunProgram, ask

_LABEL = "local.ctxwatchd"
_BOOTSTRAP_ATTEMPTS = 10  # it fails with error 5 for as long as the old daemon is still unloading
_NO_DESKTOP = "launchd starts agents only for someone who is logged in to the desktop."


class Launchd(Manager):
    name = "launchd"
    file_name = f"{_LABEL}.plist"

    def __init__(self) -> None:
        self._domain = f"gui/{os.getuid()}"
        self._service = f"{self._domain}/{_LABEL}"
        self._log = str(Path.home() / "Library/Logs/ctxwatchd.log")

    @property
    def path(self) -> Path:
        return Path.home() / "Library/LaunchAgents" / self.file_name

    @property
    def log_command(self) -> str:
        return f"tail {shlex.quote(self._log)}"

    def render(self, launch: Launch) -> str:
        agent = plistlib.loads(self._source().encode())
        agent |= {
            "ProgramArguments": launch.arguments,
            "EnvironmentVariables": launch.variables,
            "StandardErrorPath": self._log,
        }
        return plistlib.dumps(agent, sort_keys=False).decode().replace("<plist ", f"<!-- {MARK} -->\n<plist ", 1)

    def install_plan(self) -> list[Operation]:
        return [
            *self._writing(),
            RunProgram(("launchctl", "bootout", self._service), may_fail=True),
            RunProgram(("launchctl", "enable", self._service), _NO_DESKTOP),
            RunProgram(
                ("launchctl", "bootstrap", self._domain, str(self.path)), _NO_DESKTOP, attempts=_BOOTSTRAP_ATTEMPTS
            ),
        ]

    def uninstall_plan(self) -> list[Operation]:
        if not self.is_installed():
            return []
        return [RunProgram(("launchctl", "bootout", self._service), may_fail=True), self._removal()]

    def activity(self) -> tuple[bool, str]:
        loaded, text = ask("launchctl", "print", self._service)
        if not loaded:
            return False, f"not loaded ({text})"
        found = re.search(r"(?m)^[ \t]*state = (.*)", text)  # the first; later ones belong to its sockets and the like
        state = found[1] if found else "unknown"
        return state == "running", state
