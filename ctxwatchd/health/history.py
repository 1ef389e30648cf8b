"""Stores reports, and keeps `health-trends.json` and the alert log in step with them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from ctxwatchd.errors import UserError
from ctxwatchd.health.alert_log import alerts_of, log_alerts
from ctxwatchd.health.model import Report
from ctxwatchd.health.report import build_report
from ctxwatchd.health.trends import Scorecard, scorecard_of
from ctxwatchd.reading.survey import Survey
from ctxwatchd.settings.sections import Health
from ctxwatchd.storage.files import locked
from ctxwatchd.storage.layout import REPORTS, TRENDS
from ctxwatchd.storage.paths import file_name, state_folder
from ctxwatchd.storage.projects import current_path, filed_under, repository_of
from ctxwatchd.storage.records import Format, NewerFormatError
from ctxwatchd.text.clean import one_line, printable

MAX_SESSIONS = 50_000  # years of heavy use, at about 200 bytes each in the trends and 3 KB as a report

_ENTRY = msgspec.json.Decoder(Scorecard)


class _Trends(Struct):
    version: int
    sessions: dict[str, Raw]  # each a `Scorecard`, left undecoded so that filing one report stays cheap


FORMAT = Format(Report, indented=False)
_TRENDS = Format(_Trends, cache=True)


def reports_folder() -> Path:
    return state_folder() / REPORTS


def report_file(session_id: str) -> Path:
    return reports_folder() / f"{file_name(session_id)}.json"


def trends_file() -> Path:
    return state_folder() / TRENDS


def report_of(survey: Survey, *, now: datetime) -> Report:
    """Stores nothing."""
    return build_report(survey.session, survey.view, survey.settings, now=now)


def file_report(survey: Survey, *, now: datetime) -> Report:
    """Builds and stores a session's report, in place of any earlier one. No alert is logged twice."""
    report = report_of(survey, now=now)
    rules = survey.settings.health
    with _editing(rules) as sessions:
        logged = earlier.logged if (earlier := _decoded(sessions.get(report.session_id))) else ()
        alerts = [alert for alert in alerts_of(report, rules) if alert.key not in logged]
        _store(report, sessions, (*logged, *(alert.key for alert in alerts)))
    # Last, so that a failure on the way can leave an alert out of the log but never repeat it.
    with locked(reports_folder()):
        log_alerts(report, alerts)
    return report


def store_old_reports(reports: Sequence[Report], rules: Health) -> None:
    """Logs no alert, and leaves alone the report of a later state of the same session."""
    if reports:
        with _editing(rules) as sessions:
            for report in reports:
                earlier = _decoded(sessions.get(report.session_id))
                if not earlier or earlier.updated <= report.updated:
                    with suppress(NewerFormatError):
                        _store(report, sessions, earlier.logged if earlier else ())


def read_scorecards(rules: Health) -> dict[str, Scorecard]:
    """The history, by session id. A project that has moved goes by its present path."""
    cards = {key: card for key, raw in _read_trends(rules).items() if (card := _decoded(raw))}
    paths = {path for card in cards.values() for path in (card.project, card.repository) if path}
    moved: dict[str | None, str] = {path: present for path in paths if (present := current_path(path)) != path}
    for key, card in cards.items() if moved else ():
        project, repository = (moved.get(path, path) for path in (card.project, card.repository))
        cards[key] = msgspec.structs.replace(card, project=project, repository=repository)
    return cards


def find_report(prefix: str | None, project: str | None, rules: Health) -> Report | None:
    """The stored report whose id starts with `prefix`, or with None the project's newest."""
    entries = read_scorecards(rules)
    if prefix is None:
        former = project and filed_under(project)
        own = [key for key, entry in entries.items() if entry.project in (project, former)]
        found = sorted(own, key=lambda key: entries[key].updated)[-1:]
    else:
        found = [prefix] if prefix in entries else sorted(key for key in entries if key.startswith(prefix))
    if len(found) > 1:
        raise UserError(
            f"{len(found)} sessions start with {prefix!r}, such as {found[0]} and {found[1]}; give more of the id"
        )
    return FORMAT.read(report_file(found[0])).value if found else None


@contextmanager
def _editing(rules: Health) -> Iterator[dict[str, Raw]]:
    with locked(reports_folder()):
        sessions = _read_trends(rules)
        yield sessions
        _drop_oldest(sessions)
        _TRENDS.write(trends_file(), _Trends(1, sessions))


def _store(report: Report, sessions: dict[str, Raw], logged: tuple[str, ...]) -> None:
    FORMAT.write(report_file(report.session_id), report, durable=False)
    earlier = _decoded(sessions.get(report.session_id))
    # The worktree may be gone by now, so the repository that was found earlier is the fallback.
    known = earlier.repository if earlier and earlier.project == report.project else None
    sessions[report.session_id] = _encoded(scorecard_of(report, logged, _repository(report) or known))


def _repository(report: Report) -> str | None:
    main = report.project and one_line(printable(repository_of(report.project)))
    return None if main == report.project else main


def _read_trends(rules: Health) -> dict[str, Raw]:
    if stored := _TRENDS.read(trends_file()).value:
        return stored.sessions
    # The file only indexes the reports, so losing it loses nothing.
    return {
        report.session_id: _encoded(
            scorecard_of(report, tuple(alert.key for alert in alerts_of(report, rules)), _repository(report))
        )
        for report in _all_reports()
    }


def _all_reports() -> Iterator[Report]:
    return filter(None, (FORMAT.read(path).value for path in sorted(reports_folder().glob("*.json"))))


def _drop_oldest(sessions: dict[str, Raw]) -> None:
    if len(sessions) > MAX_SESSIONS:
        by_age = sorted(sessions, key=lambda key: entry.updated if (entry := _decoded(sessions[key])) else "")
        # A hundredth more than needed, so that this sorting is rare.
        for key in by_age[: len(sessions) - MAX_SESSIONS * 99 // 100]:
            del sessions[key]
            report_file(key).unlink(missing_ok=True)


def _encoded(entry: Scorecard) -> Raw:
    return Raw(msgspec.json.encode(entry))


def _decoded(raw: Raw | None) -> Scorecard | None:
    with suppress(ValueError):
        return None if raw is None else _ENTRY.decode(raw)
    return None
