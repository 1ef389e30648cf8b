"""Asks git how a worktree stands. Where there is no git, or it is slow, the answer is None."""

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from ctxwatchd.project.git_process import MAX_OUTPUT_BYTES, run_git
from ctxwatchd.session.worktree import History, Worktree
from ctxwatchd.storage.patience import within
from ctxwatchd.tailing.lines import read_start
from ctxwatchd.text.clean import label

PATIENCE_SECONDS = 1.5  # for each of the two questions; a hook has 10 in all

_SLOW_SECONDS = 600  # a repository that was too slow is left alone for this long
_MAX_FILES = 200
_MAX_HASHED_BYTES = 128 << 10
_MAX_LISTED = 50  # commits or stashes
_PATH_CHARS = 300
_SHORT_ID = 7
_STATUS = (
    *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all"),
    "--ignore-submodules=all",  # each has settings of its own
)
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_COMMIT_ID = re.compile(r"[0-9a-f]{40,64}")

_slow: dict[str, float] = {}


def look_at(project: str | None, asking: Collection[str]) -> Worktree | None:
    """`asking` are files as git would name them. Of these it also tells which git follows at all."""
    if not project or time.monotonic() < _slow.get(project, 0.0):
        return None
    began = time.monotonic()
    found = within(PATIENCE_SECONDS, lambda: _worktree(project, asking))
    if time.monotonic() - began >= PATIENCE_SECONDS:
        _slow[project] = began + _SLOW_SECONDS
    return found


def history_since(now: Worktree, head: str, since: float) -> History:
    """From an earlier HEAD, or without one from a time."""
    if not now.head or head == now.head:
        return History()
    return (
        within(PATIENCE_SECONDS, lambda: _history(now, head if _COMMIT_ID.fullmatch(head) else "", since)) or History()
    )


def _worktree(project: str, asking: Collection[str]) -> Worktree | None:
    if not os.path.lexists(os.path.join(project, ".git")) or (settings := _without_filters(project)) is None:
        return None
    if (status := run_git(project, _STATUS, PATIENCE_SECONDS, settings)) is None:
        return None
    entries = status.split("\0")[:-1]
    facts = dict(entry[2:].partition(" ")[::2] for entry in entries if entry.startswith("# "))
    paths = [entry.split(" ", skip)[-1] for entry in entries if (skip := _FIELDS_BEFORE_PATH.get(entry[:1]))]
    head, branch = facts.get("branch.oid", ""), facts.get("branch.head", "")
    is_whole = len(paths) <= _MAX_FILES and len(status) < MAX_OUTPUT_BYTES // 2
    others = [
        path for path in asking if is_whole and path and path not in paths and os.path.lexists(f"{project}/{path}")
    ]
    tracked = _tracked(project, others) if others else set()
    return Worktree(
        root=project,
        branch="" if branch == "(detached)" else label(branch),
        head=head if _COMMIT_ID.fullmatch(head) else "",
        changed={label(path, _PATH_CHARS): _fingerprint(Path(project, path)) for path in paths[:_MAX_FILES]},
        is_whole=is_whole,
        clean=[path for path in others if path in tracked],
        unseen=[path for path in others if path not in tracked],
        stashes=_listed(project, "--walk-reflogs", "--ignore-missing", "refs/stash") if _may_stash(project) else {},
        seen=time.time(),
    )


def _without_filters(project: str) -> list[str] | None:
    """`git status` pipes a file through its filter to compare it. None if one cannot be switched off."""
    listed = run_git(project, ("config", "--list", "--name-only", "-z"), PATIENCE_SECONDS)
    if listed is None or len(listed) >= MAX_OUTPUT_BYTES // 4:
        return None
    filters = {name.rpartition(".")[0] for name in listed.split("\0") if name.startswith("filter.")}
    if any("=" in name for name in filters):
        return None
    return [f"{name}.{setting}" for name in filters for setting in ("clean=", "process=", "required=false")]


def _tracked(project: str, paths: list[str]) -> set[str]:
    listed = run_git(project, ("--literal-pathspecs", "ls-files", "-z", "--", *paths), PATIENCE_SECONDS)
    return set((listed or "").split("\0"))


def _may_stash(project: str) -> bool:
    """Saves a process in the usual case: a plain repository with no stash."""
    own = os.path.join(project, ".git")
    return not os.path.isdir(f"{own}/logs") or os.path.exists(f"{own}/logs/refs/stash")


def _listed(project: str, *which: str) -> dict[str, str]:
    arguments = ("rev-list", f"--max-count={_MAX_LISTED}", "--format=%x00%H %s", *which, "--")
    parts = (run_git(project, arguments, PATIENCE_SECONDS) or "").split("\0")[1:]
    pairs = (part.partition("\n")[0].partition(" ") for part in parts)
    return {commit[:_SHORT_ID]: label(subject, 100) for commit, _, subject in pairs}


def _history(now: Worktree, head: str, since: float) -> History:
    new = _listed(now.root, now.head, f"^{head}" if head else f"--max-age={int(since) + 1}")
    history = History([f"{commit} {subject}" for commit, subject in new.items()])
    if head:
        files = run_git(now.root, ("diff-tree", "-r", "-z", "--name-only", head, now.head), PATIENCE_SECONDS) or ""
        history.files = [label(path, _PATH_CHARS) for path in files.split("\0")[:-1][: 10 * _MAX_FILES]]
        history.is_rewritten = (
            run_git(now.root, ("merge-base", "--is-ancestor", head, now.head), PATIENCE_SECONDS) is None
        )
    return history


def _fingerprint(path: Path) -> str:
    """Empty for a file that is gone. A large one is known by its time, so touching it counts as a change."""
    with suppress(OSError):
        found = path.lstat()
        with suppress(OSError):
            if found.st_size <= _MAX_HASHED_BYTES and not path.is_symlink():
                return f"{found.st_size} {crc32(read_start(path, _MAX_HASHED_BYTES))}"
        return f"{found.st_size} {found.st_mtime_ns}"
    return ""
