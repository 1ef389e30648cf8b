"""As a project changes, our files move, leave and come back, and the user's own stay in sight."""

import json
import os
import re
import subprocess
import sys

import pytest

from ctxwatchd.notes.publish import is_misplaced, publish
from ctxwatchd.notes.readback import read_handover
from ctxwatchd.notes.shelf import read_shelf
from ctxwatchd.project import writer
from ctxwatchd.project.copies import deliver, misplaced, rearrange
from ctxwatchd.project.documents import Copy
from ctxwatchd.project.tree import Tree
from ctxwatchd.settings.load import load_settings
from ctxwatchd.settings.model import DEFAULTS
from ctxwatchd.storage.paths import project_folder
from tests.support.claude import Transcript
from tests.support.daemon import configure
from tests.support.handoffs import at_work, crash, earn_note, start_hook
from tests.support.programs import ctxwatchd, git, require, wait_for
from tests.support.projects import CASES, HIDDEN, USUAL, write

TASK = "Plan the zanzibar launch."
HATCHLING, FLAT = CASES["hatchling"].files, CASES["setuptools, flat"].files


def saved(project):
    at_work(project, TASK)
    return ctxwatchd("save", "--full", cwd=project)


def republish(project):
    return publish(str(project), load_settings())


def telling(project):
    """The files that hold transcript text."""
    files = (path for path in project.rglob("*") if path.is_file())
    return sorted(str(path.relative_to(project)) for path in files if b"zanzibar" in path.read_bytes())


def untracked(project):
    return git(project, "ls-files", "--others", "--exclude-standard").split()


def test_the_daemon_moves_its_files_as_the_project_changes_with_no_new_work(daemon, project):
    configure('[files]\ncurrent = "memory/current.md"')
    daemon.start()
    session = earn_note(Transcript(project).turn(TASK))
    wait_for(lambda: telling(project) == [USUAL, "memory/current.md"])

    write(project, FLAT)
    wait_for(lambda: not (project / "memory").exists() and telling(project) == [HIDDEN, ".memory/current.md"])
    daemon.session(session, note=str(project / HIDDEN))

    write(project, HATCHLING)
    wait_for(lambda: not (project / ".memory").exists())
    assert telling(project) == []

    write(project, {".gitignore": "/memory/\n"})
    wait_for(lambda: telling(project) == [USUAL])

    configure('[watch]\nexclude = ["~/shop"]')
    wait_for(lambda: not (project / "memory").exists())


def test_a_change_while_the_daemon_was_down_is_seen_without_any_session(daemon, project):
    session = at_work(project, TASK)
    ctxwatchd("save", cwd=project)
    session.path.unlink()
    write(project, HATCHLING)
    daemon.start()

    wait_for(lambda: not (project / "memory").exists())
    assert "zanzibar" in ctxwatchd("resume", cwd=project).stdout


def test_every_reader_finds_a_note_that_stays_out(daemon, home):
    project = CASES["hatchling"].make(home / "shop")
    daemon.start()
    session = crash(daemon, at_work(project, TASK))
    path = daemon.session(session)["note"]
    daemon.stop()

    assert telling(project) == []
    assert "zanzibar" in (home / path).read_text()
    assert ctxwatchd("show", "note", "--path", cwd=project).stdout == f"{path}\n"
    assert f"adding the line `/memory/` to .gitignore brings it back. It is\n  {path}\n" in ctxwatchd("status").stdout
    (finding,) = findings()
    assert finding["remedy"] == "Add the line `/memory/` to .gitignore to bring it back."
    assert "shop" not in finding["message"]
    assert list(home.glob(re.search(r"It is ~/(.+)", finding["message"])[1])) == [home / path]
    assert "zanzibar" in start_hook(project)
    assert "zanzibar" in ctxwatchd("resume", cwd=project).stdout
    assert "its note" not in ctxwatchd("status").stdout


def findings():
    found = json.loads(ctxwatchd("doctor", "--json", status=1).stdout)["findings"]
    return [finding for finding in found if finding["check"] == "projects" and finding["level"] != "ok"]


def test_a_place_in_the_settings_wins_and_doctor_warns_as_it_does_of_docker(project):
    write(project, {**HATCHLING, "Dockerfile": "COPY . ."})
    configure(f'[files]\nnote = "{USUAL}"')
    saved(project)

    assert telling(project) == [USUAL]
    assert [(finding["level"], finding["remedy"]) for finding in findings()] == [
        ("warning", "Add the line `/memory/` to .gitignore."),
        ("warning", "Add the line `/memory/` to .dockerignore."),
    ]


@pytest.mark.parametrize("what", ["example", "show"])
def test_a_copy_of_the_printed_settings_does_not_fix_the_place(what):
    configure(ctxwatchd("config", what).stdout)

    assert "note" not in load_settings().files.model_fields_set


def test_git_clone_works_in_a_folder_that_was_empty_and_then_the_note_comes(home, project):
    write(project, {"cart.py": ""})
    git(project, "add", ".")
    git(project, "commit", "-m", "Start")
    (folder := home / "new").mkdir()
    configure('[files]\ncurrent = "task.md"')

    assert "need the folder empty" in saved(folder).stderr
    git(folder, "clone", project, ".")
    assert republish(folder).published == USUAL


def test_a_folder_that_is_emptied_is_left_empty(home):
    write(folder := home / "new", {"draft.txt": ""})
    configure('[files]\ncurrent = "task.md"')
    saved(folder)
    (folder / "draft.txt").unlink()
    republish(folder)
    rearrange(str(folder), load_settings())

    assert os.listdir(folder) == []


@pytest.mark.parametrize("gitignore", [{}, {"memory/.gitignore": "*.tmp\n"}])
@pytest.mark.parametrize("how", ["before", "appended", "overwritten", "after deleting ours"])
def test_the_user_s_own_text_is_never_ignored_and_never_joined_by_ours(project, gitignore, how):
    write(project, gitignore)
    session = at_work(project, TASK)
    if how != "before":
        ctxwatchd("save", cwd=project)
    if how == "after deleting ours":
        (project / USUAL).unlink()
        republish(project)
    write(project, {USUAL: ((project / USUAL).read_text() if how == "appended" else "") + "Mine.\n"})
    ctxwatchd("save", session.id)
    git(project, "clean", "-fdX", "memory")

    assert (project / USUAL).read_text() == "Mine.\n"
    assert untracked(project) == [*gitignore, USUAL]
    assert telling(project) == [HIDDEN]


def test_the_note_stays_in_the_project_when_the_user_commits_their_own_file(project):
    write(project, {USUAL: "Mine.\n"})
    saved(project)
    git(project, "add", "-A")
    git(project, "commit", "-m", "Mine")
    shelf = republish(project)

    assert (telling(project), shelf.problem) == ([HIDDEN], "")
    assert git(project, "status", "--porcelain") == ""


def test_our_gitignore_leaves_the_user_s_folder_with_the_last_of_our_files(project):
    """Left behind, it would go on ignoring itself, and so the lines that the user adds."""
    write(project, {"memory/ideas.md": "Mine.\n"})
    for path in (USUAL, "memory/current.md"):
        writer.put(str(project), path, TASK)
    writer.take_out(str(project), USUAL)
    assert untracked(project) == ["memory/ideas.md"]

    writer.take_out(str(project), "memory/current.md")
    assert os.listdir(project / "memory") == ["ideas.md"]


def test_mapped_documents_leave_a_project_that_is_excluded_later(daemon, project):
    configure(mapped := '[files]\ncurrent = "task.md"\n')
    saved(project)
    daemon.start()
    assert telling(project) == [USUAL, "task.md"]

    configure(mapped + '[watch]\nexclude = ["~/shop"]')
    wait_for(lambda: os.listdir(project) == [".git"])


def test_a_mapped_file_with_the_user_s_text_is_shared_only_if_they_ignore_it(project):
    copy = Copy(str(project), "task.md", TASK)
    deliver(copy)
    write(project, {"task.md": "Mine.\n" + (project / "task.md").read_text()})
    rearrange(str(project), DEFAULTS)

    assert ((project / "task.md").read_text(), untracked(project)) == ("Mine.\n", ["task.md"])
    assert "holds text of yours" in deliver(copy)
    write(project, {".gitignore": "task.md\n"})
    assert (deliver(copy), telling(project)) == ("", ["task.md"])


def test_lines_that_the_user_adds_to_our_gitignore_show_in_git_and_stay(project):
    writer.put(str(project), USUAL, "one")
    with (project / "memory/.gitignore").open("a") as file:
        file.write("*.db\n")
    writer.put(str(project), USUAL, "two")
    assert untracked(project) == ["memory/.gitignore"]

    writer.take_out(str(project), USUAL)
    assert "*.db" in (project / "memory/.gitignore").read_text()


def test_the_daemon_has_git_ignore_its_files_again_when_a_repository_or_a_gitignore_is_new(daemon, home):
    write(project := home / "shop", {"cart.py": ""})
    configure('[files]\ncurrent = "task.md"')
    saved(project)
    daemon.start()

    git(project, "init")
    wait_for(lambda: untracked(project) == ["cart.py"])
    write(project, {"memory/.gitignore": "*.db\n"})
    wait_for(lambda: untracked(project) == ["cart.py", "memory/.gitignore"])
    assert telling(project) == [USUAL, "task.md"]


@pytest.mark.parametrize("name", ["npm, the user's .gitignore", "setuptools, flat", "flit", "cargo"])
def test_a_project_at_rest_gives_the_lookout_nothing_to_do(name, home):
    project = CASES[name].make(home / "shop")
    configure('[files]\ncurrent = "task.md"\ncheckpoint = ".state/now.json"\njournal = "memory/{date}.md"')
    saved(project)

    assert not is_misplaced(read_shelf(str(project)), load_settings(), Tree())
    assert misplaced(str(project), load_settings(), Tree()) == {}


def test_leaving_one_worktree_does_not_expose_our_file_in_another(project, home):
    git(project, "commit", "--allow-empty", "-m", "Start")
    git(project, "worktree", "add", tree := home / "tree")
    for folder in (project, tree):
        writer.put(str(folder), "task.md", TASK)
    writer.take_out(str(project), "task.md")
    assert untracked(tree) == []

    writer.take_out(str(tree), "task.md")
    write(project, {"task.md": "Mine."})
    assert untracked(project) == ["task.md"]


@pytest.mark.parametrize("listed", [True, False], ids=["no longer mapped", "written by an earlier release"])
def test_every_mapped_document_leaves_a_project_that_would_pack_it_and_is_kept(project, listed):
    configure('[files]\nnote = ""\ncurrent = "task.md"\njournal = "log/{date}.md"\ncheckpoint = ".state/now.json"')
    saved(project)
    if listed:
        configure("")
    else:
        writer.put(str(project), "log/2020-01-01.md", TASK)
        (project_folder(str(project)) / "copies.json").unlink()
    count = len(telling(project))
    write(project, HATCHLING)

    assert rearrange(str(project), load_settings()) == ""
    assert sorted(os.listdir(project)) == [".git", "pyproject.toml", "shop"]
    assert len(list(project_folder(str(project)).glob("archive/withdrawn-*"))) == count == 4 - listed


def test_another_tool_s_json_is_not_taken_for_ours(project):
    deliver(copy := Copy(str(project), "state.json", '{"ours": 1}'))
    write(project, {**HATCHLING, "state.json": '{"theirs": 1}'})

    assert "would pack it" in deliver(copy)
    assert (project / "state.json").read_text() == '{"theirs": 1}'


def test_a_move_that_is_cut_short_does_not_count_as_deleting_the_note(project, monkeypatch):
    saved(project)
    write(project, FLAT)
    with monkeypatch.context() as patch:
        patch.setattr(writer, "put", lambda *_: sys.exit("killed"))
        with pytest.raises(SystemExit):
            republish(project)

    assert telling(project) == []
    assert republish(project).published == HIDDEN


def test_the_comments_for_linters_are_not_taken_for_the_user_s_words(project):
    saved(project)

    assert read_handover(f"Go on.\n{(project / USUAL).read_text()}").own_words == "Go on."


@pytest.mark.skipif(sys.platform != "linux", reason="needs a mount namespace")
def test_a_write_that_failed_on_a_full_disk_is_repeated_with_no_new_work(daemon, home):
    """The daemon runs in a mount namespace of its own, in which the project lies on a small, full file system."""
    (project := home / "shop").mkdir()
    fill = 'mount -t tmpfs -o size=256k tmpfs "$0" || exit; : >"$0/a"; cat /dev/zero >"$0/big" 2>&-; exec "$@"'
    prefix = [require("unshare"), "-Urm", "sh", "-c", fill, project]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this system allows no user namespaces")
    configure('[files]\ncurrent = "task.md"')
    daemon.start(prefix=prefix)
    inside = home.joinpath(f"/proc/{daemon.process.pid}/root", *project.parts[1:])
    earn_note(Transcript(project).turn(TASK))
    wait_for(lambda: json.dumps(daemon.status()["problems"]).count("the disk is full") == 2)

    (inside / "big").unlink()

    wait_for(lambda: telling(inside) == [USUAL, "task.md"])
    wait_for(lambda: daemon.status()["problems"] == [])
    assert read_shelf(str(project)).problem == ""
