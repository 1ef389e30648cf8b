"""A private tmux inside the sandbox, for the clients' own screens."""

import json
import shlex
import time

from tests.live.clients import KEY, write_json
from tests.support.programs import require, wait_for

PAUSE = 0.6  # to Gemini CLI and Kimi Code, an Enter straight after fast typing is a pasted newline


class Terminal:
    def __init__(self, sandbox, variables):
        self._sandbox, self._variables = sandbox, {"TERM": "xterm-256color", **variables}

    def tmux(self, *arguments):
        command = [require("tmux"), "-f", "/dev/null", *arguments]
        return self._sandbox.run(command, cwd=self._sandbox.home, variables=self._variables)

    def open(self, command, cwd):
        """Returns the pane."""
        line = f"{shlex.join(map(str, command))}; exec sleep 600"
        return self.tmux("new-session", "-dP", "-F", "#{pane_id}", "-x", "150", "-y", "50", "-c", cwd, line).strip()

    def screen(self, pane):
        return self.tmux("capture-pane", "-p", "-t", pane)

    def shows(self, pane, text):
        try:
            wait_for(lambda: text in self.screen(pane))
        except AssertionError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.screen(pane)}") from None

    def type(self, pane, text):
        self.tmux("send-keys", "-t", pane, "-l", text)
        self.shows(pane, text[-20:])
        time.sleep(PAUSE)
        self.tmux("send-keys", "-t", pane, "Enter")

    def close(self):
        self.tmux("start-server", ";", "kill-server")


def past_onboarding(claude):
    """Claude Code's first-run questions, answered."""
    file = claude.sandbox.home / ".claude.json"
    known = json.loads(file.read_text()) if file.exists() else {}
    answers = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]]},
        "projects": {str(claude.project): {"hasTrustDialogAccepted": True}},
    }
    write_json(file, known | answers)
    return claude
