import json
import subprocess
import sys

import jsonschema

from ctxwatchd.health.history import file_report
from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.health import NOW, SCHEMA, run, stuck


def test_a_path_is_reported_in_each_format_and_nothing_is_stored(home):
    transcript = stuck(Transcript().turn(tokens=150_000).compact().prompt("Fix it."))

    jsonschema.validate(json.loads(run("report", transcript.path, "--json").stdout), SCHEMA)
    screen = run("report", transcript.path).stdout
    assert run("report", transcript.path, "--html", "out.html").stdout == ""

    assert "▲ compaction   ! stuck" in screen
    assert max(map(len, screen.splitlines())) <= 80
    assert (home / "out.html").read_text().startswith("<!doctype html>")
    assert not state_folder().exists()


def test_a_session_named_by_its_id_is_stored():
    transcript = Transcript().turn()

    shown = run("report", transcript.id[:8], "--json").stdout

    assert (state_folder() / f"health-reports/{transcript.id}.json").read_text() == shown


def test_a_stored_report_outlives_its_transcript(project):
    transcript = Transcript(project).turn(tokens=77_000)
    file_report(transcript.survey(), now=NOW)
    transcript.path.unlink()

    assert "77,000" in run("report", transcript.id[:8]).stdout
    assert "77,000" in run("report", cwd=project).stdout
    assert run("report", "zzz").returncode == 1


def test_a_forgotten_file_name_does_not_overwrite_the_transcript():
    transcript = Transcript().turn()
    before = transcript.path.read_bytes()

    done = run("report", "--html", transcript.path)

    assert (done.returncode, transcript.path.read_bytes()) == (1, before)
    assert "not overwritten" in done.stderr


def test_bad_destinations_are_named():
    path = Transcript().turn().path

    assert "cannot write no/such.html" in run("report", path, "--html", "no/such.html").stderr
    assert run("report", path, "--json", "--html", "a.html").returncode == 64


def test_filing_a_report_loads_no_library_for_drawing():
    code = "import sys, ctxwatchd.health.history; print({'jinja2', 'leather', 'rich'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
