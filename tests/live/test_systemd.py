"""The service under a real user manager. Each script runs in a new one, and fails at its first false step."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import CTXWATCHD, missing, require, wait_for

pytestmark = pytest.mark.systemd

_HELPERS = """
set -eux
fact() { systemctl --user show --value --property="$1" ctxwatchd; }
soon() { until eval "$1"; do sleep 0.1; done; }
replaces() { soon "[ \\$(fact MainPID) != $1 ] && [ \\$(fact ActiveState) = active ]"; }
"""


@pytest.fixture
def run():
    mounts = subprocess.run([require("findmnt"), "-nt", "cgroup2", "-o", "TARGET"], capture_output=True, text=True)
    if os.geteuid() or not mounts.stdout:
        missing("needs root and cgroup v2")
    (group := Path(mounts.stdout.split()[0], f"ctxwatchd-{os.getpid()}")).mkdir()

    def run(script):
        command = [Path(__file__).with_name("user-manager"), group, "sh", "-c", _HELPERS + script]
        variables = {"PATH": f"{Path(CTXWATCHD).parent}:/usr/bin:/usr/sbin", "PYTHON_PREFIX": sys.base_prefix}
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr[-3_000:]
        return done.stderr

    yield run
    wait_for(lambda: "populated 0" in (group / "cgroup.events").read_text())
    for folder, *_ in os.walk(group, topdown=False):
        os.rmdir(folder)


def test_it_starts_reloads_comes_back_from_a_kill_and_a_hang_and_goes(run):
    run("""
        mkdir -p .config/systemd/user/ctxwatchd.service.d
        printf '[Service]\\nWatchdogSec=6\\nRestartSec=0\\n' >.config/systemd/user/ctxwatchd.service.d/quick.conf
        ctxwatchd service install
        ctxwatchd service status
        pid=$(fact MainPID)
        systemctl --user reload ctxwatchd
        sleep 8
        [ "$(fact MainPID)" = "$pid" ]
        kill -9 "$pid"
        replaces "$pid"
        pid=$(fact MainPID)
        kill -STOP "$pid"
        replaces "$pid"
        pid=$(fact MainPID)
        ctxwatchd status --json | grep "\\"pid\\":$pid,"
        ctxwatchd service uninstall
        [ "$(fact LoadState)" = not-found ] && [ ! -e "/proc/$pid" ]
    """)


@pytest.mark.parametrize(("first", "second"), [("", "a"), ("a", ""), ("a", "b")])
def test_it_can_be_installed_again_with_another_folder_for_settings(run, first, second):
    first, second = (f"env {f'XDG_CONFIG_HOME=$HOME/{name}' if name else ''}" for name in (first, second))

    run(f"""
        {first} ctxwatchd service install
        {second} ctxwatchd service install
        {second} ctxwatchd service status
        {second} ctxwatchd service uninstall
        [ -z "$(find . -name ctxwatchd.service)" ] && [ "$(fact LoadState)" = not-found ]
    """)


def test_beside_a_daemon_that_was_started_by_hand_nothing_is_installed(run):
    said = run("""
        ctxwatchd run &
        soon '[ -e .local/state/ctxwatchd/status.json ]'
        if ctxwatchd service install; then exit 1; fi
        [ "$(fact LoadState)" = not-found ]
    """)

    assert "started by hand" in said
