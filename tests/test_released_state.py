"""What a release stored opens, whole, in every later one. `tools/state_fixture.py` wrote these folders."""

import json
import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest

from ctxwatchd.health.history import read_scorecards
from ctxwatchd.memory.stored import documents_of, peek
from ctxwatchd.notes.shelf import read_shelf
from ctxwatchd.notify.mutes import is_muted
from ctxwatchd.policy import Told, Written
from ctxwatchd.settings.model import Settings
from ctxwatchd.status.file import Status
from ctxwatchd.storage.database import SCHEMA_VERSION, Store, database_path
from ctxwatchd.storage.paths import project_folder, session_key, state_folder
from tests.support.claude import Transcript
from tests.support.programs import REPOSITORY, ctxwatchd

RELEASES = sorted((REPOSITORY / "tests/fixtures/state").iterdir())
SESSION, PROJECT = "11111111-aaaa-4bbb-8ccc-000000000001", "/home/dev/shop"
KEY = session_key("claude-code", SESSION)


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda folder: folder.name)
def released(request, home):
    shutil.copytree(request.param, state_folder())
    yield
    assert [path for path in state_folder().rglob("*") if path.suffix in (".damaged", ".corrupt")] == []


def test_notes_and_their_companions_open():
    note = ctxwatchd("resume", SESSION[:8], "--keep").stdout
    (account,) = read_shelf(PROJECT).entries[KEY].accounts

    assert all(fact in note for fact in ("Never edit the generated client.", "Write tests", account.text))
    assert "test_total" in ctxwatchd("show", "state", "--session", SESSION).stdout
    assert "Add VAT" in ctxwatchd("show", "export", "--session", SESSION).stdout
    assert json.loads(ctxwatchd("show", "checkpoint", "--session", SESSION).stdout)["session"] == SESSION
    assert list((project_folder(PROJECT) / "journal").glob("*.md"))


def test_project_memory_opens():
    documents = documents_of(peek(PROJECT))

    assert "Money is kept in integer cents" in documents["patterns"]
    assert "test_total" in documents["events"]


def test_reports_trends_and_status_open():
    status = msgspec.json.decode((state_folder() / "status.json").read_bytes(), type=Status)

    assert json.loads(ctxwatchd("report", SESSION, "--json").stdout)["session_id"] == SESSION
    assert list(read_scorecards(Settings().health)) == [SESSION]
    assert status.sessions[0].compactions == 2


def test_mutes_and_learned_limits_still_hold():
    assert is_muted(SESSION, now=0)
    assert Transcript().turn().survey().view.limit == 120_000


def test_the_database_opens_and_remembers_what_was_delivered():
    with closing(Store(store_text=True)) as store:
        told = msgspec.json.decode(store.recorded(KEY, "told"), type=Told)
        written = msgspec.json.decode(store.recorded(KEY, "written"), type=Written)

    assert (store.trouble, told.crashed, len(told.alerts), written.has_note) == ("", True, 1, True)
    with closing(sqlite3.connect(database_path())) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (SCHEMA_VERSION,)


def test_the_daemon_starts_on_it(daemon):
    daemon.start(CTXWATCHD_NOTES__KEEP_DAYS="100000").session(Transcript().turn(), limit_source="learned")

    assert daemon.status()["problems"] == []
    assert KEY in read_shelf(PROJECT).entries
