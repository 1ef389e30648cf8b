import base64
import json
import os
import re
import select
import sys
from xml.etree import ElementTree

import pytest

from ctxwatchd.notify import notifier
from ctxwatchd.notify.channels import programs, wsl
from ctxwatchd.notify.channels.macos import MacOS
from ctxwatchd.notify.notification import Notification
from ctxwatchd.notify.notifier import Notifier
from ctxwatchd.settings.sections import Notifications
from tests.support.fake_programs import FakePrograms

TITLE = '-e [shop] " & (do shell script "x") \'; $(x) ’'
BODY = "List<int> & </text>\n店 \\n {tag}"
EVENT = {"kind": "danger", "text": "é\n\ud83d"}
NOTIFICATION = Notification("session '1'", TITLE, BODY, "critical", EVENT)


@pytest.fixture
def fakes(home, monkeypatch):
    fakes = FakePrograms(home / "bin", monkeypatch)
    monkeypatch.setattr(programs, "TIMEOUT_SECONDS", 60)  # a busy machine must not fail a test
    return fakes


def run(*command, notification=NOTIFICATION):
    return Notifier().send(notification, Notifications(desktop=False, command=command))


def test_no_channel_is_tried_when_none_is_on():
    assert run() == {}


def test_the_users_command_gets_its_arguments_and_the_event_but_not_systemds_socket(fakes, home, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", str(home / "socket"))
    fakes.add("page-me", 'cat >~/event; test -z "$NOTIFY_SOCKET"')

    assert run("~/bin/page-me", "$(x) *") == {"command": ""}

    assert fakes.calls() == [["page-me", "$(x) *"]]
    assert json.loads((home / "event").read_text()) == EVENT


@pytest.mark.skipif(sys.platform != "linux", reason="would show a real notification")
def test_a_failing_desktop_does_not_cost_the_command(fakes):
    outcomes = Notifier().send(NOTIFICATION, Notifications(command=("true",)))

    assert "session bus" in outcomes["desktop"]
    assert outcomes["command"] == ""


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["./absent"], "cannot run ./absent: No such file or directory"),
        (["sh", "-c", "cat >&2; exit 3"], "sh exited with status 3"),
        (["sh", "-c", "kill $$"], "sh was ended by signal 15"),
        (["a\0b"], "failed with ValueError"),
    ],
)
def test_a_failing_command_gives_a_reason_without_the_events_text(fakes, command, reason):
    assert run(*command) == {"command": reason}


def test_a_command_need_not_read_a_large_event(fakes):
    assert run("true", notification=Notification("a", "", "", "low", {"text": "x" * 500_000})) == {"command": ""}


def test_a_hung_command_is_killed_with_its_children(home, monkeypatch):
    monkeypatch.setattr(programs, "TIMEOUT_SECONDS", 1.5)
    os.mkfifo(home / "held")
    held = os.open(home / "held", os.O_RDONLY | os.O_NONBLOCK)

    outcomes = run("sh", "-c", "exec >held; trap '' TERM; (echo started; sleep 100) & wait")

    assert "was killed" in outcomes["command"]
    assert os.read(held, 99) == b"started\n"
    assert select.select([held], [], [], 30)[0], "a child still holds the pipe open"
    assert os.read(held, 99) == b""
    os.close(held)


@pytest.fixture
def mac(fakes, monkeypatch):
    monkeypatch.setenv("PATH", str(fakes.folder))
    monkeypatch.setattr(notifier, "_this_desktop", MacOS)
    return Notifier()


def test_osascript_gets_text_as_arguments_and_never_as_script(fakes, mac):
    assert "osascript" in mac.probe()
    fakes.add("osascript")

    assert mac.probe() == ""
    assert mac.send(NOTIFICATION, Notifications()) == {"desktop": ""}
    mac.withdraw(NOTIFICATION.key)

    [[_, option, script, *rest]] = fakes.calls()
    assert (option, rest) == ("-e", ["--", TITLE, BODY])
    assert "shop" not in script


def test_terminal_notifier_is_preferred_and_keeps_one_group_for_a_key(fakes, mac):
    fakes.add("osascript")
    fakes.add("terminal-notifier")

    mac.send(NOTIFICATION, Notifications())
    mac.withdraw(NOTIFICATION.key)

    shown, removed = fakes.calls()
    assert shown == ["terminal-notifier", "-group", removed[2], "-title", f"\\{TITLE}", "-message", f"\\{BODY}"]
    assert removed[1] == "-remove"


@pytest.mark.skipif(sys.platform != "linux", reason="WSL is Linux")
def test_a_toast_carries_text_as_data(fakes, monkeypatch):
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    monkeypatch.setenv("PATH", str(fakes.folder))
    monkeypatch.setattr(wsl, "_USUAL_FOLDER", str(fakes.folder))
    assert "powershell.exe was not found" in Notifier().probe()
    fakes.add("powershell.exe")

    assert Notifier().send(NOTIFICATION, Notifications()) == {"desktop": ""}
    Notifier().withdraw(NOTIFICATION.key)

    shown, removed = (base64.b64decode(call[-1]).decode("utf-16-le") for call in fakes.calls())
    toast = ElementTree.fromstring(base64.b64decode(re.search(r"FromBase64String\('(.*?)'", shown)[1]))
    assert [text.text for text in toast.iter("text")] == [TITLE, BODY]
    assert "shop" not in shown
    assert re.search(r"Tag = ('\w{16}')", shown)[1] in removed
