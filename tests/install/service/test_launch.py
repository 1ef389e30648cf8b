import sys

import pytest

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.errors import UserError
from ctxwatchd.install.service.launch import launch_from_here
from tests.support.fake_programs import FakePrograms
from tests.support.programs import CTXWATCHD


@pytest.fixture(autouse=True)
def no_notifiers(monkeypatch, home):
    monkeypatch.setenv("PATH", str(home))


def test_every_agents_folder_variables_and_the_xdg_ones_are_carried_and_nothing_else(home, monkeypatch):
    names = {name for agent in AGENTS.values() for name in agent.folder_variables}
    expected = {name: str(home / name) for name in {*names, "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"}}
    for name, value in {**expected, "ANTHROPIC_API_KEY": "private", "XDG_CACHE_HOME": ""}.items():
        monkeypatch.setenv(name, value)

    assert "CLAUDE_CONFIG_DIR" in names
    assert launch_from_here().variables == expected


@pytest.mark.parametrize("value", ["~/agent", "./agent", "agent"])
def test_a_relative_folder_is_made_absolute(home, monkeypatch, value):
    (home / "agent").mkdir()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", value)

    assert launch_from_here().variables == {"CLAUDE_CONFIG_DIR": str(home / "agent")}


def test_on_wsl_the_way_to_powershell_is_carried(home, monkeypatch):
    FakePrograms(home / "Windows Power", monkeypatch).add("powershell.exe")
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")

    variables = launch_from_here().variables

    assert variables["WSL_DISTRO_NAME"] == "Ubuntu"
    assert {"/usr/bin", str(home / "Windows Power")} <= {*variables["PATH"].split(":")}


def test_the_link_that_was_run_is_kept_because_it_outlives_an_upgrade(home, monkeypatch):
    (home / "ctxwatchd").symlink_to(CTXWATCHD)
    monkeypatch.setattr(sys, "argv", ["./ctxwatchd"])

    assert launch_from_here().arguments == (str(home / "ctxwatchd"), "run")


def test_a_newline_cannot_add_a_line_to_the_service_file(monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/a\nExecStartPre=/b")

    with pytest.raises(UserError, match="control character"):
        launch_from_here()
