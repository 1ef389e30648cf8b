"""Phones and chats, through Apprise. It runs in a process of its own, as it would double the daemon's memory.

An address holds a token. So it travels on stdin, and a failure names only its place in the list.
"""

import json
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ctxwatchd.notify.channels.programs import run_program
from ctxwatchd.notify.notification import DeliveryError

_SECONDS = 30
_MAX_ADDRESSES = 50
# The child's exit statuses. To the last two it adds the address's number.
_NOT_INSTALLED, _UNKNOWN, _UNREACHED = 10, 50, 150


def send(addresses: Sequence[str], title: str, body: str) -> None:
    """Without a title, only checks that they can be used."""
    job = json.dumps([addresses[:_MAX_ADDRESSES], title, body]).encode()
    try:
        run_program([sys.executable, "-P", "-m", __name__], job, _SECONDS)
    except DeliveryError as error:
        if error.status == _NOT_INSTALLED:
            raise DeliveryError("Apprise is not installed; install ctxwatchd with its extra, [push]") from None
        if error.status > _UNREACHED:
            raise DeliveryError(f"push address {error.status - _UNREACHED} did not take the message") from None
        if error.status > _UNKNOWN:
            raise DeliveryError(f"push address {error.status - _UNKNOWN} is none that Apprise knows") from None
        raise DeliveryError(f"Apprise failed, or took over {_SECONDS} s") from None


def _child() -> int:
    try:
        from apprise import Apprise, NotifyFormat
    except ImportError:
        return _NOT_INSTALLED
    addresses, title, body = json.load(sys.stdin)

    def attempt(number: int) -> int:
        sender = Apprise()
        if not sender.add(addresses[number - 1]):
            return _UNKNOWN + number
        is_sent = not title or sender.notify(body or title, title, body_format=NotifyFormat.TEXT)
        return 0 if is_sent else _UNREACHED + number

    with ThreadPoolExecutor(len(addresses)) as pool:  # a dead address must not hold up the others
        return next(filter(None, list(pool.map(attempt, range(1, len(addresses) + 1)))), 0)


if __name__ == "__main__":
    sys.exit(_child())
