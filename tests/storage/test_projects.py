import os
import shutil

import pytest

from ctxwatchd.storage.projects import repository_of
from tests.support.worktrees import add_worktree, git


def test_a_linked_worktree_belongs_to_the_main_one_even_once_it_is_removed(project):
    linked = add_worktree(project)
    assert repository_of(str(linked)) == repository_of(str(project)) == str(project)

    shutil.rmtree(linked)
    assert repository_of(str(linked)) == str(project)

    git(linked.parent, "init", linked)
    assert repository_of(str(linked)) == str(linked)


def test_relative_pointers_are_followed(project):
    linked = add_worktree(project)
    (linked / ".git").write_text("gitdir: ../shop/.git/worktrees/shop-feature\n")
    (project / ".git/worktrees/shop-feature/gitdir").write_text("../../../../shop-feature/.git\n")

    assert repository_of(str(linked)) == str(project)


def test_the_worktrees_of_a_bare_repository_belong_to_it(project, home):
    add_worktree(project)
    git(home, "clone", "--bare", project, "bare.git")
    git(home / "bare.git", "worktree", "add", home / "one", "main")

    assert repository_of(str(home / "one")) == str(home / "bare.git")


@pytest.mark.parametrize(
    "text",
    ["gitdir: {}/.git/worktrees/shop-feature", "gitdir: {}/.git", "gitdir: \0", "gitdir: /", "", "x" * 99_999],
    ids=lambda text: repr(text[:30]),
)
def test_a_git_file_that_no_repository_vouches_for_joins_none(project, home, text):
    add_worktree(project)
    (stranger := home / "download").mkdir()
    (stranger / ".git").write_text(text.format(project))

    assert repository_of(str(stranger)) == str(stranger)


def test_a_borrowed_git_file_joins_nothing_and_a_pipe_does_not_block(project, home):
    (stranger := home / "download").mkdir()
    (stranger / ".git").symlink_to(add_worktree(project) / ".git")
    assert repository_of(str(stranger)) == str(stranger)

    (stranger / ".git").unlink()
    os.mkfifo(stranger / ".git")
    assert repository_of(str(stranger)) == str(stranger)
