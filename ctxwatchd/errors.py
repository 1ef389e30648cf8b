"""The one exception that reaches a person as a message, and words for the system's errors."""

import errno

_CAUSES = {
    errno.ENOTDIR: "a part of that path is a file, where a folder is needed",
    errno.EEXIST: "something else has that name",
    errno.EISDIR: "it is a folder, where a file is needed",
    errno.ELOOP: "its symbolic links lead in a circle",
    errno.ENOSPC: "the disk is full",
}


class UserError(Exception):
    """Something the user can mend. The text names the cause; the command line prints it without a traceback."""


def reason_of(error: Exception) -> str:
    """The cause alone. An OSError's own text is a number and a repr."""
    if not (isinstance(error, OSError) and error.strerror):
        return str(error)
    return _CAUSES.get(error.errno or 0) or error.strerror[0].lower() + error.strerror[1:]


def explained(error: Exception) -> str:
    """The cause, with the file that it concerns."""
    file = error.filename if isinstance(error, OSError) else None
    return reason_of(error) if file is None else f"cannot use {file}: {reason_of(error)}"
