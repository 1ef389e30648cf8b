import json

from ctxwatchd.history.reports import file_report
from tests.support.claude import Transcript
from tests.support.health import NOW, run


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
