"""The service managers that ctxwatchd knows."""

import sys

from ctxwatchd.integrations.service.launchd import Launchd
from ctxwatchd.integrations.service.manager import Manager
from ctxwatchd.integrations.service.systemd import Systemd

MANAGERS: dict[str, type[Manager]] = {"systemd": Systemd, "launchd": Launchd}


def this_manager() -> Manager:
    return Launchd() if sys.platform == "darwin" else Systemd()
