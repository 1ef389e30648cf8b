import sys

import pytest

from ctxwatchd.storage.paths import config_file, state_folder, vocabulary_file

MAC = "Library/Application Support"
VARIABLES = ("XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")


def folders():
    return [state_folder(), config_file().parent, vocabulary_file().parent]


@pytest.mark.parametrize("unusable", ["", "  ", "relative", "~/state"])
@pytest.mark.parametrize(
    ("system", "usual"), [("linux", [".local/state", ".config", ".local/share"]), ("darwin", [MAC] * 3)]
)
def test_our_folders_are_the_usual_ones_of_each_system(home, monkeypatch, system, usual, unusable):
    monkeypatch.setattr(sys, "platform", system)
    for name in VARIABLES:
        monkeypatch.setenv(name, unusable)

    assert folders() == [home / folder / "ctxwatchd" for folder in usual]


@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_a_variable_moves_each(home, monkeypatch, system):
    monkeypatch.setattr(sys, "platform", system)
    for name in VARIABLES:
        monkeypatch.setenv(name, f"{home}/my {name}/")

    assert folders() == [home / f"my {name}/ctxwatchd" for name in VARIABLES]
