"""Reads the settings: `CTXWATCHD_*` variables, then `config.toml`, then the defaults."""

import codecs
import os
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from ctxwatchd.errors import UserError
from ctxwatchd.settings.sections import Settings
from ctxwatchd.storage.paths import config_file

ALIASES = {
    "CTX_WINDOW_SIZE": ("gauge", "window"),
    "CTX_SKIP_THRESHOLD": ("thresholds", "caution"),
    "CTX_QUICK_THRESHOLD": ("thresholds", "full_save"),
}
_MAX_CONFIG_BYTES = 1 << 20
_CHILD_SECONDS = 30


def load_settings(*, apart: bool = False) -> Settings:
    """With `apart`, a child process validates them, so that pydantic's 12 MB do not stay in the daemon."""
    path = config_file()
    written = _read(path)
    variables = (name.upper() for name in os.environ)
    if not written and not any(
        name in ALIASES or (name.startswith("CTXWATCHD_") and "__" in name) for name in variables
    ):
        return Settings()  # nothing to validate, which saves a command the import of pydantic
    if apart and (settings := _from_child()):
        return settings
    from ctxwatchd.settings.validate import validate

    return validate(written, path, ALIASES)


def _from_child() -> Settings | None:
    """None if the child cannot run, as in the middle of an upgrade."""
    import pickle
    import subprocess

    with suppress(OSError, subprocess.SubprocessError, pickle.PickleError, EOFError):
        command = [sys.executable, "-P", "-m", __name__]
        answer = pickle.loads(
            subprocess.check_output(
                command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=_CHILD_SECONDS
            )
        )
        if isinstance(answer, UserError):
            raise answer
        return answer if isinstance(answer, Settings) else None
    return None


def _answer_parent() -> None:
    import pickle

    answer: Settings | UserError
    try:
        answer = load_settings()
    except UserError as error:
        answer = error
    sys.stdout.buffer.write(pickle.dumps(answer))


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_CONFIG_BYTES or not path.is_file():
            raise UserError(f"{path}: expected a TOML file of at most 1 MiB")
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if utf16 else "utf-8-sig")
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not valid TOML: {error}") from error


if __name__ == "__main__":
    _answer_parent()
