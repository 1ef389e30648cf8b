"""Passes what an agent tells a hook or the status line on to the daemon: its window, and its quota."""

import os

from ctxwatchd.quick.exclusion import is_excluded
from ctxwatchd.storage.layout import QUOTA_SUFFIX, WINDOWS, session_file

# Outside these, a figure is a fault and not a window.
_MIN_TOKENS = 1_000
_MAX_TOKENS = 100_000_000
_MAX_MODEL_CHARS = 200
_NEARLY_USED = 90


def record_window(payload: object) -> None:
    """Stores "<size> <model id>" for the payload's session, if it names a window. Never raises."""
    # A subagent's hook call has its parent's session id, and its own model and window.
    if not isinstance(payload, dict) or payload.get("agent_id"):
        return
    session_id, size, model = payload.get("session_id"), told_window(payload), payload.get("model")
    path = session_file(WINDOWS, session_id) if isinstance(session_id, str) else None
    if not (path and size):
        return
    model = model.get("id") if isinstance(model, dict) else model
    if not (isinstance(model, str) and model.isprintable() and len(model) <= _MAX_MODEL_CHARS):
        model = ""
    content, stored = f"{size} {model}".encode(), _stored(path)
    # Hooks are not told the model. They keep the status line's entry, or the two would keep overwriting each other.
    if stored == content or (not model and stored.startswith(content)):
        _renew(path)
    elif not is_excluded(payload.get("cwd")):
        _replace(path, content)


def record_quota(payload: dict[str, object]) -> None:
    """Stores "<percent> <time of the reset>" while an allowance is nearly or wholly used. Never raises."""
    path, periods = session_file(WINDOWS, f"{payload.get('session_id')}{QUOTA_SUFFIX}"), payload.get("rate_limits")
    if not (path and isinstance(periods, dict)):
        return
    used = [
        (_whole(one.get("used_percentage")), _whole(one.get("resets_at")))
        for one in periods.values()
        if isinstance(one, dict)
    ]
    percent, resets_at = max(used, default=(0, 0))
    # In tens, since each change makes the daemon look at its sessions again.
    content = f"{min(percent, 100) // 10 * 10} {resets_at}".encode() if percent >= _NEARLY_USED else b""
    if _stored(path) != content and not is_excluded(payload.get("cwd")):
        _replace(path, content)


def _whole(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 1e10 else 0


def told_window(payload: dict[str, object]) -> int | None:
    window = payload.get("context_window")
    size = window.get("context_window_size") if isinstance(window, dict) else None
    return size if isinstance(size, int) and _MIN_TOKENS <= size <= _MAX_TOKENS else None


def _stored(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(8 * _MAX_MODEL_CHARS)
    except OSError:
        return b""


def _renew(path: str) -> None:
    """Its time shows that it still holds after a switch of window."""
    try:
        os.utime(path)
    except OSError:
        return


def _replace(path: str, content: bytes) -> None:
    temporary = f"{path}.{os.getpid()}.ctxwatchd-tmp"
    mask = os.umask(0o077)  # unlike a mode, this covers the folders in between
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(temporary, "wb") as file:
            file.write(content)
        os.replace(temporary, path)
    except OSError:
        try:
            os.unlink(temporary)
        except OSError:
            return
    finally:
        os.umask(mask)
