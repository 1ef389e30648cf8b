"""The layout of Kimi Code's folder: `sessions/<workspace>/<session>/agents/<agent>/wire.jsonl`."""

import os
from collections.abc import Iterator
from pathlib import Path

from ctxwatchd.agents.base import read_object
from ctxwatchd.agents.common.records import as_milliseconds, as_text, iso_of
from ctxwatchd.events import SessionInfo
from ctxwatchd.tailing.lines import Stamp, stamp_of

MAIN = "/agents/main/wire.jsonl"


def folders_in(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as listing:
            return [entry.path for entry in listing if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []


def sessions_in(workspace: str) -> Iterator[tuple[str, Stamp]]:
    """One `lstat` a session, where a walk would list its logs, tasks and file history."""
    return ((folder + MAIN, stamp) for folder in folders_in(workspace) if (stamp := stamp_of(folder + MAIN)))


def subagents_of(path: Path) -> list[Path]:
    folders = folders_in(str(path.parent.parent)) if str(path).endswith(MAIN) else []
    return [Path(folder, path.name) for folder in folders if not folder.endswith("/main")]


def facts_of(path: Path) -> SessionInfo:
    """From the session's `state.json`. A transcript that was copied out of its folder has none."""
    if not str(path).endswith(MAIN):
        return SessionInfo()
    state = read_object(path.parents[2] / "state.json")
    created = as_milliseconds(state.get("createdAt"))
    # Until a model or the user names the session, its title is its first prompt.
    is_named = state.get("isCustomTitle") is True or state.get("titleKind") in ("generated", "custom")
    return SessionInfo(
        id=path.parents[2].name,
        cwd=as_text(state.get("cwd") or state.get("workDir")) or None,
        title=as_text(state.get("title")) if is_named else None,
        forked_from=as_text(state.get("forkedFrom")) or None,
        opened=iso_of(created) if created else None,
    )
