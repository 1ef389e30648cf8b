import json
import re

import pytest

from ctxwatchd.cli.main import run
from ctxwatchd.storage.paths import config_file, project_folder, state_folder
from tests.support.worktrees import add_worktree


@pytest.fixture
def remember(project, monkeypatch, capsys):
    (project / "app").mkdir()
    monkeypatch.chdir(project / "app")

    def call(*arguments):
        status = run(["remember", *arguments])
        return status, *capsys.readouterr()

    return call


def injected(project):
    return json.loads((project_folder(str(project)) / "greeting.json").read_text())["lessons"]


def test_a_lesson_is_filed_for_the_project_and_given_to_new_sessions(remember, project):
    status, out, _ = remember("-c", "Gotchas", "--at", f"{project}/app/db.py:40", "Close the pool", "first")

    assert (status, out) == (0, "")
    assert re.search(r"## Gotchas\n- \[\w{6}\] Close the pool first \(`app/db.py:40`\)", remember("--list")[1])
    assert (project_folder(str(project)) / "patterns.md").read_text() == remember("--list")[1]
    assert injected(project) == ["Close the pool first (`app/db.py:40`)"]
    assert sorted(path.name for path in project.iterdir()) == [".git", "app"]


def test_saying_it_again_moves_it_and_does_not_double_it(remember):
    remember("Use cents.")
    remember("-c", "architecture", "use cents")

    assert re.findall(r"## (\w+)\n- ", remember("--list")[1]) == ["Architecture"]


def test_a_lesson_can_be_removed_by_its_id(remember, project):
    lesson_id = re.search(r"\[(\w+)\]", remember("Use cents.")[2])[1]

    assert remember("--remove", lesson_id)[0] == 0
    assert injected(project) == []


def test_a_key_is_never_stored(remember):
    key = "ghp_" + "Ab3dE6gH9" * 4

    said = remember(f"Deploy with {key}", "--at", key)[2]

    assert key not in said + "".join(path.read_text() for path in state_folder().rglob("*.*"))


def test_a_mapped_document_is_updated_in_the_project(remember, project):
    config_file().parent.mkdir(parents=True)
    config_file().write_text('[files]\npatterns = "memory/PATTERNS.md"\n')

    remember("Use cents.")
    remember("Round half up.")

    assert "Round half up." in (project / "memory/PATTERNS.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ((), 64, "exactly one"),
        (("text", "--list"), 64, "exactly one"),
        (("--list", "-c", "gotchas"), 64, "go with TEXT"),
        (("-c", "other", "text"), 64, "'other' is not one of"),
        ((" \x1b[2J",), 1, "empty"),
        (("word " * 100,), 1, "at most 300"),
        (("--approve", "abc"), 1, "no lesson has the id 'abc'"),
        (("--remove", ""), 1, "no lesson has the id"),
    ],
)
def test_bad_input_names_its_cause(remember, arguments, status, cause):
    got, _, error = remember(*arguments)

    assert got == status
    assert cause in error


def test_a_lesson_from_one_worktree_shows_in_all(remember, project, monkeypatch, capsys):
    remember("Use cents.")
    monkeypatch.chdir(add_worktree(project))
    remember("Close the pool.")
    monkeypatch.chdir(project)

    assert injected(project) == ["Use cents.", "Close the pool."]
    assert run(["show", "patterns"]) == 0
    assert "Close the pool." in capsys.readouterr().out
