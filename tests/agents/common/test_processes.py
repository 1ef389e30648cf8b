import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ctxwatchd.agents.common import processes
from tests.support.programs import require, wait_for


@pytest.fixture(params=["ticks", "time"] if processes.IS_LINUX else ["time"], autouse=True)
def form(request, monkeypatch):
    monkeypatch.setattr(processes, "IS_LINUX", request.param == "ticks")
    monkeypatch.setattr(processes, "_watched", {})
    return request.param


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


def test_a_start_has_the_form_that_the_release_stored(form):
    if form == "ticks":
        expected = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19]
    else:
        command = [require("ps"), "-o", "lstart=", "-p", str(os.getpid())]
        expected = " ".join(subprocess.check_output(command, env={"LC_ALL": "C", "TZ": "UTC"}, text=True).split())

    assert processes.start_of(os.getpid()) == expected


def test_a_command_sees_its_agent_through_any_number_of_shells():
    code = "from ctxwatchd.agents.common.processes import ancestors; print(*ancestors())"
    line = f"sh -c '{sys.executable} -c \"{code}\"; true'; true"

    assert str(os.getpid()) in subprocess.check_output(["sh", "-c", line], text=True).split()[2:]
