"""Without a desktop: a message in tmux's status line, and a bell that marks the session's window."""

import os
from contextlib import suppress

from ctxwatchd.notify.notification import DeliveryError, Notification
from ctxwatchd.reading.panes import pane_of, run_tmux
from ctxwatchd.text.clean import clip, one_line

_SHOWN_MILLISECONDS = "10000"
_MAX_CHARS = 240


def show(notification: Notification) -> None:
    pane = pane_of(notification.session) if notification.session else None
    server = pane.server if pane else ""
    clients = (run_tmux(server, "list-clients", "-F", "#{client_tty}") or "").split()
    if not (pane or clients):
        raise DeliveryError("nobody is attached to tmux")
    text = _literal(f"{notification.title} — {notification.body}".replace("\n", " · "))
    for client in clients:
        # Before tmux 3.2 a message cannot be given a duration.
        if run_tmux(server, "display-message", "-c", client, "-d", _SHOWN_MILLISECONDS, "--", text) is None:
            run_tmux(server, "display-message", "-c", client, "--", text)
    for terminal in ([pane.terminal] if pane else clients) * (notification.urgency != "low"):
        _ring(terminal)


def _literal(text: str) -> str:
    """A message is a format, in which `#(` runs a command and `%` is a time. A last `;` would end the command."""
    return clip(one_line(text), _MAX_CHARS).replace("#[", "# [").replace("#", "##").replace("%", "%%").rstrip(";\\")


def _ring(terminal: str) -> None:
    """This is output to the terminal. Nothing is typed."""
    with suppress(OSError):
        descriptor = os.open(terminal, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            if os.isatty(descriptor):
                os.write(descriptor, b"\a")
        finally:
            os.close(descriptor)
