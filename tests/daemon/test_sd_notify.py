import os
import socket
import sys

import pytest

from ctxwatchd.daemon.sd_notify import notify, watchdog_seconds


@pytest.mark.parametrize("abstract", [False, True])
def test_messages_reach_the_managers_socket(monkeypatch, abstract):
    if abstract and sys.platform != "linux":
        pytest.skip("abstract sockets exist on Linux only")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        name = f"/tmp/ctxwatchd-notify-{os.getpid()}"  # tmp_path can be too long for a socket
        manager.bind(f"\0{name}" if abstract else name)
        manager.settimeout(30)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}" if abstract else name)
        try:
            notify("READY=1")
            notify("WATCHDOG=1")
            assert [manager.recv(99), manager.recv(99)] == [b"READY=1", b"WATCHDOG=1"]

            for _ in range(2_000):  # a manager that has stopped reading does not stop the daemon
                notify("STATUS=busy")
            assert manager.recv(99) == b"STATUS=busy"
        finally:
            if not abstract:
                os.unlink(name)


@pytest.mark.parametrize("address", ["", "{home}/gone", "relative", "{home}/" + "x" * 300])
def test_a_missing_manager_is_no_error(monkeypatch, home, address):
    monkeypatch.setenv("NOTIFY_SOCKET", address.format(home=home))

    assert notify("READY=1") is None


@pytest.mark.parametrize(
    ("microseconds", "pid", "seconds"),
    [
        ("60000000", "", 60),
        ("500000", "own", 0.5),
        ("500000", "1", None),
        ("", "", None),
        ("x", "", None),
        ("0", "", None),
    ],
)
def test_the_watchdog_period_counts_only_for_this_process(monkeypatch, microseconds, pid, seconds):
    monkeypatch.setenv("WATCHDOG_USEC", microseconds)
    monkeypatch.setenv("WATCHDOG_PID", pid.replace("own", str(os.getpid())))

    assert watchdog_seconds() == seconds
