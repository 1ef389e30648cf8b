import json
import random
import sqlite3
import time
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.events import Compaction, Plan, ToolResult
from ctxwatchd.reading.reader import Reader
from ctxwatchd.settings.model import Settings
from tests.support.damage import JUNK, damage
from tests.support.programs import wait_for
from tests.support.recordings import NAMES, Reading, expected, install

OPENCODE = AGENTS["opencode"]
JOBS, TUI = "opencode/2.2.5-jobs-subagent-overflow", "opencode/2.2.5-tui-undo"
FAIL, MIGRATED = "opencode/2.2.5-fail", "opencode/2.2.5-migrated"
OWN = "session_id = (SELECT id FROM session_v2 WHERE parent_id IS NULL)"


def connect(path):
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("PRAGMA synchronous=OFF")
    return closing(database)


def changed(name, script):
    with connect(path := install(name)) as database:
        database.executescript(script)
    return path


def until(name, words):
    """The recording, as it was just after the first row that holds these words."""
    first = f"SELECT min(seq) FROM session_message WHERE {OWN} AND instr(data, '{words}')"
    return changed(name, f"DELETE FROM session_message WHERE {OWN} AND seq > ({first})")


def add(database, kind, **data):
    now = int(time.time() * 1000)
    data = json.dumps({"time": {"created": now, "completed": now}, **data})
    database.execute("UPDATE session_v2 SET time_updated = ?", (now,))
    values = "'msg_' || (max(seq) + 1), session_id, ?, max(seq) + 1, ?, ?, ?"
    database.execute(f"INSERT INTO session_message SELECT {values} FROM session_message", (kind, now, now, data))


def test_results_have_their_outcome_and_none_of_the_clients_words():
    reading = Reading(install(JOBS))

    assert reading.prompts[0] == "Build the thing"
    assert reading.view.headless
    assert reading.results[3:7] == [("ok", 0, ""), ("failed", 3, ""), ("failed", 1, "38001"), ("running", None, "")]
    assert [result[0] for result in reading.results[7:9]] == ["timeout", "failed"]
    assert reading.results[8] == ("failed", 2, "FAILED test_x")
    assert not reading.session.failures.jobs.running()


@pytest.mark.parametrize("name", [JOBS, TUI])
def test_a_subagents_edits_are_taken_whether_or_not_it_ran_in_the_background(name):
    assert Reading(install(name)).session.ledger.work.files["b.py"].by_subagent


def test_refusals_and_answers_say_whose_they_are():
    reading = Reading(install(TUI))

    told = [(result.outcome, result.by_rule, result.user_text) for result in reading.of(ToolResult)]
    assert told[:3] == [("refused", True, ""), ("ok", False, "pg"), ("refused", False, "")]
    assert reading.prompts == ["Clean up", "background", "slow", "queued"]
    assert not reading.view.headless


def test_a_refusal_ends_the_turn_although_no_idle_row_follows():
    path = until(TUI, "declined")
    with connect(path) as database:
        database.execute("UPDATE session_v2 SET time_idle = NULL")

    assert Reading(path).view.phase == "waiting"


def test_a_usage_limit_is_why_it_stopped():
    path = changed(
        JOBS, "DELETE FROM session_message WHERE seq >= (SELECT max(seq) FROM session_message WHERE type = 'user')"
    )

    assert Reading(path).view.needs == "limit"


def test_an_error_is_no_stop_while_the_client_is_still_busy():
    path = until(JOBS, "usage limit")
    with connect(path) as database:
        database.execute("UPDATE session_v2 SET time_idle = NULL")

    assert Reading(path).view.needs != "limit"


def test_a_compactions_own_figure_is_no_reading():
    reading = Reading(until("opencode/2.2.5-compact", "Objective"))

    assert reading.of(Compaction) == [Compaction(False, 120_120)]
    assert (reading.view.tokens_source, reading.view.level) == ("estimated", "healthy")


def test_a_migrated_session_is_listed_once_and_keeps_what_1x_did():
    path = install(MIGRATED)

    assert [found for found, _ in OPENCODE.scan(path.parent)] == [f"{path}#{expected(MIGRATED)['session_id']}"]
    reading = Reading(path)
    assert [task.status for task in reading.of(Plan)[-1].tasks] == ["completed", "in_progress", "pending"]
    assert reading.changes[1].new == 'SEP = ";"'


def test_a_migrated_session_is_read_from_the_side_that_was_written_last():
    reading = Reading(path := install(MIGRATED))
    assert (reading.view.tokens, reading.view.turns, reading.view.limit) == (31_120, 4, 170_000)

    with connect(path) as database:
        database.execute("UPDATE session SET time_updated = time_updated + 60000")

    view = reading.again().view
    assert (view.tokens, view.turns, view.limit) == (29_120, 3, 168_000)


def test_rows_of_parts_replace_the_content():
    path = changed(
        FAIL,
        """INSERT INTO session_part SELECT id, session_id, key, value ->> 'type', NULL, 1, 1, value
           FROM (SELECT m.id, session_id, key, value FROM session_message m, json_each(data, '$.content'));
           UPDATE session_message SET data = json_set(data, '$.content', json('[]'))""",
    )

    assert [outcome for outcome, _, _ in Reading(path).results] == ["failed"] * 4


def test_a_fork_names_its_original():
    path = changed(FAIL, "UPDATE session_v2 SET fork_session_id = 'ses_first'")

    assert Reading(path).view.continues == "ses_first"


def test_a_session_that_is_moved_changes_its_project(project):
    reading = Reading(path := install(FAIL))
    with connect(path) as database:
        add(database, "location-switched", location={"directory": str(project)})

    assert reading.again().view.project == str(project)


def test_a_row_of_a_new_type_is_counted():
    with connect(path := install(FAIL)) as database:
        add(database, "from-the-future")

    assert Reading(path).view.skipped["unknown"] == 1


@pytest.mark.parametrize(
    ("compaction", "limit"),
    [({}, 340_000), ({"buffer": "25%"}, 300_000), ({"buffer": 10_000}, 390_000), ({"auto": False}, 400_000)],
)
def test_the_window_and_the_trigger_come_from_its_settings(compaction, limit, home):
    providers = {"mock": {"models": {"mock-model": {"limit": {"context": 400_000}}}}}
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/opencode.json").write_text(json.dumps({"providers": providers, "compaction": compaction}))

    assert Reading(install(FAIL)).view.limit == limit


@pytest.mark.parametrize("name", [JOBS, "opencode/2.2.5-compact", TUI])
def test_the_state_is_the_same_whole_and_row_by_row_across_restarts(name):
    path = changed(name, "UPDATE session_v2 SET time_idle = NULL, revert = NULL")
    whole = Reading(path)
    saved = Reader(OPENCODE, whole.reader.path, Settings()).save()

    def write(row, **unfinished):
        nonlocal saved
        data = json.dumps(json.loads(row[-1]) | unfinished)
        database.execute("INSERT OR REPLACE INTO session_message VALUES (?,?,?,?,?,?,?)", (*row[:-1], data))
        reader = Reader(OPENCODE, whole.reader.path, Settings())
        reader.restore(saved)
        reader.read_to_end()
        assert not reader.rewritten
        saved = reader.save()
        return reader.session

    with connect(path) as database:
        rows = sorted(database.execute(f"DELETE FROM session_message WHERE {OWN} RETURNING *"), key=lambda row: row[3])
        for row in rows:
            data = json.loads(row[-1])
            open_reply = {"time": {"created": data["time"]["created"]}, "tokens": None, "error": None}
            if row[2] == "assistant":
                write(row, **open_reply, content=[{"type": "text", "text": "half"}])
                write(row, **open_reply)
            elif row[2] == "compaction":
                write(row, status="running", summary="half")
            session = write(row)

    assert session == whole.session


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(seed=st.integers(), junk=st.lists(JUNK, min_size=3, max_size=8))
def test_no_damaged_row_makes_the_adapter_raise(seed, junk, tmp_path_factory):
    chance = random.Random(seed)
    name = chance.choice([name for name in NAMES if name.startswith("opencode/2")])
    with connect(path := install(name, tmp_path_factory.mktemp("damaged"))) as database:
        for row_id, text in database.execute("SELECT id, data FROM session_message").fetchall():
            damage(data := json.loads(text), chance, chance.choice(junk))
            database.execute("UPDATE session_message SET data = ? WHERE id = ?", (json.dumps(data), row_id))

    assert Reading(path).view.skipped["faulty"] == 0


def test_the_daemon_follows_a_session_from_1x_into_the_new_tables(daemon, project):
    now, session = int(time.time() * 1000), expected(MIGRATED)["session_id"]
    with connect(install(MIGRATED)) as database:
        database.execute("UPDATE session SET directory = ?, time_updated = ?", (str(project), now))
        database.execute("UPDATE session_v2 SET directory = ?", (str(project),))
        daemon.start().session(session, agent="opencode", turns=3, tokens=29_120)

        add(database, "user", text="Now quote the fields.", agents=[])
        add(database, "assistant", finish="stop", tokens={"input": 160_000, "output": 5})
        add(database, "idle", outcome="failed", error={"type": "provider.go-limit", "message": "No more today."})

        daemon.session(session, turns=5, tokens=160_005, needs="limit")
    assert wait_for(lambda: "Now quote the fields." in (project / "memory/CRASH_CONTEXT.md").read_text())
    assert len(daemon.status()["sessions"]) == 1
