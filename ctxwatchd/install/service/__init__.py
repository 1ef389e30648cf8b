"""Runs the daemon from login on, under systemd or launchd. `this_manager()` is the way in."""

import sys

from ctxwatchd.install.service.launchd import Launchd
from ctxwatchd.install.service.manager import Manager
from ctxwatchd.install.service.systemd import Systemd

MANAGERS: dict[str, type[Manager]] = {"systemd": Systemd, "launchd": Launchd}


def this_manager() -> Manager:
    return Launchd() if sys.platform == "darwin" else Systemd()
