import pytest

from tests.support.claude import Transcript

SHOP, ELSEWHERE = "/home/dev/shop", "/home/dev/billing"


def in_worktree(session, path):
    return session.raw({"type": "worktree-state", "worktreeSession": path and {"worktreePath": path}})


@pytest.mark.parametrize(
    ("move", "project"),
    [
        (lambda session: session.raw({"type": "relocated", "relocatedCwd": ELSEWHERE}), ELSEWHERE),
        (lambda session: session.command("cd", "../billing", "Moved to \x1b[1m~/billing\x1b[22m"), ELSEWHERE),
        (lambda session: session.call("EnterWorktree", {}).result("Created a worktree."), ELSEWHERE),
        (lambda session: in_worktree(session, ELSEWHERE), ELSEWHERE),
        (lambda session: session.shell(f"cd {ELSEWHERE}"), SHOP),
        (lambda session: session.command("cd", "nowhere", "No such folder"), SHOP),
        (lambda session: session.call("EnterWorktree", {}).result("Not a repository.", error=True), SHOP),
        (lambda session: in_worktree(session, None), SHOP),
    ],
)
def test_only_an_explicit_move_changes_the_project(move, project):
    session = move(Transcript(SHOP).turn())
    session.cwd = ELSEWHERE

    assert session.turn().survey().view.project == project


def test_leaving_a_worktree_leads_back():
    session = in_worktree(in_worktree(Transcript(SHOP).turn(), ELSEWHERE), None)

    assert session.turn().survey().view.project == SHOP


def test_a_worktree_that_is_restated_does_not_undo_a_later_move():
    session = in_worktree(Transcript(SHOP).turn(), f"{SHOP}-tax").moves_to(ELSEWHERE)

    assert in_worktree(session, f"{SHOP}-tax").survey().view.project == ELSEWHERE
