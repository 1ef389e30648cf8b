"""A note outlives its transcript, its index and a move of its project."""

import json
import shutil
import sys
import time
from datetime import timedelta

import pytest

from ctxwatchd.daemon.housekeeping import sweep
from ctxwatchd.notes.shelf import read_shelf
from ctxwatchd.settings.model import DEFAULTS
from ctxwatchd.storage.paths import project_folder, state_folder
from ctxwatchd.storage.projects import birth_of
from tests.support.claude import Transcript
from tests.support.programs import ctxwatchd, git, missing, wait_for
from tests.support.worktrees import git as git_as_dev

DAY = 24 * 3600
NOTE = "memory/CRASH_CONTEXT.md"
RED = "FAILED tests/test_cart.py::test_total - assert 41 == 42\n1 failed in 0.1s"


def saved(project, *options):
    session = Transcript(project).prompt("Add VAT to the total.").edit(f"{project}/cart.py").shell("pytest", RED, 1)
    ctxwatchd("save", *options, cwd=project)
    return session


def lessons(folder):
    return ctxwatchd("remember", "--list", cwd=folder).stdout


def test_a_quick_save_shapes_the_projects_file_and_the_full_note_stays(project):
    session = saved(project, "--full")
    ctxwatchd("save", cwd=project)
    assert "## Blockers" not in (project / NOTE).read_text()

    session.path.unlink()

    assert all(fact in ctxwatchd("resume", "--keep", cwd=project).stdout for fact in ("test_total", "`cart.py`"))


def test_the_note_shows_the_last_five_accounts_however_long(project):
    saved(project)
    for number in range(7):
        ctxwatchd("save", "--full", "--note", f"Account {number}. " + "The same words again. " * 120, cwd=project)

    note = (project / NOTE).read_text()

    assert [number for number in range(7) if f"Account {number}." in note] == [2, 3, 4, 5, 6]
    assert "test_total" in note


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: "{}",
        lambda text: '{"version": 2}',
        lambda text: text.replace('"accounts"', '"acounts"'),
        lambda text: text[: len(text) // 2],
        lambda text: text.replace('"unfinished": true', '"unfinished": "yes"'),
        lambda text: text.replace('"agent": "claude-code"', '"agent": 7'),
        lambda text: text.replace('"text": "', '"words": "'),
    ],
)
def test_a_damaged_index_hides_no_note_and_loses_no_account(project, home, damage):
    session = saved(project, "--note", "The rounding\nis the suspect.")
    session.path.unlink()
    index = project_folder(str(project)) / "notes.json"
    assert damage(index.read_text()) != index.read_text()
    index.write_text(damage(index.read_text()))

    assert "Add VAT" in ctxwatchd("resume", session.id[:8], "--keep", cwd=home).stdout
    assert "Add VAT" in ctxwatchd("resume", cwd=project).stdout
    (entry,) = json.loads(index.read_text())["entries"].values()
    assert [account["text"] for account in entry["accounts"]] == ["The rounding\nis the suspect."]


def test_a_note_is_kept_for_its_days_from_when_its_transcript_was_found_gone(project):
    session, now = saved(project), time.time()

    def kept_on(day):
        sweep(DEFAULTS, now + day * DAY)
        return bool(read_shelf(str(project)).entries)

    assert kept_on(100)
    session.path.unlink()
    assert [kept_on(day) for day in (101, 130, 132)] == [True, True, False]
    assert not list(project_folder(str(project)).glob("sessions/*"))


@pytest.fixture
def shop(project):
    if not birth_of(str(project)):
        (missing if sys.platform == "linux" else pytest.skip)("this file system, or a faked macOS, has no birth times")
    ctxwatchd("remember", "Money is kept in cents", cwd=project)
    return project


@pytest.mark.parametrize("commit", [False, True])
def test_notes_and_lessons_follow_a_move(shop, home, commit):
    if commit:
        git_as_dev(shop, "commit", "--allow-empty", "-m", "First")
    session = saved(shop, "--note", "The rounding is the suspect.")
    ctxwatchd("report", cwd=shop)
    moved, before = shop.rename(home / "store"), sorted(state_folder().rglob("*"))

    assert "Money is kept" in lessons(moved)
    assert "rounding is the suspect" in ctxwatchd("resume", "--keep", cwd=moved).stdout
    assert "Add VAT" in ctxwatchd("show", "note", cwd=moved).stdout
    start = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "new", "cwd": str(moved)}
    assert "Money is kept" in ctxwatchd("hook", input=json.dumps(start)).stdout
    assert sorted(state_folder().rglob("*")) == before

    session.prompt("Round half up.")
    assert ctxwatchd("save", cwd=moved).stdout.strip() == str(moved / NOTE)
    assert all(fact in (moved / NOTE).read_text() for fact in ("Round half up.", "rounding is the suspect"))
    session.path.unlink()
    assert json.loads(ctxwatchd("report", "--json", cwd=moved).stdout)["session_id"] == session.id
    assert ctxwatchd("show", "note", "--session", session.id, cwd=home).stdout


def test_lessons_follow_two_moves_and_back_and_a_new_project_in_the_old_place_has_none(shop, home):
    first = shop.rename(home / "first")
    ctxwatchd("remember", "Dates are UTC", cwd=first)
    shop.mkdir()
    assert "Money is kept" not in lessons(shop)

    shop.rmdir()
    for folder in (first.rename(home / "second"), shop):
        (home / "second").rename(folder)
        ctxwatchd("remember", f"Seen in {folder.name}", cwd=folder)
    assert all(text in lessons(shop) for text in ("Money is kept", "Dates are UTC", "Seen in second"))


def test_a_move_to_another_disk_is_known_by_the_note(shop, home):
    saved(shop)
    moved = shutil.copytree(shop, home / "elsewhere")
    assert "Money is kept" not in lessons(moved)  # a copy, while the original is there

    shutil.rmtree(shop)

    assert "Money is kept" in lessons(moved)


def test_a_clone_is_another_project_even_once_the_first_is_gone(shop, home):
    git_as_dev(shop, "commit", "--allow-empty", "-m", "First")
    saved(shop)
    git(home, "clone", "-q", str(shop), "second")
    shutil.rmtree(shop)
    (home / "reuses-the-inode").mkdir()

    for folder in (home / "second", home / "reuses-the-inode"):
        assert "Money is kept" not in lessons(folder)
        assert "no session" in ctxwatchd("resume", cwd=folder, status=1).stderr


def test_the_daemon_follows_a_move_under_a_running_session(daemon, shop, home):
    session = saved(shop)
    daemon.start().session(session, project=str(shop))
    moved = shop.rename(home / "store")
    daemon.session(Transcript(moved).turn(), project=str(moved))

    daemon.session(session.prompt("Round half up.").reply(tokens=150_000), project=str(moved))

    wait_for(lambda: "Round half up." in (moved / NOTE).read_text())
    assert (shop.exists(), len(list(state_folder().glob("projects/*")))) == (False, 1)


def test_purge_takes_the_note_out_of_a_project_that_has_moved(shop, home):
    saved(shop)
    (home / "work/clients").mkdir(parents=True)
    moved = shop.rename(home / "work/clients/store")

    ctxwatchd("setup", "--undo", "--purge", "--yes", "--no-service")

    assert [path.name for path in moved.iterdir()] == [".git"]


def test_a_clone_in_the_old_place_takes_neither_lessons_nor_sessions(shop, home):
    git_as_dev(shop, "commit", "--allow-empty", "-m", "First")
    session = Transcript(shop)
    session.start -= timedelta(minutes=5)
    ctxwatchd("save", session.turn("Add VAT to the total.").id)
    old = shop.rename(home / "shop.old")
    git(home, "clone", "-q", str(old), "shop")
    assert "Money is kept" not in lessons(shop)

    ctxwatchd("remember", "Dates are UTC", cwd=shop)

    assert [("Money" in lessons(folder), "UTC" in lessons(folder)) for folder in (old, shop)] == [(1, 0), (0, 1)]
    assert json.loads(ctxwatchd("check", "--json", cwd=old).stdout)["id"] == session.id
    assert "no session" in ctxwatchd("save", cwd=shop, status=1).stderr


def test_a_project_that_is_cloned_again_after_being_deleted_keeps_its_lessons(shop):
    shutil.rmtree(shop)
    shop.mkdir()

    assert "Money is kept" in lessons(shop)


def test_a_copy_takes_nothing_from_a_project_that_has_moved(shop, home):
    saved(shop)
    copy, moved = shutil.copytree(shop, home / "copy"), shop.rename(home / "store")
    ctxwatchd("remember", "Dates are UTC", cwd=copy)

    assert ["Money is kept" in lessons(folder) for folder in (copy, moved)] == [False, True]


def test_a_link_in_the_old_place_hides_no_move(shop, home):
    shop.symlink_to(shop.rename(home / "store"))

    assert "Money is kept" in lessons(shop)


def test_the_next_note_of_a_running_session_goes_to_where_its_project_has_moved(daemon, shop, home):
    session = saved(shop)
    daemon.start().session(session, project=str(shop))
    moved = shop.rename(home / "store")

    session.prompt("Round half up.").reply(tokens=150_000)

    wait_for(lambda: "Round half up." in (moved / NOTE).read_text())


def test_purge_finds_the_note_without_its_index(project):
    saved(project)
    (project_folder(str(project)) / "notes.json").write_text("")

    ctxwatchd("setup", "--undo", "--purge", "--yes", "--no-service")

    assert not (project / NOTE).exists()
