"""The files that a hook's shell tests before it starts Python. `install/hooks/command.py` writes those tests."""

import os
import time

from ctxwatchd.storage.layout import CLIENTS, INBOX, MAIL, state_folder

_NEW_SECONDS = 1_800  # after this, word waits for the session's next turn, if another session takes the sign down


def renew_mail(agent: str) -> None:
    """It is taken down before the look, so a letter that comes meanwhile leaves it up."""
    mail = os.path.join(state_folder(), MAIL + agent)
    try:
        os.unlink(mail)
        with os.scandir(os.path.join(state_folder(), INBOX)) as letters:
            if any(map(_is_new, letters)):
                _mark(mail)
    except OSError:
        return


def note_window_told() -> None:
    """The hook's shell has made way for us, so our parent is the one that it knew as $PPID."""
    mask = os.umask(0o077)
    try:
        os.makedirs(folder := os.path.join(state_folder(), CLIENTS), exist_ok=True)
        _mark(os.path.join(folder, str(os.getppid())))
    except OSError:
        return
    finally:
        os.umask(mask)


def _is_new(letter: os.DirEntry[str]) -> bool:
    try:
        return time.time() - letter.stat().st_mtime < _NEW_SECONDS
    except OSError:  # another hook has just taken it
        return False


def _mark(path: str) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        file.write(b"1")
