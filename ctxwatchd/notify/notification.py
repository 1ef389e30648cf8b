"""What is sent, and what every desktop can do with it."""

from typing import Any, Literal, Protocol

from msgspec import Struct

from ctxwatchd.session.view import View

TIMEOUT_SECONDS = 5.0  # for one channel: a frozen server or a hung command must not hold up the next notification


class Notification(Struct, frozen=True):
    key: str  # one bubble per key, replaced in place
    title: str
    body: str
    urgency: Literal["low", "normal", "critical"]
    event: dict[str, Any]  # the JSON for the user's command
    discreet_body: str = ""  # without words from a transcript
    session: View | None = None
    stays: bool = False  # until it is withdrawn


class DeliveryError(Exception):
    """A channel failed. The text is logged, so it holds nothing of the notification."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status  # of a program that failed


class Desktop(Protocol):
    """Each method blocks for at most `TIMEOUT_SECONDS`, and raises `DeliveryError`."""

    def show(self, notification: Notification) -> None: ...

    def close(self, key: str) -> None: ...

    def check(self) -> None:
        """Raises if nothing could be shown. Shows nothing."""
