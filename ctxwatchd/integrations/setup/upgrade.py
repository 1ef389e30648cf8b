"""Notices a daemon that still runs the code from before an upgrade."""

from pathlib import Path

import ctxwatchd
from ctxwatchd.disk.paths import state_folder
from ctxwatchd.disk.shared import LOCK


def daemon_predates_install() -> bool:
    """The daemon writes its lock file once, at its start; an installer makes the package's folder anew."""
    try:
        return (state_folder() / LOCK).stat().st_mtime < Path(ctxwatchd.__file__).parent.stat().st_mtime
    except OSError:
        return False
