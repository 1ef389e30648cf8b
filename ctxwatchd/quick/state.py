"""The quick commands' look at the daemon's files and at processes. Whatever cannot be read counts as empty."""

import json
import os

from ctxwatchd.storage.layout import INBOX, session_file, state_folder


def read_bytes(*names: str) -> bytes:
    """A file below the state directory."""
    try:
        with open(os.path.join(state_folder(), *names), "rb") as file:
            return file.read()
    except OSError:
        return b""


def take_from_inbox(name: str) -> str:
    """Hooks run in parallel, so only the one that succeeds in removing the file passes its text on."""
    try:
        with open(session_file(INBOX, name) or "", encoding="utf-8", errors="replace") as file:
            os.unlink(file.name)
            return file.read()
    except FileNotFoundError:
        return ""


def parsed(data: bytes) -> dict[str, object]:
    try:
        return as_object(json.loads(data.decode("utf-8", "replace")))
    except (ValueError, RecursionError):
        return {}


def as_object(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def is_alive(pid: object) -> bool:
    """Without psutil, which would double these commands' time. Only Linux shows a zombie cheaply."""
    if not isinstance(pid, int) or pid <= 0:
        return False
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat", "rb") as file:
            return not file.read().rpartition(b") ")[2].startswith((b"Z", b"X"))
    except (ProcessLookupError, PermissionError, OverflowError):
        return False
    except OSError:
        return True
