"""What a release stored opens, whole, in every later one. `tools/state_fixture.py` wrote these folders."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import msgspec
import pytest

from ctxwatchd.doctor.stored import stored_problems
from ctxwatchd.health.history import read_scorecards
from ctxwatchd.memory.stored import change, documents_of, peek
from ctxwatchd.notes.shelf import changing, read_shelf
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
    assert [path for path in state_folder().rglob("*") if path.suffix.startswith((".damaged", ".corrupt"))] == []
    assert list(stored_problems(thorough=True)) == []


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
    assert SESSION in read_scorecards(Settings().health)
    assert [view.compactions for view in status.sessions if view.id == SESSION] == [2]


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
    daemon.start().session(Transcript().turn(), limit_source="learned")

    assert daemon.status()["problems"] == []
    assert KEY in read_shelf(PROJECT).entries


def test_rewriting_keeps_every_field_and_the_original(released):
    folder = project_folder(PROJECT)
    before = {name: json.loads((folder / name).read_text()) for name in ("notes.json", "memory/memory.json")}

    with changing(PROJECT):
        change(PROJECT, lambda _: None, now=datetime.now(UTC))

    shelf, memory = (json.loads((folder / name).read_text()) for name in before)
    assert memory == before["memory/memory.json"]
    for key, entry in before["notes.json"]["entries"].items():
        assert entry.items() <= shelf["entries"][key].items()
    assert (shelf["version"], json.loads((folder / "notes.json.v1").read_text())) == (4, before["notes.json"])


def test_every_note_and_report_is_printed_whole():
    for note in state_folder().glob("projects/*/sessions/*/note.md"):
        session = note.parent.name.removeprefix("claude-code-")
        assert ctxwatchd("resume", session, "--keep").stdout == note.read_text()
    for report in state_folder().glob("health-reports/*.json"):
        stored = json.loads(report.read_text())
        assert stored.items() <= json.loads(ctxwatchd("report", report.stem, "--json").stdout).items()


@pytest.mark.parametrize("index", [None, b"", b'{"version": 1, "entries": 7}'])
def test_its_notes_are_found_without_their_index(index):
    path, (account,) = project_folder(PROJECT) / "notes.json", read_shelf(PROJECT).entries[KEY].accounts
    original = path.read_bytes()
    path.unlink() if index is None else path.write_bytes(index)

    assert "Never edit the generated client." in ctxwatchd("resume", SESSION[:8], "--keep").stdout
    assert read_shelf(PROJECT).entries[KEY].accounts == [account]
    path.write_bytes(original)
