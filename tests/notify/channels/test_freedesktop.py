import signal
import socket
import sys

import pytest

from ctxwatchd.notify.notification import Notification
from ctxwatchd.notify.notifier import Notifier
from ctxwatchd.settings.sections import Notifications
from tests.support.desktop import desktop
from tests.support.programs import wait_for

freedesktop = pytest.importorskip("ctxwatchd.notify.channels.freedesktop")

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs D-Bus")


@pytest.fixture
def screen(monkeypatch):
    monkeypatch.setattr(freedesktop, "TIMEOUT_SECONDS", 60)  # a busy machine must not fail a test
    with desktop() as running:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", running.environment["DBUS_SESSION_BUS_ADDRESS"])
        yield running


def send(notifier, key="a", title="title", body="body", urgency="normal"):
    return notifier.send(Notification(key, title, body, urgency, {}), Notifications())["desktop"]


def test_each_key_has_one_bubble_which_is_replaced_in_place(screen):
    notifier = Notifier()

    assert send(notifier, "a", "60%", urgency="low") == ""
    assert send(notifier, "b", "other") == ""
    assert send(notifier, "a", "90%", urgency="critical") == ""

    assert [(call.title, call.urgency, bool(call.replaces)) for call in screen.calls()] == [
        ("60%", "low", False),
        ("other", "normal", False),
        ("90%", "critical", True),
    ]
    assert [entry["summary"] for entry in screen.history()] == ["90%", "other"]


def test_on_plasma_a_bubble_is_closed_and_shown_anew(screen, monkeypatch):
    """dunst stands in for Plasma, so only its name is made up."""
    notifier = Notifier()
    monkeypatch.setattr(freedesktop, "_PLASMA", {"dunst"})

    send(notifier, title="60%")
    send(notifier, title="90%")

    assert [call.replaces for call in screen.calls()] == [0, 0]
    wait_for(lambda: screen.bubbles() == 1)


def test_withdrawing_closes_that_bubble_alone(screen):
    notifier = Notifier()
    send(notifier, "a")
    send(notifier, "b")

    notifier.withdraw("a")
    notifier.withdraw("never sent")

    wait_for(lambda: screen.bubbles() == 1)
    send(notifier, "a")
    assert screen.calls()[-1].replaces == 0


def test_text_stays_text(screen):
    assert send(Notifier(), title="-a\0<b>\nc\ud83d", body="List<int> & <a href='x'>\x1b[31m\0 C:\\new") == ""

    [call] = screen.calls()
    assert (call.title, call.body) == ("-a<b> c", "List&lt;int&gt; &amp; &lt;a href='x'&gt; C:\\new")


@pytest.mark.parametrize("withdraws", [False, True])
def test_after_a_restart_of_the_server_another_programs_bubble_is_left_alone(screen, withdraws):
    ours = Notifier()
    send(ours)
    [first] = screen.history()
    screen.stop_server()
    screen.start_server()
    send(Notifier(), title="mail")

    if withdraws:
        ours.withdraw("a")
    send(ours, title="again")

    assert screen.bubbles() == 2
    mail, again = screen.history()
    assert (mail["id"], mail["summary"], again["summary"]) == (first["id"], "mail", "again")


def test_a_missing_server_is_named_and_a_later_one_is_found(screen):
    notifier = Notifier()
    screen.stop_server()
    assert "no notification server" in send(notifier)
    assert "dunst" in notifier.probe()

    screen.start_server()

    assert notifier.probe() == ""
    assert screen.calls() == []
    assert send(notifier) == ""


def test_a_frozen_server_is_given_up_on(screen, monkeypatch):
    monkeypatch.setattr(freedesktop, "TIMEOUT_SECONDS", 0.3)
    screen.server.send_signal(signal.SIGSTOP)
    try:
        assert "did not answer" in send(Notifier())
    finally:
        screen.server.send_signal(signal.SIGCONT)


def test_a_frozen_bus_is_given_up_on(monkeypatch):
    monkeypatch.setattr(freedesktop, "TIMEOUT_SECONDS", 0.3)
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path=silent")
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind("silent")
        silent.listen()

        assert "did not answer" in send(Notifier())


def test_without_an_address_the_bus_in_the_runtime_folder_is_used(screen, monkeypatch, tmp_path_factory):
    path = screen.environment["DBUS_SESSION_BUS_ADDRESS"].removeprefix("unix:path=").partition(",")[0]
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS")
    assert "no session bus is known" in send(Notifier())

    folder = tmp_path_factory.mktemp("r") / "a b,c"
    folder.mkdir()
    (folder / "bus").symlink_to(path)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder))

    assert send(Notifier()) == ""


@pytest.mark.parametrize("address", ["unix:path=gone", "nonsense", "autolaunch:", "unix:"])
def test_a_bad_address_is_one_line_with_a_remedy(monkeypatch, address):
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)

    assert "desktop session" in Notifier().probe()
