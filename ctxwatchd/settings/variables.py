"""Lays the `CTXWATCHD_*` variables over the file. Imported only when one is set, which saves the daemon 4 MB."""

import os
from collections.abc import Iterable
from typing import Any

from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from ctxwatchd.errors import UserError
from ctxwatchd.settings.model import PREFIX, Settings, is_setting


class _WithVariables(BaseSettings, Settings):
    model_config = SettingsConfigDict(frozen=True, env_prefix=PREFIX, env_nested_delimiter="__", env_ignore_empty=True)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        if isinstance(env_settings, EnvSettingsSource):
            variables = env_settings.env_vars.items()
            env_settings.env_vars = {name: text for name, text in variables if is_setting(name, text or "")}
        return env_settings, init_settings  # the file's content arrives as arguments; a project's .env is never read


def with_variables(written: dict[str, Any], names: Iterable[str]) -> Settings:
    """The file's content, overridden by the variables of these names."""
    try:
        return _WithVariables(**written)
    except SettingsError as error:
        value = getattr(error.__cause__, "doc", None)
        name = next((name for name in names if os.environ[name] == value), f"a {PREFIX}* variable")
        raise UserError(f"{name}: should be JSON, as any list or table in a variable") from None
