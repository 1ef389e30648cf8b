"""Reads the settings: `CTXWATCHD_*` variables, then `config.toml`, then the defaults."""

import codecs
import os
import tomllib
from pathlib import Path
from typing import Any

from ctxwatchd.errors import UserError
from ctxwatchd.paths import config_file
from ctxwatchd.settings.sections import Settings

ALIASES = {
    "CTX_WINDOW_SIZE": ("gauge", "window"),
    "CTX_SKIP_THRESHOLD": ("thresholds", "caution"),
    "CTX_QUICK_THRESHOLD": ("thresholds", "full_save"),
}
_MAX_CONFIG_BYTES = 1 << 20


def load_settings() -> Settings:
    path = config_file()
    written = _read(path)
    variables = (name.upper() for name in os.environ)
    if not written and not any(
        name in ALIASES or (name.startswith("CTXWATCHD_") and "__" in name) for name in variables
    ):
        return Settings()  # nothing to validate, which saves a command the import of pydantic
    from ctxwatchd.settings.validate import validate

    return validate(written, path, ALIASES)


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
