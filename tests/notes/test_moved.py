"""The note against a real repository."""

import os

import pytest

from tests.support.claude import Transcript
from tests.support.fake_programs import FakePrograms
from tests.support.notes import sections
from tests.support.programs import ctxwatchd, git


@pytest.fixture
def saved(project):
    """A session that edited cart.py with a tool and tax.py with a script, and whose note is saved."""
    for name in ("cart.py", "tax.py", "other.py"):
        (project / name).write_text("old\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "Start")
    for name in ("cart.py", "tax.py", "new file.py"):
        (project / name).write_text("new\n")
    session = Transcript(project).prompt("Add discount codes.").edit(f"{project}/cart.py").shell("python rewrite.py")
    ctxwatchd("save", session.id, "--full")
    return session


def resumed(session):
    return sections(ctxwatchd("resume", session.id, "--keep").stdout)


def moved(session):
    return resumed(session).get("Moved Since This Note", "").strip().split("\n")


def test_edits_by_a_script_count_and_nothing_has_moved(saved, project):
    (project / "cart.py").touch()

    assert "`tax.py`, `new file.py`" in resumed(saved)["Files"]
    assert "`tax.py`" in (project / "memory/CRASH_CONTEXT.md").read_text()
    assert moved(saved) == [""]


def test_a_branch_commits_and_changed_or_reverted_files_are_told(saved, project):
    git(project, "checkout", "-b", "hotfix")
    git(project, "commit", "-m", "Keep the cart", "cart.py")
    git(project, "checkout", "tax.py")
    (project / "other.py").write_text("mine\n")

    assert moved(saved) == [
        "- Branch: now `hotfix`; the session was on `main`.",
        f"- New commits: {git(project, 'rev-parse', 'HEAD')[:7]} Keep the cart",
        "- Had uncommitted changes, which are now reverted or stashed: `tax.py`",
        "- Had uncommitted changes, and now stand as in HEAD: `cart.py`",
        "- Changed since: `other.py`",
    ]
    ctxwatchd("resume", saved.id)
    saved.path.unlink()
    assert len(moved(saved)) == 5


def test_a_stash_and_a_rewritten_head_are_told(saved, project):
    git(project, "stash", "push", "-m", "half done")
    git(project, "commit", "--amend", "-m", "Begin")

    lines = moved(saved)

    assert "no longer part of the branch" in lines[0]
    assert "- New in `git stash`: On main: half done" in lines


def test_the_users_own_commit_is_seen(saved, project):
    git(project, "commit", "-am", "By hand")

    assert "git shows no change now: `cart.py`" in resumed(saved.read("/a.py"))["Files"]


def test_nothing_that_the_repository_configures_is_run_and_no_lock_is_taken(saved, project, home):
    trap = f"touch {home}/ran; cat"
    (project / ".git/info/attributes").write_text("cart.py filter=One.x\ntax.py filter=two\nother.py filter=two\n")
    git(project, "stash")
    git(project, "commit", "--allow-empty", "-m", "Later")
    for name in ("filter.One.x.clean", "filter.two.process", "core.fsmonitor", "core.pager", "diff.external"):
        git(project, "config", name, trap)
    git(project, "config", "filter.two.required", "true")
    (project / ".git/hooks/post-index-change").write_text(f"#!/bin/sh\n{trap}")
    (project / ".git/hooks/post-index-change").chmod(0o755)
    for name in ("cart.py", "tax.py"):
        (project / name).write_text("odd\n")  # of the same size, so that git has to read it
    os.utime(project / "other.py", (1, 1))
    index = (project / ".git/index").stat()

    assert "- Changed since: `cart.py`; `tax.py`" in moved(saved)
    assert not (home / "ran").exists()
    assert (project / ".git/index").stat().st_ino == index.st_ino


@pytest.mark.parametrize("script", ["exec sleep 100", "exit 128"], ids=["slow", "failing"])
def test_without_an_answer_from_git_the_note_goes_without(saved, project, tmp_path, monkeypatch, script):
    git(project, "checkout", "-b", "hotfix")
    FakePrograms(tmp_path / "bin", monkeypatch).add("git", script)

    assert moved(saved) == [""]
    assert "Add discount codes." in resumed(saved)["Current Task"]


def test_nothing_is_said_of_files_that_git_does_not_look_at(saved, project):
    (project / ".git/info/exclude").write_text(".env\nnew file.py\n")
    (project / ".env").write_text("A=1\n")

    assert moved(saved) == [""]
    assert "no change" not in resumed(saved.edit(f"{project}/.env"))["Files"]
