import json
import os
import re

import pytest

from ctxwatchd.session.view import View
from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.health import run, source, stuck


def test_json_holds_the_whole_view_and_the_episodes_and_nothing_is_written():
    transcript = stuck(Transcript().prompt("Fix it."))

    shown = json.loads(run("check", transcript.path, "--json").stdout)

    assert set(View.__struct_fields__) <= set(shown)
    assert shown["episodes"][0]["kind"] == "three-strikes"
    assert (shown["level"], shown["advice"]["level"]) == ("healthy", "danger")
    assert not state_folder().exists()


def test_the_screen_fits_adds_up_and_names_what_a_compaction_dropped():
    transcript = Transcript().turn().todos(Migrate_invoices="pending").compact("Nothing.").turn(tokens=25_000)
    transcript.read("/home/dev/shop/[red]cart.py", source("cart", 600)).turn(tokens=32_000).turn(tokens=34_000)

    screen = run("check", transcript.path).stdout

    rows = dict(re.findall(r"(?m)^([A-Z][a-z ]+?) +([\d,]+) +\d+%$", screen))
    overhead, conversation, reads, others, total, _ = (int(figure.replace(",", "")) for figure in rows.values())
    assert overhead + conversation + reads + others == total
    assert "[red]cart.py (600 lines)" in screen
    assert "Migrate invoices" in screen
    assert "\x1b" not in screen
    assert max(map(len, screen.splitlines())) <= 80
    assert len(screen.splitlines()) <= 24


@pytest.mark.parametrize(("tokens", "status"), [(99_000, 2), (100_000, 3), (150_000, 3), (151_000, 4)])
def test_the_exit_code_tells_the_band_of_a_given_figure(tokens, status):
    done = run("check", "--tokens", tokens, "--exit-code", "--quiet")

    assert (done.returncode, done.stdout, done.stderr) == (status, "", "")


@pytest.mark.parametrize(
    ("variable", "value", "status"),
    [("CTX_WINDOW_SIZE", "1000000", 2), ("CTX_SKIP_THRESHOLD", "58", 2), ("CTX_QUICK_THRESHOLD", "52", 4)],
)
def test_the_aliases_move_the_bands(variable, value, status):
    thresholds = {"CTXWATCHD_THRESHOLDS__ADVISE": "51", "CTXWATCHD_THRESHOLDS__CHECKPOINT": "51"} if status == 4 else {}
    done = run("check", "--tokens", 110_000, "--exit-code", env=os.environ | thresholds | {variable: value})

    assert done.returncode == status


def test_a_figure_is_judged_against_the_named_session():
    transcript = Transcript().turn()

    done = run("check", transcript.path, "--tokens", transcript.survey().view.limit * 9 // 10)

    assert done.returncode == 0
    assert "90% danger" in done.stdout


def test_without_a_session_it_checks_this_projects(project):
    transcript = Transcript(project).turn(tokens=77_000)
    half = transcript.survey().view.limit // 2

    assert transcript.id[:8] in run("check", cwd=project).stdout
    assert json.loads(run("check", "--json", "--tokens", half, cwd=project).stdout)["percent"] == 50
    assert run("check", "--exit-code").returncode == 1


def test_a_narrow_pane_shortens_names_and_keeps_the_figures():
    transcript = Transcript().prompt("Go.").read(f"/home/dev/shop/{'deep/' * 12}cart.py", source("cart", 1_200))

    screen = run("check", transcript.reply(tokens=34_567).path, env=os.environ | {"COLUMNS": "48"}).stdout

    assert re.search(r"Total +34,\d{3} +\d+%", screen)
    assert "/cart.py (1,200 lines)" in screen


def test_a_terminal_without_unicode_gets_the_screen_too():
    done = run("check", Transcript().turn().path, env=os.environ | {"PYTHONIOENCODING": "latin-1"}, encoding="latin-1")

    assert "healthy" in done.stdout


def test_explain_says_why_each_failure_counted_or_did_not():
    red = "FAILED tests/test_cart.py::test_total - assert 1 == 2"
    session = Transcript().prompt("Go.").shell("grep -r total .", "", code=1).shell("pytest", red, code=1)
    session.shell("pytest -vv | tail", red)
    for attempt in range(2):
        session.edit("/cart.py", f"v{attempt}", f"v{attempt + 1}").shell("pytest", red, code=1)
    session.edit("/cart.py").shell("pytest", "1 passed")

    told = json.loads(run("check", session.path, "--explain", "--json").stdout)["explanations"]

    assert [(one["line"], one["ruling"]) for one in told] == [
        *((3, "no failure"), (5, "counts"), (7, "does not count"), (11, "counts"), (15, "counts"), (15, "alert")),
        *((19, "solved"), (19, "alert ends")),
    ]
    assert "line 7: pytest -vv | tail\n  assert 1 == 2\n  does not count: another look at the same run" in (
        run("check", session.path, "--explain").stdout
    )
