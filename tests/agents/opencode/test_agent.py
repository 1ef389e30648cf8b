import json
import os
import random
import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxwatchd.agents.opencode.stores import open_database
from ctxwatchd.agents.registry import AGENTS, recognise
from ctxwatchd.errors import UserError
from ctxwatchd.events import Compaction, Summary, ToolCall, TurnEnd
from ctxwatchd.reading.reader import Reader
from ctxwatchd.reading.survey import survey_file
from ctxwatchd.settings.model import Settings
from tests.support.damage import JUNK, damage
from tests.support.recordings import NAMES, Reading, install

OPENCODE = AGENTS["opencode"]
FAIL, COMPACT = "opencode/1.19.5-fail", "opencode/1.19.5-compact"
LATER = 1_800_000_000_000


class Writer:
    """Keeps the database open in WAL mode, as the client does. It never waits for a lock."""

    def __init__(self, path):
        self.path, self.database = path, sqlite3.connect(path, isolation_level=None, timeout=0)
        self.run = self.database.execute
        self.run("PRAGMA synchronous=OFF")
        [(self.session,)] = self.run("SELECT id FROM session")
        self.time = LATER

    def message(self, message_id, session=None, **data):
        self.time += 1
        data = json.dumps({"time": {"created": self.time}, **data})
        insert = (
            "INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4) ON CONFLICT DO UPDATE SET data = ?4, time_updated = ?3"
        )
        self.run(insert, (message_id, session or self.session, self.time, data))

    def part(self, part_id, message_id, **data):
        self.time += 1
        row = part_id, message_id, self.session, self.time, json.dumps(data)
        self.run("INSERT OR REPLACE INTO part VALUES (?1, ?2, ?3, ?4, ?4, ?5)", row)

    def add_session(self, session_id, parent=None):
        columns = "id, parent_id, project_id, slug, directory, title, version, time_created, time_updated"
        self.run(
            f"INSERT INTO session ({columns}) VALUES (?, ?, '', '', '/p', '', '', 1, {LATER})", (session_id, parent)
        )


@pytest.fixture
def writer():
    writer = Writer(install(FAIL))
    yield writer
    writer.database.close()


def rows(path, table):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(f"SELECT * FROM {table} ORDER BY id").fetchall()


def test_reading_an_idle_database_creates_and_changes_nothing():
    path = install(FAIL)
    before = path.read_bytes()

    Reading(path)
    list(OPENCODE.scan(path.parent))

    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_read_neither_waits_for_the_writer_nor_blocks_it(writer):
    writer.run("BEGIN IMMEDIATE")
    assert Reading(writer.path).view.tokens == 25_120
    writer.run("COMMIT")

    with open_database(writer.path) as database:
        before = database.store_of(writer.session).message_ids(writer.session)
        writer.message("msg_x", role="user")
        assert database.store_of(writer.session).message_ids(writer.session) == before


def test_no_other_table_can_be_read_even_through_a_view(writer):
    writer.database.executescript(
        "CREATE TABLE credential (id, message_id, data); DROP TABLE part; CREATE VIEW part AS SELECT * FROM credential"
    )

    with pytest.raises(UserError, match="prohibited"):
        survey_file(writer.path, Settings())


def test_the_databases_path_means_its_newest_session_and_each_has_a_path_of_its_own(writer):
    writer.add_session("ses_new")
    writer.add_session("ses_sub", parent="ses_new")
    older = writer.path.with_name(f"opencode.db#{writer.session}")

    assert Reading(writer.path).view.id == "ses_new"
    assert (recognise(older), survey_file(older, Settings()).view.tokens) == (OPENCODE, 25_120)
    assert dict(OPENCODE.scan(writer.path.parent)).keys() == {f"{writer.path}#ses_new", str(older)}
    assert OPENCODE.transcripts_changed_by(writer.path.parent, f"{writer.path}-wal") == [f"{writer.path}#ses_new"]


def test_a_stamp_changes_with_its_own_session_alone_and_goes_with_it(writer):
    path = OPENCODE.newest_session(writer.path)
    before = OPENCODE.stamp(path)
    assert dict(OPENCODE.scan(writer.path.parent)) == {str(path): before}

    writer.add_session("ses_other")
    assert OPENCODE.stamp(path) == before
    writer.message("msg_x", role="user")
    assert OPENCODE.stamp(path).modified > before.modified
    writer.run("DELETE FROM session")
    assert OPENCODE.stamp(path) is None


def test_a_commit_is_noticed_although_the_files_look_as_they_did(writer):
    """As when we looked between the write to the log and the moment at which it took effect."""
    path, log = OPENCODE.newest_session(writer.path), f"{writer.path}-wal"
    for number in range(5):
        writer.message(f"msg_{number}", role="user")
    writer.run("PRAGMA wal_checkpoint(RESTART)")  # the log is now overwritten, and keeps its size
    os.utime(log, (1, 1))
    before = OPENCODE.stamp(path)

    writer.message("msg_x", role="user")
    os.utime(log, (1, 1))

    assert OPENCODE.stamp(path) != before


def test_another_programs_database_or_an_empty_one_gets_a_clear_error(writer):
    writer.run("DELETE FROM session")
    with pytest.raises(UserError, match="no session yet"):
        survey_file(writer.path, Settings())

    writer.run("DROP TABLE session")
    with pytest.raises(UserError, match="not a readable OpenCode database"):
        survey_file(writer.path, Settings())


def test_a_call_shows_in_flight_and_its_huge_result_counts_at_once(writer):
    call = {"type": "tool", "tool": "bash", "callID": "c1"}
    writer.message("msg_x", role="assistant")
    writer.part("prt_x", "msg_x", **call, state={"status": "pending", "input": {}})
    reading = Reading(writer.path)
    assert not reading.session.open_calls

    writer.part("prt_x", "msg_x", **call, state={"status": "running", "input": {"command": "make"}})
    assert (reading.again().session.open_calls["c1"].target, reading.view.phase) == ("make", "working")

    state = {"status": "completed", "input": {"command": "make"}, "output": "x" * 30_000, "metadata": {"exit": 0}}
    writer.part("prt_x", "msg_x", **call, state=state)
    tokens = {"input": 30_000, "output": 5}
    writer.message("msg_x", role="assistant", time={"completed": LATER}, tokens=tokens, finish="tool-calls")
    assert (reading.again().view.tokens, reading.view.pending_tokens, reading.view.tool_calls) == (30_005, 10_030, 5)


def test_a_reply_that_a_killed_client_left_open_does_not_hold_up_the_resume(writer):
    writer.message("msg_x", role="assistant")
    writer.message("msg_y", role="user")
    writer.part("prt_y", "msg_y", type="text", text="Go on")
    writer.message("msg_z", role="assistant")

    assert Reading(writer.path).prompts == ["Make the check pass.", "Go on"]


def test_a_compaction_and_its_nudge_are_no_turns_and_its_figure_is_no_reading():
    path = install(COMPACT)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM message WHERE time_created > 1798166639499")

    reading = Reading(path)

    assert (reading.of(Compaction), len(reading.of(Summary))) == ([Compaction(True, 195_120)], 1)
    assert (reading.view.turns, reading.view.tokens_source, reading.view.level) == (4, "estimated", "healthy")
    assert len(reading.of(TurnEnd)) == 4  # an automatic compaction goes on by itself


def test_an_undo_hides_messages_and_a_redo_brings_them_back(writer):
    reading, third = Reading(writer.path), rows(writer.path, "message")[2][0]

    writer.run("UPDATE session SET revert = ?", (json.dumps({"messageID": third}),))
    assert reading.again().view.tokens == 21_120
    writer.run("UPDATE session SET revert = NULL")
    assert reading.again().view.tokens == 25_120


def test_a_subagents_edits_are_taken_from_its_own_session(writer):
    writer.add_session("ses_sub", parent=writer.session)
    writer.message("msg_sub", "ses_sub", role="assistant", tokens={"input": 5, "output": 5})
    edit = {"status": "completed", "input": {"filePath": "/a.py", "content": "x"}}
    writer.part("prt_sub", "msg_sub", type="tool", tool="write", callID="c9", state=edit)
    writer.message("msg_x", role="assistant", time={"completed": LATER})
    task = {"status": "completed", "metadata": {"sessionId": "ses_sub"}}
    writer.part("prt_x", "msg_x", type="tool", tool="task", callID="c1", state=task)

    reading = Reading(writer.path)

    assert [call.target for call in reading.of(ToolCall) if call.subagent] == ["/a.py"]
    assert reading.view.tokens == 25_120


def test_a_renamed_usage_field_ends_as_a_flagged_estimate(writer):
    writer.run("""UPDATE message SET data = replace(data, '"tokens"', '"usage"') WHERE time_created > 1798166089859""")

    view = Reading(writer.path).view

    assert (view.tokens_source, view.usage_missing) == ("estimated", True)


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith("opencode/1")])
def test_the_state_is_the_same_whole_and_row_by_row_across_restarts(name):
    path = install(name)
    whole, messages, parts = Reading(path), rows(path, "message"), rows(path, "part")
    saved = Reader(OPENCODE, whole.reader.path, Settings()).save()

    def write(table, row, **unfinished):
        nonlocal saved
        row = (*row[:-1], json.dumps(json.loads(row[-1]) | unfinished))
        database.execute(f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row)
        reader = Reader(OPENCODE, whole.reader.path, Settings())
        reader.restore(saved)
        reader.read_to_end()
        assert not reader.rewritten
        saved = reader.save()
        return reader.session

    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA synchronous=OFF; DELETE FROM part; DELETE FROM message")
        for message in messages:
            write("message", message, time={"created": message[2]}, tokens={}, finish=None)
            for part in (part for part in parts if part[1] == message[0]):
                data = json.loads(part[-1])
                if data["type"] == "tool":
                    write("part", part, state={"status": "running", "input": data["state"]["input"]})
                elif "time" in data and not data.get("synthetic"):
                    write("part", part, text="half", time={"start": 1})
                write("part", part)
            session = write("message", message)

    assert session == whole.session


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(), junk=st.lists(JUNK, min_size=3, max_size=8))
def test_no_damaged_row_makes_the_adapter_raise(seed, junk, tmp_path_factory):
    chance = random.Random(seed)
    path = install(chance.choice([FAIL, COMPACT]), tmp_path_factory.mktemp("damaged"))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous=OFF")
        for table in ("message", "part"):
            for row_id, text in database.execute(f"SELECT id, data FROM {table}").fetchall():
                damage(data := json.loads(text), chance, chance.choice(junk))
                database.execute(f"UPDATE {table} SET data = ? WHERE id = ?", (json.dumps(data), row_id))

    assert Reading(path).view.skipped["faulty"] == 0


def test_the_json_files_of_older_versions_give_the_same_figures(home):
    path = install(FAIL)
    want, storage = Reading(path), path.parent / "storage"
    files = {f"session/global/{want.view.id}": json.dumps({"directory": want.view.project})}
    files |= {f"{table}/{row[1]}/{row[0]}": row[-1] for table in ("message", "part") for row in rows(path, table)}
    for name, text in files.items():
        (storage / name).parent.mkdir(parents=True, exist_ok=True)
        (storage / f"{name}.json").write_text(text)
    path.unlink()

    [(found, _)] = OPENCODE.scan(path.parent)
    got = Reading(home / found)

    assert (got.view.id, got.view.project, got.view.tokens) == (want.view.id, want.view.project, 25_120)
    assert (got.calls, got.results) == (want.calls, want.results)


@pytest.mark.parametrize(
    ("compaction", "limit"), [("{}", 68_000), ('{"reserved": 10000}', 90_000), ('{"auto": false}', 100_000)]
)
def test_the_window_and_the_trigger_come_from_opencodes_settings(compaction, limit, home):
    provider = json.dumps({"mock": {"models": {"mock-model": {"limit": {"context": 100_000}}}}})
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/opencode.jsonc").write_text(
        f'// mine\n{{"provider": {provider}, "compaction": {compaction},}}'
    )

    view = Reading(install(FAIL)).view

    assert (view.window, view.limit) == (100_000, limit)
