"""Real git worktrees."""

import subprocess

from tests.support.programs import require


def git(folder, *arguments):
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.invalid"]
    subprocess.run([require("git"), *identity, "-C", folder, *arguments], check=True, capture_output=True)


def add_worktree(project, name="feature"):
    folder = project.with_name(f"{project.name}-{name}")
    git(project, "commit", "--allow-empty", "-m", name)
    git(project, "worktree", "add", folder, "-b", name)
    return folder
