"""Merges and checks the settings with pydantic-settings, and words what is wrong in one line."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, get_type_hints

from pydantic import ConfigDict, ValidationError, ValidationInfo, create_model, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from ctxwatchd.errors import UserError
from ctxwatchd.settings.sections import PROJECT_SECTIONS, Files, ModelSize, Settings

_PREFIX = "CTXWATCHD_"
_SECTIONS: dict[str, Any] = {name: kind for name, kind in get_type_hints(Settings).items() if is_dataclass(kind)}


class _Sources(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_nested_delimiter="__", extra="forbid", env_ignore_empty=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _prepare(cls, section: object, about: ValidationInfo) -> object:
        """In a variable, a list or a table is JSON. And pydantic would take `true` for the number 1."""
        if isinstance(section, dict):
            for key, value in section.items():
                if isinstance(value, str) and value.startswith(("[", "{")):
                    with suppress(ValueError):
                        section[key] = json.loads(value)
                elif isinstance(value, bool) and not isinstance(
                    getattr(_SECTIONS[about.field_name or ""], key, False), bool
                ):
                    section[key] = None
        return section

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings  # the file's content arrives as arguments; a project's .env is never read


_FIELDS: dict[str, Any] = {name: (kind, kind()) for name, kind in _SECTIONS.items()}
_Model: type[BaseSettings] = create_model("Settings", __base__=_Sources, **_FIELDS)
_Plain = create_model("Overrides", __config__=ConfigDict(extra="forbid", defer_build=True), **_FIELDS)


def validate(written: dict[str, Any], path: Path, aliases: Mapping[str, tuple[str, str]]) -> Settings:
    written = dict(written)
    projects = written.pop("projects", {})
    for name in written.keys() - _SECTIONS.keys():
        raise UserError(f"{path}: {name}: no such section; allowed: {', '.join([*_SECTIONS, 'projects'])}")
    origins: dict[tuple[str, ...], str] = {}
    for alias, (section, key) in aliases.items():
        if os.environ.get(alias) and isinstance(written.setdefault(section, {}), dict):
            written[section] = {**written[section], key: os.environ[alias]}
            origins[section, key] = alias
    origins |= {
        tuple(name.lower().split("_", 1)[1].split("__")): name
        for name in os.environ
        if name.upper().startswith(_PREFIX)
    }

    try:
        model = _Model(**written)
    except ValidationError as error:
        raise _explain(error, path, "", origins) from None
    except SettingsError as error:
        raise UserError(f"a {_PREFIX}* variable is not valid JSON: {error}") from None
    settings = _expand_home(Settings(**{name: getattr(model, name) for name in _SECTIONS}))
    _check(settings, f"{origins.get(('thresholds', 'caution')) or origins.get(('thresholds', 'danger')) or path}: ")
    return replace(settings, projects=_overrides(projects, settings, path))


def _overrides(projects: object, base: Settings, path: Path) -> dict[str, dict[str, dict[str, Any]]]:
    if not isinstance(projects, dict) or not all(isinstance(table, dict) for table in projects.values()):
        raise UserError(f'{path}: projects: expected tables such as [projects."~/work/*".thresholds]')
    checked = {}
    for pattern, table in projects.items():
        where = f'projects."{pattern}".'
        for name in table.keys() - set(PROJECT_SECTIONS):
            raise UserError(f"{path}: {where}{name}: not allowed for a project; allowed: {', '.join(PROJECT_SECTIONS)}")
        try:
            model = _Plain.model_validate(table)
        except ValidationError as error:
            raise _explain(error, path, where, {}) from None
        values = {name: {key: getattr(getattr(model, name), key) for key in keys} for name, keys in table.items()}
        _check(replace(base, projects={"*": values}).for_project("/"), f"{path}: {where}")
        checked[os.path.expanduser(pattern)] = values
    return checked


def _explain(error: ValidationError, path: Path, where: str, origins: Mapping[tuple[str, ...], str]) -> UserError:
    problem = error.errors()[0]
    location = tuple(map(str, problem["loc"]))
    if problem["type"] == "unexpected_keyword_argument":
        owner = _SECTIONS[location[0]] if len(location) == 2 else ModelSize
        message = f"no such setting; allowed: {', '.join(field.name for field in fields(owner))}"
    elif problem["type"] == "dataclass_type":
        message = "should be a table"
    else:
        allowed = problem["msg"].removeprefix("Input ").replace("valid tuple", "list")
        message = allowed if problem["input"] is None else f"{allowed}, not {problem['input']!r:.60}"
    return UserError(f"{origins.get(location[:2], path)}: {where}{'.'.join(location)}: {message}")


def _check(settings: Settings, where: str) -> None:
    steps = settings.thresholds
    if steps.caution > steps.danger:
        raise UserError(
            f"{where}thresholds.caution: should be at most thresholds.danger ({steps.danger:g}), not {steps.caution:g}"
        )
    for document in fields(Files):
        mapped = getattr(settings.files, document.name)
        parts = PurePosixPath(mapped).parts
        if mapped and (not parts or mapped.startswith(("/", "~")) or "\0" in mapped or {"..", ".git"} & set(parts)):
            raise UserError(
                f"{where}files.{document.name}: should be a relative path inside the project, not {mapped!r}"
            )


def _expand_home(settings: Settings) -> Settings:
    exclude, folders = (
        tuple(map(os.path.expanduser, paths)) for paths in (settings.watch.exclude, settings.watch.generic_folders)
    )
    return replace(settings, watch=replace(settings.watch, exclude=exclude, generic_folders=folders))
