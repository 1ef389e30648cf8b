"""The test's own default tmux server, with a client attached on a screen that can be read."""

import os
import subprocess
from contextlib import contextmanager

from tests.support.programs import require, wait_for


class Tmux:
    def __call__(self, *arguments, outer=False):
        command = [require("tmux"), "-u", "-f", os.devnull, *(["-L", "outer"] * outer), *map(str, arguments)]
        return subprocess.check_output(command, text=True).strip()

    def window(self, *command, cwd="/"):
        """Returns its pane and process."""
        pane, pid = self("new-window", "-dP", "-F", "#{pane_id} #{pane_pid}", "-c", cwd, *command).split()
        return pane, int(pid)

    def screen(self):
        return self("capture-pane", "-p", outer=True)

    def active_pane(self):
        return self("list-clients", "-F", "#{pane_id}")


@contextmanager
def attached():
    tmux = Tmux()
    tmux("new-session", "-d", "cat")
    try:
        tmux("new-session", "-d", "-x", "250", "env", "-u", "TMUX", "tmux", "-u", "attach", outer=True)
        wait_for(tmux.active_pane, "the client")
        yield tmux
    finally:
        for server in ([], ["-L", "outer"]):
            subprocess.run(["tmux", *server, "kill-server"], capture_output=True)


def claude_code_in(tmux, session):
    """A stand-in for the client, in a window of its own. Returns the pane."""
    pane, pid = tmux.window("cat")
    file = session.path.parents[2] / f"sessions/{pid}.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(f'{{"sessionId": "{session.id}", "status": "waiting", "waitingFor": "permission prompt"}}')
    return pane
