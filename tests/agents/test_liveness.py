import os
import shutil
import subprocess

import pytest

from ctxwatchd.agents.common import processes
from tests.support.programs import require, wait_for


@pytest.fixture(params=["proc", "ps"], autouse=True)
def method(request, monkeypatch):
    if request.param == "ps":
        require("ps")
        monkeypatch.setattr(processes, "HAS_PROC", False)
        monkeypatch.setattr(processes, "_PS_EVERY_SECONDS", 0.01)


def test_a_process_runs_until_it_is_killed_even_if_nobody_reaps_it(tmp_path):
    program = tmp_path / "a) Z (b"
    program.symlink_to(shutil.which("sh"))
    with subprocess.Popen([program], stdin=subprocess.PIPE) as child:
        started = processes.start_of(child.pid)
        assert started
        assert processes.is_running(child.pid, started)

        child.kill()

        wait_for(lambda: not processes.is_running(child.pid, started))
    assert processes.start_of(child.pid) is None


def test_a_reused_pid_is_another_process():
    assert processes.is_running(os.getpid())
    assert not processes.is_running(os.getpid(), "1")


@pytest.mark.parametrize("pid", [0, -1, 1 << 70])
def test_a_number_that_is_no_pid_is_not_running(pid):
    assert not processes.is_running(pid)
