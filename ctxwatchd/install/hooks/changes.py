"""A change to one file in an agent's folder, which can be shown, made and undone."""

import difflib
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.errors import UserError
from ctxwatchd.storage.files import make_private_folder, replace_in
from ctxwatchd.text.secrets import redact

_MAX_BYTES = 4 << 20  # far beyond any settings file


class FileChange(NamedTuple):
    path: Path
    before: str | None  # None where there is no file
    after: str | None
    within: Path  # folders below this one are removed when their last file is
    is_backup: bool = False

    def reversed(self) -> "FileChange":
        return self._replace(before=self.after, after=self.before)

    def diff(self) -> str:
        """Unified. Settings can hold keys, and a diff gets pasted into bug reports, so it is redacted."""
        if self.is_backup:
            return ""
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        source, target = (os.devnull if text is None else str(self.path) for text in (self.before, self.after))
        return redact("".join(f"{line}\n" for line in difflib.unified_diff(old, new, source, target, lineterm="")))

    def apply(self) -> None:
        if read_text(self.path) != self.before:
            raise UserError(f"{self.path} changed meanwhile and was left as it is; run the command again")
        try:
            if self.after is None:
                self._delete()
            else:
                _write(self.path.resolve(), self.after)
        except OSError as error:
            raise UserError(f"cannot change {self.path}: {error.strerror}") from error

    def _delete(self) -> None:
        self.path.unlink()
        with suppress(OSError):
            for folder in self.path.parents:
                if self.within in folder.parents:
                    folder.rmdir()


def read_text(path: Path) -> str | None:
    """Through links, with line endings and a BOM kept. None if there is no file."""
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode) or found.st_size > _MAX_BYTES:
            raise UserError(f"{path} is not a settings file: it is too large, or no regular file")
        return path.read_bytes().decode()
    except FileNotFoundError:
        if path.is_symlink():
            raise UserError(f"{path} is a link to a file that does not exist") from None
        return None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text") from None
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error


def is_writable(path: Path) -> bool:
    """Checked first, because replacing a file by a rename would ignore a read-only mode that was set on purpose."""
    return not path.exists() or (bool(path.stat().st_mode & stat.S_IWUSR) and os.access(path, os.W_OK))


def _write(target: Path, text: str) -> None:
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
    make_private_folder(target.parent)
    folder = os.open(target.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        replace_in(folder, target.name, text.encode(), durable=True, mode=mode)
    finally:
        os.close(folder)
    target.chmod(mode)  # the umask may have taken bits away
