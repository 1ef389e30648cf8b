import os
import plistlib
import stat

import pytest

from tests.support.fake_programs import FakePrograms
from tests.support.programs import CTXWATCHD, ctxwatchd

UNIT = ".config/systemd/user/ctxwatchd.service"
PLIST = "Library/LaunchAgents/local.ctxwatchd.plist"
SYSTEMCTL = """case $2 in
restart) touch ~/running ;;
stop) rm ~/running ;;
show) test -e ~/running && printf 'ActiveState=active\\nSubState=running\\nUnitFileState=enabled\\n' \
    || printf 'ActiveState=failed\\nSubState=failed\\n' ;;
esac"""
# The first bootstrap fails, as it does while an old daemon unloads.
LAUNCHCTL = """case $1 in
bootstrap) test -e ~/tried || { touch ~/tried; exit 5; }; touch ~/running ;;
bootout) rm ~/running ;;
print) test -e ~/running && printf 'x = {\\n\\tstate = running\\n\\t\\tstate = active\\n}' ;;
esac"""


@pytest.fixture(autouse=True)
def fakes(home, monkeypatch):
    fakes = FakePrograms(home / "bin", monkeypatch)
    fakes.add("systemctl", SYSTEMCTL)
    fakes.add("launchctl", LAUNCHCTL)
    return fakes


def service(*arguments, manager="systemd", status=0):
    return ctxwatchd("service", *arguments, "--manager", manager, status=status)


@pytest.mark.parametrize(("manager", "file"), [("systemd", UNIT), ("launchd", PLIST)])
def test_a_service_is_previewed_installed_seen_and_removed(manager, file, home, fakes):
    preview = service("install", "--print", manager=manager)
    assert f"Would write {home / file}" in preview.stderr
    assert (fakes.calls(), (home / file).exists()) == ([], False)

    service("install", manager=manager)
    assert (home / file).read_text() == preview.stdout
    assert stat.S_IMODE((home / file).stat().st_mode) == 0o600
    report = service("status", manager=manager).stdout
    assert report.startswith("Running")
    assert "differs" not in report

    assert f"Would remove {home / file}" in service("uninstall", "--print", manager=manager).stderr
    service("uninstall", manager=manager)
    assert not (home / "running").exists()
    assert not list((home / file).parent.iterdir())
    assert "Not installed" in service("status", manager=manager, status=1).stdout
    assert "No service is installed" in service("uninstall", manager=manager).stderr


def test_systemd_loads_and_enables_the_unit_before_it_restarts_it(home, fakes):
    service("install")

    assert [call[2] for call in fakes.calls()] == ["show", "daemon-reload", "enable", "reset-failed", "restart"]
    assert ["systemctl", "--user", "enable", str(home / UNIT)] in fakes.calls()
    assert CTXWATCHD in (home / UNIT).read_text()


def test_the_plist_holds_odd_paths_exactly(home, fakes, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", odd := str(home / "R&D <é> 'x' --"))

    service("install", manager="launchd")

    agent = plistlib.loads((home / PLIST).read_bytes())
    assert agent["ProgramArguments"] == [CTXWATCHD, "run"]
    assert agent["EnvironmentVariables"]["CLAUDE_CONFIG_DIR"] == odd
    assert (agent["RunAtLoad"], agent["KeepAlive"]) == (True, {"SuccessfulExit": False})
    assert fakes.calls()[0] == ["launchctl", "bootout", f"gui/{os.getuid()}/{agent['Label']}"]
    assert fakes.calls()[-1] == ["launchctl", "bootstrap", f"gui/{os.getuid()}", str(home / PLIST)]


def test_without_a_user_manager_nothing_is_written_and_the_alternative_is_named(home, fakes):
    fakes.add("systemctl", "echo 'Failed to connect to bus' >&2; exit 1")

    message = service("install", status=1).stderr

    assert "Failed to connect to bus" in message
    assert "ctxwatchd run" in message
    assert not (home / ".config").exists()


def test_a_daemon_that_does_not_start_points_to_its_log(fakes):
    fakes.add("systemctl", f'test "$2" = restart && exit 1\n{SYSTEMCTL}')

    assert "journalctl --user" in service("install", status=1).stderr
    assert service("status", status=1).stdout.startswith("Not running. systemd says: failed")


def test_a_daemon_that_does_not_stop_is_not_called_removed(fakes):
    service("install")
    fakes.add("systemctl", f'test "$2" = stop && exit 1\n{SYSTEMCTL}')

    assert "has not stopped" in service("uninstall", status=1).stderr


def test_status_notices_a_folder_that_has_moved_since(home, monkeypatch):
    service("install")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "moved"))

    assert "differs" in service("status").stdout


@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_a_unit_that_the_user_wrote_is_kept(home, action):
    (home / UNIT).parent.mkdir(parents=True)
    (home / UNIT).write_text("mine")
    (home / f"{UNIT}.saved-1").write_text("older")

    service(action)
    service(action)

    assert sorted(file.read_text() for file in home.glob(f"{UNIT}.saved-*")) == ["mine", "older"]
