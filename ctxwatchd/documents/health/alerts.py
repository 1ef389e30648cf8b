"""What a report enters in the alert log."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from ctxwatchd.documents.health.model import Report
from ctxwatchd.settings.health import Health


class HealthAlert(Struct, frozen=True, omit_defaults=True):
    alert: str
    level: Literal["critical", "warning"]
    value: float
    line: int = 0  # set where one session can have several of a kind

    @property
    def key(self) -> str:
        """The same in every later report of the session."""
        return f"{self.alert}:{self.line}" if self.line else self.alert


def alerts_of(report: Report, rules: Health) -> Iterator[HealthAlert]:
    if report.health_score < rules.notify_below_score:
        yield HealthAlert("health_score", "critical", report.health_score)
    if report.usage.peak_utilization > rules.utilization_alert:
        yield HealthAlert("utilization", "warning", report.usage.peak_utilization)
    for event in report.optimizations.compaction.events:
        if event.quality is not None and (drop := round(100 - event.quality, 1)) > rules.quality_drop_alert:
            yield HealthAlert("quality_drop", "warning", drop, event.line)
    for pattern in report.degradation_patterns:
        yield HealthAlert(pattern.type, "warning", pattern.value)
