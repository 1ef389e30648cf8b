"""Reads `config.toml` as plain data, with the standard library alone."""

import codecs
import os
import stat
import tomllib
from typing import Any

from ctxwatchd.errors import UserError

_MAX_CONFIG_BYTES = 1 << 20
# Whoever copied the first release's example chose no place for the note, and a chosen one overrules every hazard.
_OLD_EXAMPLE = '# The recovery note.\nnote = "memory/CRASH_CONTEXT.md"'


def read_config(path: str) -> dict[str, Any]:
    try:
        found = os.stat(path)
        if found.st_size > _MAX_CONFIG_BYTES or not stat.S_ISREG(found.st_mode):
            raise UserError(f"{path}: expected a TOML file of at most 1 MiB")
        with open(path, "rb") as file:
            content = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if utf16 else "utf-8-sig")
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n").replace(_OLD_EXAMPLE, "\n"))
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not valid TOML: {error}") from error
