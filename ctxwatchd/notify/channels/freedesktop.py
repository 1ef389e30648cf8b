"""Linux desktops: `org.freedesktop.Notifications` on the session bus."""

import html
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from jeepney import DBusAddress, HeaderFields, MessageType, new_method_call
from jeepney.bus import get_bus
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import DBusConnection, prep_socket

from ctxwatchd.notify.notification import TIMEOUT_SECONDS, DeliveryError, Notification

_NAME = "org.freedesktop.Notifications"
_PATH = "/org/freedesktop/Notifications"
_URGENCIES = {"low": 0, "normal": 1, "critical": 2}
_ICONS = {"low": "dialog-information", "normal": "dialog-warning", "critical": "dialog-error"}
_SERVERS_OWN_EXPIRY, _NO_EXPIRY = -1, 0
_PLASMA = {"Plasma", "KDE"}  # its name and its vendor
_MAX_BUBBLES = 500  # as many as sessions are tracked by default; a forgotten one is merely not replaced
_REMEDY = "or set notifications.desktop = false and use notifications.command"
_NO_SERVER = f"no notification server is running; start one (such as dunst or mako), {_REMEDY}"


class _Server(NamedTuple):
    """One run of a notification server. A restarted one reuses ids, so ours may name another program's bubble."""

    bus: str
    name: str  # unique on its bus


class _Connection(DBusConnection):  # type: ignore[misc]
    """All calls share one deadline, even the greeting, for which jeepney has no time-out."""

    def __init__(self, link: socket.socket, deadline: float) -> None:
        self._deadline = deadline
        super().__init__(link)

    def send_and_get_reply(self, message: Any, *, timeout: float | None = None) -> Any:
        return super().send_and_get_reply(message, timeout=max(0.0, self._deadline - time.monotonic()))

    def call(self, message: Any) -> Any:
        reply = self.send_and_get_reply(message)
        if reply.header.message_type is MessageType.error:
            name = reply.header.fields.get(HeaderFields.error_name, "")
            unknown = name.endswith(".ServiceUnknown")
            raise DeliveryError(_NO_SERVER if unknown else f"the notification server failed with {name}")
        return reply

    def server(self) -> tuple[_Server, list[str]]:
        """Who answers, and its capabilities. Asking starts a server that the bus launches on demand."""
        reply = self.call(_method(_NAME, "GetCapabilities"))
        return _Server(self.call(message_bus.GetId()).body[0], reply.header.fields[HeaderFields.sender]), reply.body[0]

    def is_plasma(self, server: _Server) -> bool:
        with suppress(DeliveryError):
            return not _PLASMA.isdisjoint(self.call(_method(server.name, "GetServerInformation")).body[:2])
        return False


class Freedesktop:
    """Connects anew each time, so a desktop that starts after the daemon is found."""

    def __init__(self) -> None:
        self._bubbles: dict[str, tuple[_Server, int]] = {}

    def show(self, notification: Notification) -> None:
        with _connect() as bus:
            server, capabilities = bus.server()
            shown_by, bubble = self._bubbles.get(notification.key, (None, 0))
            # Plasma shows no replacement for a bubble that has expired.
            if shown_by == server and bus.is_plasma(server):
                with suppress(DeliveryError):
                    bus.call(_method(server.name, "CloseNotification", "u", (bubble,)))
                bubble = 0
            body = html.escape(notification.body, quote=False) if "body-markup" in capabilities else notification.body
            arguments = (
                "ctxwatchd",
                bubble if shown_by == server else 0,
                _ICONS[notification.urgency],
                notification.title,
                body,
                list[str](),
                {"urgency": ("y", _URGENCIES[notification.urgency])},
                _NO_EXPIRY if notification.stays else _SERVERS_OWN_EXPIRY,
            )
            # Addressed to this very server, in case another takes the name meanwhile.
            bubble = bus.call(_method(server.name, "Notify", "susssasa{sv}i", arguments)).body[0]
        self._bubbles.pop(notification.key, None)
        self._bubbles[notification.key] = (server, bubble)
        for key in list(self._bubbles)[:-_MAX_BUBBLES]:
            self._bubbles.pop(key, None)

    def close(self, key: str) -> None:
        shown_by, bubble = self._bubbles.pop(key, (None, 0))
        if shown_by:
            with _connect() as bus:
                if bus.server()[0] == shown_by:
                    bus.call(_method(shown_by.name, "CloseNotification", "u", (bubble,)))

    def check(self) -> None:
        with _connect() as bus:
            bus.server()


def _method(destination: str, name: str, signature: str | None = None, arguments: tuple[object, ...] = ()) -> Any:
    return new_method_call(DBusAddress(_PATH, destination, _NAME), name, signature, arguments)


def _bus_address() -> str:
    if address := os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        return address
    if folder := os.environ.get("XDG_RUNTIME_DIR"):
        return f"unix:path={quote(folder)}/bus"
    raise DeliveryError(f"no session bus is known; start ctxwatchd inside a desktop session, {_REMEDY}")


@contextmanager
def _connect() -> Iterator[_Connection]:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    address = _bus_address()
    try:
        with prep_socket(get_bus(address), timeout=TIMEOUT_SECONDS) as link, _Connection(link, deadline) as bus:
            yield bus
    except TimeoutError:
        raise DeliveryError(f"the notification server did not answer in {TIMEOUT_SECONDS:g} s; restart it") from None
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise DeliveryError(
            f"cannot reach the session bus ({cause}); start ctxwatchd inside a desktop session, {_REMEDY}"
        ) from error
