import os
import signal

import pytest

from tests.live.api import Reply
from tests.live.clients import Claude, Kimi
from tests.live.scenes import RULE, TASK, start_long_tool, with_hooks
from tests.support.programs import CTXWATCHD, wait_for

pytestmark = pytest.mark.live


def opened(screen, command, project):
    pane = screen.open(command, project)
    screen.shows(pane, "Trust this folder")
    screen.tmux("send-keys", "-t", pane, "Enter")
    screen.shows(pane, "No session yet")
    return pane


@pytest.mark.parametrize(("ending", "state"), [("kill", "crashed"), ("quit", "ended")])
def test_an_approval_is_waited_for_and_only_a_kill_is_a_crash(ending, state, sandbox, project, api, daemon, terminal):
    kimi = Kimi(sandbox, project)
    screen = terminal(kimi.variables)
    pane = opened(screen, kimi.command, project)
    api.script(Reply("Migrating.", **kimi.shell("sleep 20")))

    screen.type(pane, TASK)

    seen = daemon.sees(agent="kimi", needs="permission", tokens=20_000, window=200_000, limit=150_000)
    assert "sleep 20" in seen["needs_detail"]
    screen.tmux("send-keys", "-t", pane, "1")
    daemon.sees(needs=None, state="working", tool_calls=1)
    if ending == "kill":
        os.kill(seen["pid"], signal.SIGKILL)
    else:
        screen.tmux("send-keys", "-t", pane, "C-d", "C-d")
    daemon.sees(state=state)


def test_resume_with_kimi_passes_the_note_with_the_first_prompt(sandbox, project, api, daemon, terminal, home):
    kimi = with_hooks(Kimi(sandbox, project))
    killed = start_long_tool(Claude(sandbox, project), api)
    killed.kill()
    daemon.sees(id=killed.id, state="crashed")
    (home / "kimi").write_text(f'#!/bin/sh\nexec {" ".join(map(str, kimi.command))} "$@"\n')
    (home / "kimi").chmod(0o755)
    screen = terminal(kimi.variables | {"PATH": f"{home}:/usr/bin:/bin"})

    pane = opened(screen, [CTXWATCHD, "resume", "--with", "kimi"], project)
    screen.shows(pane, "Type: Carry on.")
    screen.type(pane, "Carry on.")

    seen = daemon.sees(agent="kimi", continues=killed.id, tokens=20_000, state="waiting")
    assert RULE in api.requests[-1]
    screen.type(pane, "/skill:ctx now")
    wait_for(lambda: f"check {seen['id']}" in api.requests[-1], "the skill, with the session's id")
