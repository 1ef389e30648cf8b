"""Reads the settings: `CTXWATCHD_*` variables, then `config.toml`, then the defaults. A fault is told in one line."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ctxwatchd.errors import UserError
from ctxwatchd.settings.exclusion import matches_nothing, resolved
from ctxwatchd.settings.file import read_config
from ctxwatchd.settings.model import DEFAULTS, PREFIX, Overrides, Settings, is_setting
from ctxwatchd.settings.patterns import fault_of
from ctxwatchd.settings.sections import ModelSize
from ctxwatchd.storage.paths import config_file

_ALIASES = {
    "CTX_WINDOW_SIZE": ("gauge", "window"),
    "CTX_SKIP_THRESHOLD": ("thresholds", "caution"),
    "CTX_QUICK_THRESHOLD": ("thresholds", "full_save"),
}


def load_settings() -> Settings:
    path = config_file()
    written = read_config(str(path))
    # Checked here, because pydantic-settings would take a key such as `_env_file` for one of its own options.
    for name in written.keys() - Settings.model_fields.keys():
        raise UserError(f"{path}: {name}: no such section; allowed: {', '.join(Settings.model_fields)}")
    for alias, (section, key) in _ALIASES.items():
        if os.environ.get(alias) and isinstance(written.setdefault(section, {}), dict):
            written[section][key] = os.environ[alias]
    try:
        settings = _validated(written)
    except ValidationError as error:
        raise UserError(_worded(error, path)) from None
    tables = {resolved(pattern): table for pattern, table in settings.projects.items()}
    # Two tables that name one folder, by a link and directly, cannot share a key.
    return settings.model_copy(update={"projects": tables}) if len(tables) == len(settings.projects) else settings


def doubtful_patterns(settings: Settings) -> Iterator[tuple[str, str, str]]:
    """Each pattern of folders that can never match, or matches none at present: its setting, itself, and why."""
    for name, patterns in (("watch.exclude", settings.watch.exclude), ("projects", settings.projects)):
        for pattern in filter(matches_nothing, patterns):
            fault = fault_of(pattern)
            yield name, pattern, f"can never match: {fault}" if fault else "matches nothing now: no such folder"


def setting_variables() -> dict[tuple[str, ...], str]:
    """The variables in force, by the section or key that each sets."""
    found: dict[tuple[str, ...], str] = {place: alias for alias, place in _ALIASES.items() if os.environ.get(alias)}
    for name, value in os.environ.items():
        place = tuple(name[len(PREFIX) :].lower().split("__"))
        if value and is_setting(name, value) and name.upper().startswith(PREFIX) and place[0] in Settings.model_fields:
            found[place] = name
    return found


def _validated(written: dict[str, Any]) -> Settings:
    if names := [name for name in setting_variables().values() if name not in _ALIASES]:
        from ctxwatchd.settings.variables import with_variables

        return with_variables(written, names)
    return Settings(**written)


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
