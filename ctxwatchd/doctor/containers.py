"""Finds sessions that ran in a container, and the folders here that their projects may be."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ctxwatchd.settings.model import Settings

_USUAL_MOUNTS = ("workspace", "workspaces", "app", "src", "code", "repo", "project")
_USUAL_PARENTS = ("", "code", "src", "dev", "work", "projects", "repos", "git")
_PASSING = ("tmp", "var", "private", "sessions")  # the last is Claude Desktop's own machine


class Unmapped(NamedTuple):
    there: str
    here: str  # empty if no folder of that name was found


def unmapped(projects: Collection[str], settings: Settings) -> Iterator[Unmapped]:
    """A missing folder in the home or in /tmp was more likely removed."""
    home, present = Path.home(), [Path(project) for project in sorted(projects) if os.path.isdir(project)]
    with suppress(OSError):
        present.insert(0, Path.cwd())
    for project in sorted(projects):
        there = PurePosixPath(project)
        if os.path.lexists(project) or there.is_relative_to(home.resolve()) or there.parts[1] in _PASSING:
            continue
        if any(there.is_relative_to(here) for here in settings.watch.paths.values()):
            continue
        parents = (*(folder.parent for folder in present), *(home / name for name in _USUAL_PARENTS))
        here = next((str(parent / there.name) for parent in parents if os.path.isdir(parent / there.name)), "")
        if here or there.parts[1] in _USUAL_MOUNTS:
            yield Unmapped(project, here)
