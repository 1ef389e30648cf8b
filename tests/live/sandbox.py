"""A network namespace with only loopback, in which the real clients run with an environment made from nothing."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.programs import CTXWATCHD, missing, require

# Holds the namespace open until its stdin closes. It hands out a socket that listens inside, so the mock runs outside.
_HOLDER = """
import socket, subprocess, sys
subprocess.run([sys.argv[1], "link", "set", "lo", "up"], check=True)
listener = socket.create_server(("127.0.0.1", 0))
socket.send_fds(socket.socket(fileno=int(sys.argv[2])), [b"."], [listener.fileno()])
sys.stdin.read()
"""


class Sandbox:
    def __init__(self, home, temporary):
        ours, theirs = socket.socketpair()
        command = [require("unshare"), "--user", "--map-root-user", "--net", sys.executable, "-c", _HOLDER]
        with ours:
            with theirs:
                self._holder = subprocess.Popen(
                    [*command, require("ip"), str(theirs.fileno())], stdin=subprocess.PIPE, pass_fds=[theirs.fileno()]
                )
            descriptors = socket.recv_fds(ours, 1, 1)[1]
        if not descriptors:
            self._holder.communicate()
            missing("unshare cannot make a network namespace here")
        self.listener = socket.socket(fileno=descriptors[0])
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.home, self.temporary = home, temporary
        self._started = []

    def start(self, command, *, cwd, variables=None, **options):
        """The process returned is the program itself: nsenter and env only exec."""
        environment = {
            "HOME": self.home,
            "TMPDIR": self.temporary,
            "TMUX_TMPDIR": self.temporary,
            "PATH": f"{Path(CTXWATCHD).parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": require("bash"),
            **(variables or {}),
        }
        enter = [require("nsenter"), "--target", self._holder.pid, "--user", "--net", "--preserve-credentials"]
        line = [*enter, "env", "-i", *(f"{name}={value}" for name, value in environment.items()), *command]
        options = {"stdin": subprocess.DEVNULL, "text": True, "start_new_session": True, **options}
        self._started.append(process := subprocess.Popen(list(map(str, line)), cwd=cwd, **options))
        return process

    def run(self, command, **options):
        process = self.start(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        output = process.communicate(timeout=180)[0]
        assert process.returncode == 0, output
        return output

    def close(self):
        for process in self._started:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            with process:
                pass
        self._holder.communicate()
        self.listener.close()
