"""The state directory's files that the quick commands share with the daemon."""

import os
import sys

STATUS = "status.json"
LOCK = "daemon.lock"  # the pid, then any reason why the status cannot be written
PROMPT = "prompt.txt"
PROJECTS = "projects"  # a folder per project, with these two files among others:
SHELF = "notes.json"
GREETING = "greeting.json"
WINDOWS = "windows"  # a file per session: the window that its agent told a hook or the status line
INBOX = "inbox"  # a file per session: what the next hook call tells the agent


def state_folder() -> str:
    """What platformdirs answers, which a test checks. Importing it would double these commands' time."""
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state")
    return os.path.join(base, "ctxwatchd")


def session_file(kind: str, session_id: str) -> str | None:
    """None for an id that is not a plain name."""
    plain = (
        0 < len(session_id) <= 120 and session_id.isascii() and session_id.replace("-", "").replace("_", "").isalnum()
    )
    return os.path.join(state_folder(), kind, session_id) if plain else None
