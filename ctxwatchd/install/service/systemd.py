"""A systemd user unit."""

import os
import re
from pathlib import Path

from ctxwatchd.install.service.launch import Launch
from ctxwatchd.install.service.manager import MARK, Manager, is_ours
from ctxwatchd.install.service.plan import Operation, RunProgram, ask

_SYSTEMCTL = ("systemctl", "--user")
_NO_MANAGER = "There is no systemd user manager here; start `ctxwatchd run` from your session's autostart instead."
# systemd refuses quotes and backslashes in a program's path, however they are escaped, but takes them in arguments.
_UNFIT_FOR_A_PROGRAM = re.compile(r"""["'\\$*?\[\x7f]""")
_THROUGH_A_SHELL = ("/bin/sh", "-c", 'exec "$0" "$@"')


class Systemd(Manager):
    name = "systemd"
    file_name = "ctxwatchd.service"

    @property
    def path(self) -> Path:
        """An installed unit stays where it is, whatever the variable has become. systemd refuses a second."""
        usual, folder = Path.home() / ".config/systemd/user" / self.file_name, os.environ.get("XDG_CONFIG_HOME", "")
        if is_ours(usual):
            return usual.resolve() if usual.is_symlink() else usual
        return Path(folder, "systemd/user", self.file_name) if os.path.isabs(folder) else usual

    @property
    def log_command(self) -> str:
        return f"journalctl --user --unit {self.file_name}"

    def render(self, launch: Launch) -> str:
        words = launch.arguments
        if _UNFIT_FOR_A_PROGRAM.search(words[0]):
            words = (*_THROUGH_A_SHELL, *words)
        lines = ["ExecStart=" + " ".join(_quoted(word.replace("$", "$$")) for word in words)]
        lines += [f"Environment={_quoted(f'{name}={value}')}" for name, value in launch.variables.items()]
        unit = re.sub(r"(?m)^ExecStart=.*", lambda _: "\n".join(lines), self._source())
        return f"# {MARK}\n# Keep changes of your own in: systemctl --user edit ctxwatchd\n{unit}"

    def install_plan(self) -> list[Operation]:
        return [
            RunProgram(
                (*_SYSTEMCTL, "show", "--property=Version"), _NO_MANAGER
            ),  # first, so that nothing is written if there is no manager
            *self._writing(),
            RunProgram((*_SYSTEMCTL, "daemon-reload")),
            # By path: the manager does not search an XDG_CONFIG_HOME that only the shell knows.
            RunProgram((*_SYSTEMCTL, "enable", str(self.path))),
            RunProgram((*_SYSTEMCTL, "reset-failed", self.file_name), may_fail=True),  # lifts the limit on starts
            RunProgram((*_SYSTEMCTL, "restart", self.file_name), f"The daemon's log says why: {self.log_command}"),
        ]

    def uninstall_plan(self) -> list[Operation]:
        if not self.is_installed():
            return []
        return [
            RunProgram((*_SYSTEMCTL, "stop", self.file_name), may_fail=True),
            RunProgram((*_SYSTEMCTL, "disable", self.file_name), may_fail=True),
            self._removal(),
            RunProgram((*_SYSTEMCTL, "daemon-reload"), may_fail=True),
            RunProgram((*_SYSTEMCTL, "reset-failed", self.file_name), may_fail=True),
        ]

    def activity(self) -> tuple[bool, str]:
        answered, text = ask(*_SYSTEMCTL, "show", self.file_name, "--property=ActiveState,SubState,UnitFileState")
        if not answered:
            return False, text
        facts = dict(re.findall(r"(?m)^(\w+)=(.*)", text))
        state, boot = facts.get("ActiveState", "unknown"), facts.get("UnitFileState") or "not enabled"
        return state in ("active", "reloading"), f"{state} ({facts.get('SubState', 'unknown')}), {boot}"


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.=:-]+", word, re.ASCII):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
