import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.live.api import ScriptedApi
from tests.live.sandbox import Sandbox
from tests.live.terminal import Terminal
from tests.support.programs import CTXWATCHD, wait_for


@pytest.fixture
def sandbox(home):
    # Short, because clients put sockets there, and apart from the home, which Codex insists on.
    temporary = Path(tempfile.mkdtemp(prefix="live-"))
    sandbox = Sandbox(home, temporary)
    yield sandbox
    sandbox.close()
    shutil.rmtree(temporary, ignore_errors=True)


@pytest.fixture
def api(sandbox):
    api = ScriptedApi(sandbox.listener)
    yield api
    api.close()


@pytest.fixture
def terminal(sandbox):
    """Makes the terminal, given the variables that its panes need."""
    made = []
    yield lambda variables: made.append(Terminal(sandbox, variables)) or made[-1]
    for one in made:
        one.close()


class Watcher:
    """The real daemon, seen through `status.json`."""

    def __init__(self, sandbox):
        self._events = sandbox.home / "events.jsonl"
        variables = {"CTXWATCHD_NOTIFICATIONS__COMMAND": json.dumps(["sh", "-c", 'cat >> "$0"', str(self._events)])}
        self.process = sandbox.start(
            [CTXWATCHD, "run"], cwd=sandbox.home, variables=variables, stderr=subprocess.STDOUT
        )
        self._status = sandbox.home / ".local/state/ctxwatchd/status.json"
        wait_for(self._status.exists, "the daemon's start")

    def sessions(self):
        return json.loads(self._status.read_text())["sessions"]

    def told(self):
        lines = self._events.read_text().split("\n")[:-1] if self._events.exists() else []
        return [json.loads(line)["event"] for line in lines]

    def sees(self, **wanted):
        """Waits for a session with these values."""
        try:
            return wait_for(lambda: next((s for s in self.sessions() if wanted.items() <= s.items()), None))
        except AssertionError:
            seen = [{key: session[key] for key in wanted} for session in self.sessions()]
            raise AssertionError(f"wanted {wanted}, saw {seen}") from None


@pytest.fixture
def daemon(sandbox):
    watcher = Watcher(sandbox)
    yield watcher
    watcher.process.terminate()
    assert watcher.process.wait() == 0
