"""The real daemon, in the test's temporary home."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from ctxwatchd.storage.paths import config_file, state_folder
from tests.support.claude import Transcript
from tests.support.programs import CTXWATCHD, PATIENCE_SECONDS, wait_for

_QUICK = {"CTXWATCHD_WATCH__POLL_SECONDS": "0.05", "CTXWATCHD_WATCH__RESCAN_SECONDS": "0.5"}


def configure(text):
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text(text)


def backdate(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


class Daemon:
    """Notifications go to the user command, which appends them to a file."""

    def __init__(self, folder):
        self.log_file, self._events = folder / "daemon.log", folder / "events.jsonl"
        self.process = None

    def start(self, *arguments, prefix=(), **variables):
        command = json.dumps(["sh", "-c", 'cat >> "$0"', str(self._events)])
        environment = {**os.environ, **_QUICK, "CTXWATCHD_NOTIFICATIONS__COMMAND": command, **variables}
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen([*prefix, CTXWATCHD, "run", *arguments], env=environment, stderr=log)
        wait_for(lambda: self.process.poll() is not None or self.status()["pid"] == self.process.pid, "the start")
        assert self.process.poll() is None, self.log_file.read_text()
        return self

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(PATIENCE_SECONDS)

    def status(self):
        return json.loads((state_folder() / "status.json").read_text())

    def session(self, transcript, /, **expected):
        """Waits until the session's entry has these values, and returns it."""
        session_id, last = getattr(transcript, "id", transcript), {}

        def matches():
            last.update(next((entry for entry in self.status()["sessions"] if entry["id"] == session_id), {}))
            return bool(last) and all(last[key] == value for key, value in expected.items())

        try:
            wait_for(matches)
        except AssertionError:
            raise AssertionError(f"wanted {expected}, have {last}\n{self.log_file.read_text()}") from None
        return last

    def problem(self, topic):
        """Waits for a problem of this topic, and returns its message."""
        return wait_for(lambda: "".join(p["message"] for p in self.status()["problems"] if p["topic"] == topic), topic)

    def events(self, transcript=None):
        text = self._events.read_text() if self._events.exists() else ""
        events = [json.loads(line) for line in text.split("\n")[:-1]]
        return [event for event in events if transcript is None or (event["session"] or {}).get("id") == transcript.id]

    def topics(self, transcript):
        return [event["event"] for event in self.events(transcript)]

    def settle(self):
        """Returns once all that was due before now has been delivered: a later session's alarm has come through."""
        marker = Transcript("/nonexistent/marker", model="claude-sonnet-4-5").turn(tokens=190_000)
        wait_for(lambda: self.topics(marker), "the marker's notification")

    def logged(self):
        return [json.loads(line) for line in self.log_file.read_text().splitlines()]


class AgentProcess:
    """A real process that stands for a Claude Code client, with the file that the client keeps."""

    def __init__(self, transcript):
        self.process = subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE)
        self.file = Path.home() / ".claude/sessions" / f"{self.process.pid}.json"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self._facts = {"pid": self.process.pid, "sessionId": transcript.id}
        self.says("busy")

    def says(self, status, **more):
        times = {"statusUpdatedAt": int(time.time() * 1000)}
        self.file.with_suffix(".new").write_text(json.dumps({**self._facts, "status": status, **times, **more}))
        self.file.with_suffix(".new").replace(self.file)
        return self

    def asks_permission(self):
        return self.says("waiting", waitingFor="permission prompt")

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def leave(self):
        self.file.unlink()
        self.kill()
