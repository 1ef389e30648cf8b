"""Reads the settings: `CTXWATCHD_*` variables, then `config.toml`, then the defaults. A fault is told in one line."""

import codecs
import json
import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_settings import SettingsError

from ctxwatchd.errors import UserError
from ctxwatchd.settings.model import DEFAULTS, PREFIX, Overrides, Settings, is_setting
from ctxwatchd.settings.sections import ModelSize
from ctxwatchd.storage.paths import config_file

_ALIASES = {
    "CTX_WINDOW_SIZE": ("gauge", "window"),
    "CTX_SKIP_THRESHOLD": ("thresholds", "caution"),
    "CTX_QUICK_THRESHOLD": ("thresholds", "full_save"),
}
_MAX_CONFIG_BYTES = 1 << 20


def load_settings() -> Settings:
    path = config_file()
    written = _read(path)
    # Checked here, because pydantic-settings would take a key such as `_env_file` for one of its own options.
    for name in written.keys() - Settings.model_fields.keys():
        raise UserError(f"{path}: {name}: no such section; allowed: {', '.join(Settings.model_fields)}")
    for alias, (section, key) in _ALIASES.items():
        if os.environ.get(alias) and isinstance(written.setdefault(section, {}), dict):
            written[section][key] = os.environ[alias]
    try:
        return Settings(**written)
    except ValidationError as error:
        raise UserError(_worded(error, path)) from None
    except SettingsError as error:
        name = _holding(getattr(error.__cause__, "doc", None))
        raise UserError(f"{name}: should be JSON, as any list or table in a variable") from None


def setting_variables() -> dict[tuple[str, ...], str]:
    """The variables in force, by the section or key that each sets."""
    found: dict[tuple[str, ...], str] = {place: alias for alias, place in _ALIASES.items() if os.environ.get(alias)}
    for name, value in os.environ.items():
        place = tuple(name[len(PREFIX) :].lower().split("__"))
        if value and is_setting(name, value) and name.upper().startswith(PREFIX) and place[0] in Settings.model_fields:
            found[place] = name
    return found


def _holding(value: str | None) -> str:
    return next((name for name in setting_variables().values() if os.environ[name] == value), f"a {PREFIX}* variable")


def _worded(error: ValidationError, path: Path) -> str:
    fault = error.errors()[0]
    place = tuple(map(str, fault["loc"]))
    if not place:  # two settings contradict each other, and the message names them
        message = str(fault["ctx"]["error"])
        sources = (_source(("thresholds", key)) for key in ("caution", "danger") if message.startswith("thresholds"))
        return f"{next(filter(None, sources), path)}: {message}"
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "extra_forbidden":
        owner = _model_at(place[:-1])
        refusal = "not allowed for a project" if owner is Overrides else "no such setting"
        message = f"{refusal}; allowed: {', '.join(owner.model_fields)}"
    elif fault["type"] in ("model_type", "dict_type"):
        message = "should be a table"
    else:
        message = fault["msg"].removeprefix("Input ").replace("valid tuple", "list")
        message += "" if "push" in place else f", not {fault['input']!r:.60}"  # an address holds a token
    keys = (f'"{key}"' if number == 1 and place[0] == "projects" else key for number, key in enumerate(place))
    return f"{_source(place) or path}: {'.'.join(keys)}: {message}"


def _model_at(place: tuple[str, ...]) -> type[BaseModel]:
    if place[0] == "projects":
        return _model_at(place[2:]) if place[2:] else Overrides
    return ModelSize if place[1:] else type(getattr(DEFAULTS, place[0]))


def _source(place: tuple[str, ...]) -> str:
    """The variable that set this key, if one did."""
    variables = setting_variables()
    if name := variables.get(place[:2]):
        return name
    whole = variables.get(place[:1], "")
    return whole if whole and (not place[1:] or json.dumps(place[1]) in os.environ[whole]) else ""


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
