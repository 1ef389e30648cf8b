"""The settings as a whole: the one model that the file, the variables and each project's tables must fit."""

from typing import Self

from pydantic import Field, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from ctxwatchd.settings.patterns import covers
from ctxwatchd.settings.sections import (
    Files,
    Folder,
    GaugeSettings,
    Health,
    Log,
    Notes,
    Notifications,
    Privacy,
    Section,
    Sessions,
    StuckSettings,
    Thresholds,
    Watch,
)

PREFIX = "CTXWATCHD_"


class Overrides(Section):
    """A `[projects."<glob>"]` table. Only the keys that it names count."""

    gauge: GaugeSettings = GaugeSettings()
    thresholds: Thresholds = Thresholds()
    notes: Notes = Notes()
    files: Files = Files()
    notifications: Notifications = Notifications()

    def named(self) -> dict[str, dict[str, object]]:
        return {
            name: {key: value for key, value in section if key in section.model_fields_set}
            for name, section in self
            if name in self.model_fields_set
        }


class Settings(BaseSettings):
    """Creating an instance reads the `CTXWATCHD_*` variables. `DEFAULTS` ignores them."""

    model_config = SettingsConfigDict(
        frozen=True, extra="forbid", env_prefix=PREFIX, env_nested_delimiter="__", env_ignore_empty=True
    )

    gauge: GaugeSettings = GaugeSettings()
    thresholds: Thresholds = Thresholds()
    notes: Notes = Notes()
    files: Files = Files()
    sessions: Sessions = Sessions()
    notifications: Notifications = Notifications()
    watch: Watch = Watch()
    stuck: StuckSettings = StuckSettings()
    health: Health = Health()
    privacy: Privacy = Privacy()
    log: Log = Log()
    projects: dict[Folder, Overrides] = Field(default_factory=dict)

    def but(self, **sections: Section) -> Self:
        return self.model_copy(update=sections)

    def for_project(self, project: str | None) -> Self:
        """These settings with the project's overrides; later tables win."""
        settings = self
        for pattern, table in self.projects.items():
            if project and covers(pattern, project):
                settings = settings._overridden(table)
        return settings

    def _overridden(self, table: Overrides) -> Self:
        return self.but(**{name: getattr(self, name).but(**keys) for name, keys in table.named().items()})

    @model_validator(mode="after")
    def _caution_comes_before_danger(self) -> Self:
        tables = {f'projects."{pattern}".': self._overridden(table) for pattern, table in self.projects.items()}
        for where, settings in {"": self, **tables}.items():
            caution, danger = settings.thresholds.caution, settings.thresholds.danger
            if caution > danger:
                raise ValueError(
                    f"{where}thresholds.caution: should be at most thresholds.danger ({danger:g}), not {caution:g}"
                )
        return self

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # A variable for a whole section holds a JSON table. Any other, such as CTXWATCHD_LOG=1, is not ours.
        if isinstance(env_settings, EnvSettingsSource):
            variables = env_settings.env_vars.items()
            env_settings.env_vars = {name: text for name, text in variables if is_setting(name, text or "")}
        return env_settings, init_settings  # the file's content arrives as arguments; a project's .env is never read


DEFAULTS = Settings.model_construct()


def is_setting(variable: str, value: str) -> bool:
    return "__" in variable or value.lstrip().startswith("{")
