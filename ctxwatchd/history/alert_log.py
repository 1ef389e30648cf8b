"""`health-alerts.log`: one JSON object a line, rotated by size. The caller holds the history's lock."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from ctxwatchd.disk.paths import state_folder
from ctxwatchd.documents.health.alerts import HealthAlert
from ctxwatchd.documents.health.model import Report

MAX_LOG_BYTES = 1 << 20  # some 5,000 alerts
_OLD_LOGS = 3


def log_file() -> Path:
    return state_folder() / "health-alerts.log"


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
