import os

import pytest

from ctxwatchd.storage import paths
from ctxwatchd.storage.shared import state_folder


@pytest.mark.parametrize("value", [None, "", "  ", "relative", "~/state", "{home}/a b", "{home}/state/"])
def test_the_state_folder_is_the_one_that_platformdirs_names(home, monkeypatch, value):
    if value is not None:
        monkeypatch.setenv("XDG_STATE_HOME", value.format(home=home))

    assert os.path.normpath(state_folder()) == str(paths.state_folder())
