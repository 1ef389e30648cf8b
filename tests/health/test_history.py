import json
import stat
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from msgspec.structs import replace

from ctxwatchd.errors import UserError
from ctxwatchd.health import alert_log
from ctxwatchd.health import history as reports
from ctxwatchd.health.history import file_report, find_report, read_scorecards, store_old_reports
from ctxwatchd.settings.sections import Health
from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.health import LIMITED, NOW, SCHEMA, report

RULES = Health()


def full(**options):
    return Transcript(**options).turn(tokens=160_000)


def file(transcript):
    return file_report(transcript.survey(LIMITED), now=NOW)


def alerts():
    path = alert_log.log_file()
    return [json.loads(line)["alert"] for line in path.read_text().splitlines()] if path.exists() else []


def test_a_report_is_stored_privately_beside_the_trends_and_the_log():
    made = file(full(session="one"))

    paths = [state_folder() / name for name in ("health-reports/one.json", "health-trends.json", "health-alerts.log")]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o600] * 3
    jsonschema.validate(json.loads(paths[0].read_text()), SCHEMA)
    assert json.loads(paths[1].read_text())["sessions"]["one"]["peak"] == made.usage.peak_utilization == 95.8


def test_a_reopened_session_replaces_its_report_and_logs_only_what_is_new():
    transcript = full()
    file(transcript)
    file(transcript.turn(tokens=165_000))
    assert alerts() == ["utilization"]

    transcript.todos(Migrate_invoices="pending", Upgrade_postgres="pending", Add_coupons="pending").compact("Nothing.")
    file(transcript)
    made = file(transcript)

    assert alerts() == ["utilization", "quality_drop"]
    assert [entry.compactions for entry in read_scorecards(RULES).values()] == [1]
    assert find_report(transcript.id[:6], None, RULES) == made


def test_a_healthy_session_logs_nothing():
    file(Transcript().turn())

    assert alerts() == []


@pytest.mark.parametrize("damage", [b"", b'{"version": 1, "sess', b"[]"])
def test_damaged_trends_are_rebuilt_from_the_reports(damage):
    first = full(session="one")
    file(first)
    reports.trends_file().write_bytes(damage)

    file(Transcript(session="two").turn())
    file(first)

    assert set(read_scorecards(RULES)) == {"one", "two"}
    assert alerts() == ["utilization"]


def test_writers_at_once_lose_no_session():
    surveys = [full().survey(LIMITED) for _ in range(24)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda found: file_report(found, now=NOW), surveys))

    assert len(read_scorecards(RULES)) == len(alerts()) == 24


def test_an_old_report_logs_nothing_and_never_replaces_a_newer_one():
    made = report(full())
    store_old_reports([made], RULES)
    store_old_reports([replace(made, updated="2020-01-01T00:00:00Z", health_score=1)], RULES)

    assert find_report(made.session_id, None, RULES) == made
    assert alerts() == []


def test_an_id_cannot_leave_the_folder():
    made = replace(report(full()), session_id="../../escape")
    store_old_reports([made], RULES)

    assert len(list(reports.reports_folder().iterdir())) == 1
    assert find_report("../", None, RULES) == made


def test_an_ambiguous_prefix_is_refused_and_a_whole_id_is_not():
    for name in ("abc", "abcd"):
        file(full(session=name))

    assert find_report("abc", None, RULES).session_id == "abc"
    with pytest.raises(UserError, match="2 sessions"):
        find_report("ab", None, RULES)


def test_the_oldest_sessions_make_room(monkeypatch):
    monkeypatch.setattr(reports, "MAX_SESSIONS", 100)
    made = report(full())
    store_old_reports(
        [replace(made, session_id=str(year), updated=f"{year}-01-01") for year in range(2000, 1899, -1)], RULES
    )

    assert min(read_scorecards(RULES)) == min(path.stem for path in reports.reports_folder().iterdir()) == "1902"


def test_the_log_is_rotated(monkeypatch):
    monkeypatch.setattr(alert_log, "MAX_LOG_BYTES", 500)
    for number in range(20):
        file(full(session=f"s{number}"))

    logs = sorted(state_folder().glob("health-alerts.log*"))
    assert [path.suffix for path in logs] == [".log", ".1", ".2", ".3"]
    assert all(path.stat().st_size <= 500 for path in logs)
    assert '"s19"' in logs[0].read_text()
