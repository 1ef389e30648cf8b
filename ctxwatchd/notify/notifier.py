"""Sends a notification down each channel that is switched on. A channel that fails costs only itself."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from msgspec.structs import replace

from ctxwatchd.notify.channels import push, tmux
from ctxwatchd.notify.channels.macos import MacOS
from ctxwatchd.notify.channels.programs import run_program
from ctxwatchd.notify.channels.wsl import Wsl, is_wsl
from ctxwatchd.notify.notification import DeliveryError, Desktop, Notification
from ctxwatchd.settings.sections import Notifications
from ctxwatchd.text.clean import clip, one_line, printable

Channel: TypeAlias = Literal["desktop", "tmux", "command", "push"]

# More than any bubble shows, and well inside the 32K characters of a Windows command line.
_MAX_TITLE_CHARS = 200
_MAX_BODY_CHARS = 1_000


class Notifier:
    """Every method blocks, for a few seconds a channel at most, and none raises."""

    def __init__(self) -> None:
        self._desktop = _this_desktop()

    def send(self, notification: Notification, settings: Notifications) -> dict[Channel, str]:
        """Maps each channel that was tried to "" or the reason why it failed. tmux can stand in for the desktop."""
        outcomes: dict[Channel, str] = {}
        shown = _displayable(notification)
        if settings.desktop:
            failure = _attempt(lambda: self._desktop.show(shown))
            if failure and settings.tmux and not _attempt(lambda: tmux.show(shown)):
                outcomes["tmux"] = ""
            else:
                outcomes["desktop"] = failure
        if settings.command:
            outcomes["command"] = _attempt(lambda: _run_command(settings.command, notification))
        if settings.push:
            body = shown.body if settings.push_text or not shown.session else shown.discreet_body
            outcomes["push"] = _attempt(lambda: push.send(settings.push, shown.title, body))
        return outcomes

    def revise(self, notification: Notification) -> None:
        """Rewrites a bubble that stays. Elsewhere than on Linux that would ring again, so there it is left."""
        if notification.stays and sys.platform == "linux" and not is_wsl():
            _attempt(lambda: self._desktop.show(_displayable(notification)))

    def withdraw(self, key: str) -> None:
        """Closes the key's bubble, where the desktop can."""
        _attempt(lambda: self._desktop.close(key))

    def probe(self) -> str:
        """Empty if the desktop can be reached, else the reason and its remedy. Shows nothing."""
        return _attempt(self._desktop.check)


def probe_push(addresses: Sequence[str]) -> str:
    """Empty if they can be used. Sends nothing."""
    return _attempt(lambda: push.send(addresses, "", ""))


def _this_desktop() -> Desktop:
    if sys.platform == "darwin":
        return MacOS()
    if is_wsl():
        return Wsl()
    from ctxwatchd.notify.channels.freedesktop import Freedesktop

    return Freedesktop()


def _displayable(notification: Notification) -> Notification:
    """A NUL or a lone surrogate would make the bus drop the connection."""
    title = clip(one_line(printable(notification.title)), _MAX_TITLE_CHARS)
    return replace(notification, title=title, body=clip(printable(notification.body), _MAX_BODY_CHARS))


def _run_command(command: Sequence[str], notification: Notification) -> None:
    run_program([os.path.expanduser(command[0]), *command[1:]], f"{json.dumps(notification.event)}\n".encode())


def _attempt(action: Callable[[], None]) -> str:
    try:
        action()
    except DeliveryError as error:
        return one_line(printable(str(error)))
    except Exception as error:  # such as a server's malformed reply; its message might quote the notification
        return f"failed with {type(error).__name__}"
    return ""
