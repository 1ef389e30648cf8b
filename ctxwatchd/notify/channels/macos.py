"""macOS: terminal-notifier, which can replace a bubble, or else osascript, which cannot."""

import shutil

from ctxwatchd.notify.channels.programs import run_program
from ctxwatchd.notify.notification import DeliveryError, Notification
from ctxwatchd.text.clean import digest

TERMINAL_NOTIFIER = "terminal-notifier"

# The text arrives as arguments, and is never part of the script.
_SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


class MacOS:
    def show(self, notification: Notification) -> None:
        title, body = notification.title, notification.body
        if program := shutil.which(TERMINAL_NOTIFIER):
            # It reads a value that starts with a bracket, a quote or a dash as syntax, and drops one leading backslash.
            run_program([program, "-group", _group(notification.key), "-title", f"\\{title}", "-message", f"\\{body}"])
        else:
            run_program(["osascript", "-e", _SCRIPT, "--", title, body])

    def close(self, key: str) -> None:
        if program := shutil.which(TERMINAL_NOTIFIER):
            run_program([program, "-remove", _group(key)])

    def check(self) -> None:
        if not (shutil.which(TERMINAL_NOTIFIER) or shutil.which("osascript")):
            raise DeliveryError("osascript is not on the PATH; add /usr/bin to it, or install terminal-notifier")


def _group(key: str) -> str:
    return f"ctxwatchd-{digest(key)}"
