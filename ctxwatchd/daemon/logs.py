"""The log: events with fields, readable on a terminal and JSON otherwise. It never holds transcript text.

It is not structlog, which imports rich whenever it can and so would add 6 MB to the daemon.
"""

import json
import os
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from functools import partialmethod

_LEVELS = ("debug", "info", "warning", "error")


class _Log:
    level = "info"

    def _write(self, level: str, event: str, **fields: object) -> None:
        if _LEVELS.index(level) < _LEVELS.index(self.level):
            return
        time = datetime.now(UTC).isoformat().replace("+00:00", "Z")
        if os.isatty(2):
            line = " ".join([time, f"{level:7}", event, *(f"{name}={value!r}" for name, value in fields.items())])
        else:
            line = json.dumps({**fields, "event": event, "level": level, "timestamp": time}, default=repr)
        with suppress(OSError):  # a full disk or a closed pipe must not take the daemon with it
            os.write(2, f"{line}\n".encode("utf-8", "replace"))

    debug = partialmethod(_write, "debug")
    info = partialmethod(_write, "info")
    warning = partialmethod(_write, "warning")
    error = partialmethod(_write, "error")


log = _Log()


def origin_of(error: BaseException) -> str:
    """The exception's type and place, without its message, which could quote a transcript."""
    frames = traceback.extract_tb(error.__traceback__)
    return type(error).__name__ + (f" at {os.path.basename(frames[-1].filename)}:{frames[-1].lineno}" if frames else "")
