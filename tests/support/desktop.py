"""A real dunst, on a private session bus and a private X server."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.programs import PATIENCE_SECONDS, require, wait_for

try:
    from jeepney import HeaderFields
    from jeepney.bus_messages import Monitoring, message_bus
    from jeepney.io.blocking import open_dbus_connection
except ImportError:  # installed on Linux only
    open_dbus_connection = None

_NAME = "org.freedesktop.Notifications"
# No service folders: nothing is ever started on demand.
_BUS = """<busconfig><type>session</type><listen>unix:path={folder}/bus</listen><auth>EXTERNAL</auth>
<policy context="default">
<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy>
</busconfig>"""
_DUNST = """[global]
font = DejaVu Sans 11
width = 520
offset = 10x10
markup = full
format = "<b>%s</b>\\n%b"
stack_duplicates = false
history_length = 0
icon_position = off
[urgency_low]
timeout = 0
[urgency_normal]
timeout = 0
[urgency_critical]
timeout = 0
"""


class Call(NamedTuple):
    """One `Notify`, as it crossed the bus."""

    app: str
    replaces: int  # 0 for a new bubble
    title: str
    body: str  # markup
    urgency: str


class Desktop:
    """`environment` holds the variables that lead a program here."""

    def __init__(self, folder, stack):
        self._folder, self._stack, self._calls = folder, stack, []
        (folder / "bus.conf").write_text(_BUS.format(folder=folder))
        (folder / "dunstrc").write_text(_DUNST)
        self.environment = {}
        bus = [require("dbus-daemon"), "--nofork", "--print-address", f"--config-file={folder}/bus.conf"]
        address = self._start(bus).stdout.readline().strip()
        screen = [require("Xvfb"), "-displayfd", "1", "-screen", "0", "800x400x24", "-nolisten", "tcp", "-noreset"]
        display = self._start(screen).stdout.readline().strip()
        assert address, "dbus-daemon did not start"
        assert display, "Xvfb did not start"
        self.environment = {"DBUS_SESSION_BUS_ADDRESS": address, "DISPLAY": f":{display}"}
        self._bus = stack.enter_context(open_dbus_connection(address, auth_timeout=PATIENCE_SECONDS))
        self._monitor = stack.enter_context(open_dbus_connection(address, auth_timeout=PATIENCE_SECONDS))
        rules = [f"type='method_call',interface='{_NAME}',member='Notify'", "type='method_call',member='ListNames'"]
        self._monitor.send_and_get_reply(Monitoring().BecomeMonitor(rules))
        self.start_server()

    def start_server(self):
        self.server = self._start([require("dunst"), "-config", self._folder / "dunstrc"])
        wait_for(self._has_server, "dunst on the bus")

    def stop_server(self):
        _stop(self.server)
        wait_for(lambda: not self._has_server(), "dunst off the bus")

    def calls(self):
        """Every `Notify` so far, oldest first, including those whose bubble has been replaced since."""
        self._bus.send_and_get_reply(message_bus.ListNames())  # reaches the monitor after all that came before
        while True:
            message = self._monitor.receive(timeout=PATIENCE_SECONDS)
            fields = message.header.fields
            if fields.get(HeaderFields.member) == "Notify":
                app, replaces, _, title, body, _, hints, _ = message.body
                urgency = ("low", "normal", "critical")[hints.get("urgency", ("y", 1))[1]]
                self._calls.append(Call(app, replaces, title, body, urgency))
            elif fields.get(HeaderFields.sender) == self._bus.unique_name:
                return list(self._calls)

    def bubbles(self):
        """How many are open."""
        return sum(int(self._run("dunstctl", "count", kind)) for kind in ("displayed", "waiting"))

    def history(self):
        """Closes all bubbles, and gives dunst's record of each (`summary`, `body`, `appname`, `id`), oldest first."""
        self._run("dunstctl", "close-all")
        entries = json.loads(self._run("dunstctl", "history"))["data"][0]
        return sorted(({key: cell["data"] for key, cell in row.items()} for row in entries), key=lambda row: row["id"])

    def screenshot(self, path):
        self._run("import", "-window", "root", path)

    def _has_server(self):
        return self._bus.send_and_get_reply(message_bus.NameHasOwner(_NAME)).body[0]

    def _variables(self):
        return {"PATH": os.environ["PATH"], "HOME": str(self._folder), "LANG": "C.UTF-8", **self.environment}

    def _run(self, program, *arguments):
        command = [require(program), *arguments]
        return subprocess.check_output(command, env=self._variables(), text=True, timeout=PATIENCE_SECONDS)

    def _start(self, command):
        process = subprocess.Popen(
            command, env=self._variables(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        self._stack.callback(_stop, process)
        return process


def _stop(process):
    process.terminate()
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    process.stdout.close()


@contextmanager
def desktop():
    if sys.platform != "linux":
        pytest.skip("D-Bus notifications exist on Linux only")
    with ExitStack() as stack:
        # Not under tmp_path: a socket's path may have only about 100 bytes.
        yield Desktop(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="desktop-"))), stack)
