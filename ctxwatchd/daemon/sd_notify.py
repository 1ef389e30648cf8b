"""Tells systemd that the daemon is ready, and still alive. Without systemd, nothing happens."""

import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    """Sends a message such as "READY=1" or "WATCHDOG=1". Never blocks or raises."""
    address = os.environ.get("NOTIFY_SOCKET", "")
    if address.startswith(("/", "@")):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.setblocking(False)
            link.sendto(message.encode("utf-8", "replace"), f"\0{address[1:]}" if address[0] == "@" else address)


def watchdog_seconds() -> float | None:
    """The silence after which systemd kills this process, if any. Send "WATCHDOG=1" at least twice as often."""
    if os.environ.get("WATCHDOG_PID", "") not in ("", str(os.getpid())):
        return None
    try:
        microseconds = int(os.environ.get("WATCHDOG_USEC", ""))
    except ValueError:
        return None
    return microseconds / 1e6 if microseconds > 0 else None
