"""How to start the daemon so that it sees the folders that the installing shell sees."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.errors import UserError
from ctxwatchd.install.hooks.plan import own_program
from ctxwatchd.notify.channels.macos import TERMINAL_NOTIFIER
from ctxwatchd.notify.channels.wsl import DISTRIBUTION_VARIABLE, POWERSHELL, is_wsl

_XDG_VARIABLES = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")


class Launch(NamedTuple):
    arguments: tuple[str, ...]
    variables: dict[str, str]


def launch_from_here() -> Launch:
    launch = Launch((*own_program(), "run"), _variables())
    for text in (*launch.arguments, *launch.variables.values()):
        if any(char < " " or "\ud800" <= char <= "\udfff" for char in text):
            raise UserError(f"a service file cannot hold the path {text!a}: it has a control character or is not UTF-8")
    return launch


def _variables() -> dict[str, str]:
    """Folders only. The rest of a shell's environment holds keys, which have no place in a file."""
    names = {name for agent in AGENTS.values() for name in agent.folder_variables} - {*_XDG_VARIABLES}
    variables = {name: _anchored(value) for name in names if (value := os.environ.get(name))}
    variables |= {name: value for name in _XDG_VARIABLES if os.path.isabs(value := os.environ.get(name, ""))}
    if is_wsl():
        variables[DISTRIBUTION_VARIABLE] = os.environ[DISTRIBUTION_VARIABLE]
    # A service has neither Homebrew's folder nor those of Windows on its PATH.
    notifier = shutil.which(POWERSHELL if is_wsl() else TERMINAL_NOTIFIER)
    if notifier:
        variables["PATH"] = os.pathsep.join(dict.fromkeys([*_SYSTEM_PATH, str(Path(notifier).absolute().parent)]))
    return dict(sorted(variables.items()))


def _anchored(path: str) -> str:
    """Makes a path absolute, since the service starts in another folder.

    A bare name that does not exist here is left as it is: it may be relative to something else.
    """
    path = os.path.expanduser(path)
    return os.path.abspath(path) if os.path.exists(path) or "/" in path else path
