import pytest

from ctxwatchd.status.prompt_file import render_prompt_file
from tests.support.prompts import view


def test_each_project_has_one_line_for_its_fullest_live_session_and_inner_ones_come_first():
    views = [
        view("/a/shop", 10, stuck=True),
        view("/a/shop", 78.6),
        view("/a/shop", 99, state="ended"),
        view("/a/shop/inner", 85, state="stalled"),
        view("/a/gone", 100, state="crashed"),
        view(None, 50),
    ]

    assert render_prompt_file(42, views) == (
        "ctxwatchd 1 42\n85 danger ok below /a/shop/inner/\n79 caution stuck below /a/shop/\n"
    )


def test_the_home_folder_and_those_above_do_not_reach_down(home):
    lines = render_prompt_file(42, [view(home, 5), view("/", 5000)]).splitlines()

    assert lines[1:] == [f"5 healthy ok exact {home}/", "999 danger ok exact /"]


@pytest.mark.parametrize("project", ["/a\n99 danger ok below /b", "/a\rb", "/a\0b", "/a\udc80", "relative"])
def test_a_path_that_cannot_stand_on_one_line_is_left_out(project):
    assert render_prompt_file(42, [view(project, 5)]) == "ctxwatchd 1 42\n"


def test_of_very_many_projects_the_fullest_are_kept():
    content = render_prompt_file(42, [*(view(f"/p/{n}", 1) for n in range(500)), view("/z", 90)])

    assert content.count("\n") == 201
    assert content.endswith("90 danger ok below /z/\n")
