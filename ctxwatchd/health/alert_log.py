"""`health-alerts.log`: the alerts that reports raise, as one JSON object a line, rotated by size."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ctxwatchd.health.model import Report
from ctxwatchd.settings.sections import Health
from ctxwatchd.storage.layout import ALERT_LOG
from ctxwatchd.storage.paths import state_folder

MAX_LOG_BYTES = 1 << 20  # some 5,000 alerts
_OLD_LOGS = 3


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


def log_file() -> Path:
    return state_folder() / ALERT_LOG


def log_alerts(report: Report, alerts: Sequence[HealthAlert]) -> None:
    if not alerts:
        return
    about = {
        "timestamp": report.timestamp,
        "session_id": report.session_id,
        "agent": report.agent,
        "project": report.project,
    }
    lines = b"".join(msgspec.json.encode(about | msgspec.to_builtins(alert)) + b"\n" for alert in alerts)
    path = log_file()
    with suppress(FileNotFoundError):
        if path.stat().st_size + len(lines) > MAX_LOG_BYTES:
            _rotate(path)
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
        file.write(lines)


def _rotate(path: Path) -> None:
    names = [path, *(path.with_name(f"{path.name}.{number}") for number in range(1, _OLD_LOGS + 1))]
    for index in range(_OLD_LOGS, 0, -1):
        with suppress(FileNotFoundError):
            names[index - 1].replace(names[index])
