"""The settings as a whole: the one model that the file, the variables and each project's tables must fit."""

from typing import Self

from pydantic import Field, model_validator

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


class Settings(Section):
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


DEFAULTS = Settings()


def is_setting(variable: str, value: str) -> bool:
    """A variable for a whole section holds a JSON table. Any other, such as CTXWATCHD_LOG=1, is not ours."""
    return "__" in variable or value.lstrip().startswith("{")
