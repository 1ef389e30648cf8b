"""Where our own files lie. The quick commands use this, so it works on strings; `paths` has the same as `Path`."""

import os
import sys

# In the state directory.
STATUS = "status.json"
LOCK = "daemon.lock"  # the pid, then any reason why the status cannot be written
PROMPT = "prompt.txt"
TALLY = "all.txt"  # what needs the user, in one line
DISMISSED = "dismissed.json"
DATABASE = "state.db"
LEARNED = "learned.json"
MUTES = "mutes.json"
IMPORTED = "imported.json"
TRENDS = "health-trends.json"
ALERT_LOG = "health-alerts.log"
REPORTS = "health-reports"  # a file per session
WINDOWS = "windows"  # a file per session: the window that its agent told a hook or the status line
QUOTA_SUFFIX = "-quota"  # of a second file there: how much of its allowance is used
INBOX = "inbox"  # a file per session: what the next hook call tells the agent
MAIL = "mail-"  # and an agent's name: exists while there may be word for it, or else a hook's shell starts no Python
CLIENTS = "clients"  # a file per pid, which is not empty once that client has told its window in this turn
TOLD = "told"  # a file per session: the note that the start hook passed to an agent that does not record it
EXCLUDED = "excluded"  # an empty file per worktree of an excluded repository, named by a digest
WHEREABOUTS = "projects.json"  # what identifies each project after a move
PROJECTS = "projects"  # a folder per project

# In a project's folder.
SHELF = "notes.json"
GREETING = "greeting.json"
COPIES = "copies.json"  # the documents other than the note that lie in the project
MEMORY = "memory/memory.json"
SESSIONS = "sessions"  # a folder per session

# In a session's folder.
NOTE = "note.md"  # always in full
QUICK_NOTE = "quick.md"  # what the project shows after `save --quick`
WORKTREE = "worktree.json"  # what git said when the note was saved
CARD = "card.json"  # what cannot be worked out again if the shelf is lost


def state_folder() -> str:
    return _our_folder("XDG_STATE_HOME", "~/.local/state")


def config_folder() -> str:
    return _our_folder("XDG_CONFIG_HOME", "~/.config")


def data_folder() -> str:
    return _our_folder("XDG_DATA_HOME", "~/.local/share")


def session_file(kind: str, session_id: str) -> str | None:
    """None for an id that is not a plain name."""
    plain = (
        0 < len(session_id) <= 120 and session_id.isascii() and session_id.replace("-", "").replace("_", "").isalnum()
    )
    return os.path.join(state_folder(), kind, session_id) if plain else None


def _our_folder(variable: str, usual: str) -> str:
    base = os.environ.get(variable, "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/Library/Application Support" if sys.platform == "darwin" else usual)
    return os.path.join(base, "ctxwatchd")
