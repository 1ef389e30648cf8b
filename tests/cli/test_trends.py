import json

from ctxwatchd.health.history import file_report
from tests.support.claude import Transcript
from tests.support.health import NOW, run
from tests.support.worktrees import add_worktree, git


def test_an_empty_history_points_to_import():
    done = run("trends")

    assert (done.returncode, done.stdout) == (0, "")
    assert "ctxwatchd import" in done.stderr


def test_trends_outlive_the_transcripts(project):
    for folder in (project, project, "/home/dev/[bold]blog"):
        transcript = Transcript(folder).turn()
        file_report(transcript.survey(), now=NOW)
        transcript.path.unlink()

    screen = run("trends").stdout

    assert screen.startswith("3 sessions")
    assert "[bold]blog" in screen
    assert max(map(len, screen.splitlines())) <= 80
    assert json.loads(run("trends", "--json", "--project", ".", cwd=project).stdout)["total"]["sessions"] == 2
    assert "<svg" in run("trends", "--html", "-").stdout


def test_a_project_holds_its_worktrees_and_is_found_by_name_or_folder(project, home):
    linked = add_worktree(project)
    for folder in (project, linked, "/home/dev/blog"):
        file_report(Transcript(folder).turn().survey(), now=NOW)

    def projects(given, cwd):
        found = json.loads(run("trends", "--json", "--project", given, cwd=cwd).stdout)["projects"]
        return [(group["name"], group["sessions"]) for group in found]

    assert projects(".", linked) == [(str(project), 2)]
    git(project, "worktree", "remove", linked)
    assert projects("shop", home.parent) == [(str(project), 2)]
    assert projects("shpo", project) == []
