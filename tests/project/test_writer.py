import os
import subprocess

import pytest

from ctxwatchd.project.folders import RefusedError
from ctxwatchd.project.writer import put, take_out
from ctxwatchd.storage.paths import project_folder, state_folder
from tests.support.programs import git

NOTE = "memory/CRASH_CONTEXT.md"


def archived(project):
    return "".join(path.read_text() for path in (project_folder(str(project)) / "archive").glob("*"))


def test_only_our_block_is_replaced_and_only_when_it_changes(project):
    (project / ".gitignore").write_text("memory/\n")
    put(str(project), NOTE, "one")
    (project / NOTE).write_text(f"Mine, above.\n{(project / NOTE).read_text()}Mine, below.\n")
    put(str(project), NOTE, "two")
    inode = (project / NOTE).stat().st_ino
    put(str(project), NOTE, "two")

    assert (project / NOTE).stat().st_ino == inode
    assert [line for line in (project / NOTE).read_text().splitlines() if line and "<!--" not in line] == [
        "Mine, above.",
        "two",
        "Mine, below.",
    ]
    take_out(str(project), NOTE)
    assert (project / NOTE).read_text() == "Mine, above.\nMine, below.\n"


def test_an_edited_block_is_archived_before_it_is_replaced(project):
    put(str(project), NOTE, "one")
    (project / NOTE).write_text((project / NOTE).read_text().replace("one", "one, with my remark"))
    put(str(project), NOTE, "two")

    assert archived(project) == "one, with my remark\n"


def test_new_line_endings_are_no_edit(project):
    put(str(project), NOTE, "one")
    (project / NOTE).write_bytes((project / NOTE).read_bytes().replace(b"\n", b"\r\n"))
    put(str(project), NOTE, "two")

    assert archived(project) == ""
    assert "one" not in (project / NOTE).read_text()


def test_a_file_with_damaged_markers_is_left_alone(project):
    put(str(project), NOTE, "one")
    (project / NOTE).write_text(damaged := (project / NOTE).read_text().replace("<!-- ctxwatchd:end -->", "mine"))

    with pytest.raises(RefusedError, match="markers"):
        put(str(project), NOTE, "two")
    assert (project / NOTE).read_text() == damaged


def test_another_tool_s_json_is_archived_and_ours_is_not(project):
    (project / "state.json").write_text('{"theirs": 1}')
    put(str(project), "state.json", '{"ours": 1}')
    put(str(project), "state.json", '{"ours": 2}', replaces='{"ours": 1}')

    assert (project / "state.json").read_text() == '{"ours": 2}'
    assert archived(project) == '{"theirs": 1}'


@pytest.mark.parametrize("relative", [NOTE, "task.md", "odd [dir]/a b*.md", "convo/261225/x.md"])
def test_git_status_stays_clean_and_the_user_s_files_stay_visible(project, relative):
    put(str(project), relative, "text")
    assert git(project, "status", "--porcelain") == ""

    (project / relative).with_name("mine.md").write_text("mine")
    assert "mine.md" in git(project, "status", "--porcelain", "-uall")


def test_the_user_s_own_gitignore_is_untouched(project):
    (project / "memory").mkdir()
    (project / "memory/.gitignore").write_text("*.tmp\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "Mine")
    put(str(project), NOTE, "text")

    assert git(project, "status", "--porcelain") == ""
    assert f"/{NOTE}" in (project / ".git/info/exclude").read_text()


def test_a_file_that_git_would_show_anyway_is_not_written(project):
    (project / "memory").mkdir()
    (project / "memory/.gitignore").write_text("!*.md\n")

    with pytest.raises(RefusedError, match="gitignore"):
        put(str(project), NOTE, "text")
    assert not (project / NOTE).exists()


def test_a_tracked_file_is_never_changed(project):
    (project / "memory").mkdir()
    (project / NOTE).write_text("committed")
    git(project, "add", ".")

    with pytest.raises(RefusedError, match="git tracks"):
        put(str(project), NOTE, "text")
    assert (project / NOTE).read_text() == "committed"


@pytest.mark.parametrize("linked", [False, True])
def test_a_file_that_is_added_to_git_later_is_then_left_alone(project, linked):
    if linked:
        git(project, "commit", "--allow-empty", "-m", "Start")
        git(project, "worktree", "add", project := project.parent / "tree")
    put(str(project), NOTE, "one")
    git(project, "add", "--force", NOTE)

    with pytest.raises(RefusedError, match="git tracks"):
        put(str(project), NOTE, "two")


def test_without_git_only_a_file_that_we_made_is_written(project, monkeypatch):
    (project / "memory").mkdir()
    (project / "memory/theirs.md").write_text("perhaps committed")
    monkeypatch.setenv("PATH", "/nonexistent")
    put(str(project), NOTE, "one")
    put(str(project), NOTE, "two")

    with pytest.raises(RefusedError, match="cannot say"):
        put(str(project), "memory/theirs.md", "text")


def test_a_home_folder_that_is_a_repository_stays_clean(home):
    git(home, "init")
    (home / "notes/memory").mkdir(parents=True)
    for name in (".gitignore", "kept.md"):
        (home / "notes/memory" / name).write_text("# mine\n")
    git(home, "add", ".")
    git(home, "commit", "-m", "Dotfiles")
    put(str(home / "notes"), NOTE, "text")

    with pytest.raises(RefusedError, match="git tracks"):
        put(str(home / "notes"), "memory/kept.md", "text")
    assert git(home, "status", "--porcelain") == ""


def test_a_repository_s_fsmonitor_is_not_run(project, home):
    git(project, "commit", "--allow-empty", "-m", "Start")
    git(project, "config", "core.fsmonitor", f"touch {home}/ran")
    put(str(project), "task.md", "text")

    assert not (home / "ran").exists()


@pytest.mark.parametrize("link", ["memory", NOTE, ".git/info", ".git/info/exclude"])
def test_no_link_is_followed(project, home, link):
    (outside := home / "outside").mkdir()
    (outside / "file").write_text("precious")
    subprocess.run(["rm", "-rf", project / link], check=True)
    (project / link).parent.mkdir(exist_ok=True)
    (project / link).symlink_to(outside if link in ("memory", ".git/info") else outside / "file")

    with pytest.raises(RefusedError, match="link"):
        put(str(project), "task.md" if link.startswith(".git") else NOTE, "text")
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("file", "precious")]


def test_a_fifo_in_the_note_s_place_is_refused_without_waiting(project):
    (project / "memory").mkdir()
    os.mkfifo(project / NOTE)

    with pytest.raises(RefusedError, match="regular"):
        put(str(project), NOTE, "text")


@pytest.mark.parametrize("folder", [".", "..", "/", "gone", ".claude/skills", "shop/.git", "state"])
def test_some_folders_are_never_a_project(project, home, folder):
    target = state_folder() if folder == "state" else (home / folder).resolve()
    if folder != "gone":
        target.mkdir(parents=True, exist_ok=True)

    with pytest.raises(RefusedError):
        put(str(target), NOTE, "text")
    assert not (target / "memory").exists()


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="only Linux makes a file in one step")
def test_git_sees_nothing_at_any_moment_of_the_first_write(project, monkeypatch):
    seen, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (seen.append(git(project, "status", "--porcelain")), fsync(file)))

    put(str(project), NOTE, "one")

    assert seen == ["", ""]
