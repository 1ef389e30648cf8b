"""Goals and moves, as the real clients record them."""

import pytest

from tests.live.api import Reply
from tests.live.clients import Claude, Codex, CodexServer
from tests.support.programs import git

pytestmark = pytest.mark.live

GOAL = "Move the cart totals to integer cents"


def test_claude_code_is_followed_into_a_worktree_and_out(sandbox, api, daemon, project):
    git(project, "commit", "--allow-empty", "-m", "Begin")
    session = Claude(sandbox, project).open()

    api.script(Reply("", "EnterWorktree", {"name": "tax"}), Reply("I am there."))
    session.ask("Use a worktree.")
    daemon.sees(id=session.id, project=f"{project}/.claude/worktrees/tax")

    api.script(Reply("", "ExitWorktree", {"action": "keep"}), Reply("I am back."))
    session.ask("Leave it.")
    daemon.sees(id=session.id, project=str(project), turns=2)
    assert len(daemon.sessions()) == 1
    session.leave()


def test_claude_code_s_goal_is_the_task(sandbox, api, daemon, project):
    session = Claude(sandbox, project).open()
    api.script(Reply("It is done."))
    session.ask(f"/goal {GOAL}")

    daemon.sees(id=session.id, turns=1, task=GOAL)
    session.kill()


def test_codex_s_goal_is_the_task(sandbox, api, daemon, project):
    server = CodexServer(Codex(sandbox, project))
    thread = server.call("thread/start", cwd=str(project))["thread"]["id"]
    server.turn("thread/goal/set", threadId=thread, objective=GOAL)
    server.kill()

    daemon.sees(id=thread, turns=1, task=GOAL)
