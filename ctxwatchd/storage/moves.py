"""Lets a project's notes and lessons follow it when it moves. `projects` says how it is recognised."""

import os
from collections import deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field

from ctxwatchd.storage.files import locked
from ctxwatchd.storage.layout import PROJECTS, WHEREABOUTS
from ctxwatchd.storage.paths import project_folder, state_folder
from ctxwatchd.storage.projects import birth_of, filed_under, folder_name, moved_nearby, repository_of
from ctxwatchd.storage.records import Format, NewerFormatError

_MAX_KNOWN = 2_000  # projects, and moves
_MAX_SEARCHED_FOLDERS = 20_000  # about a second
_NOT_SEARCHED = ("node_modules", "Library")


class _Whereabouts(Struct):
    version: int = 1
    births: dict[str, str] = field(default_factory=dict)  # by the project's path
    moved: dict[str, str] = field(default_factory=dict)  # old path -> new


FORMAT = Format(_Whereabouts)


def settle(project: str | None) -> None:
    """Call it before writing for a project: moves its state if it has moved, and records how to recognise it later.

    It touches the project's file system, so it can block. If it fails, the writer's own error will say why.
    """
    for path in dict.fromkeys((project, repository_of(project))) if project else ():
        with suppress(OSError, NewerFormatError):
            if elsewhere := moved_nearby(path):
                _settle(elsewhere)
            if os.path.isdir(path):
                _settle(path)


def search(wanted: Collection[tuple[str, str]], starts: Iterable[Path]) -> dict[str, str]:
    """Looks for moved projects, each given by its old path and a file in it. Returns the new paths by the old."""
    found: dict[str, str] = {}
    for start in dict.fromkeys(starts):
        folders = deque([str(start)])
        for _ in range(_MAX_SEARCHED_FOLDERS):
            if not folders or len(found) == len(wanted):
                break
            folder = folders.popleft()
            if any(os.path.lexists(os.path.join(folder, file)) for file in {file for _, file in wanted}):
                found |= {old: folder for old, _ in wanted if old == filed_under(folder)}
            with suppress(OSError), os.scandir(folder) as entries:
                visible = (entry for entry in entries if entry.name[0] != "." and entry.name not in _NOT_SEARCHED)
                folders += (entry.path for entry in visible if entry.is_dir(follow_symlinks=False))
    return found


def _settle(project: str) -> None:
    file, birth = state_folder() / WHEREABOUTS, birth_of(project)
    known = FORMAT.read(file).value or _Whereabouts()
    if filed_under(project) == project and known.births.get(project, "") == birth:
        return
    with locked(state_folder() / PROJECTS):
        stored, old = FORMAT.read(file), filed_under(project)
        known = stored.value or _Whereabouts()
        old = old.removesuffix("/.")
        known.births[project] = birth
        if old != project:
            known.moved.pop(project, None)
            known.moved[old] = project
        known.moved = dict(list(known.moved.items())[-_MAX_KNOWN:])
        if len(known.births) > _MAX_KNOWN:
            known.births = {path: one for path, one in known.births.items() if project_folder(path).is_dir()}
        # The record comes first: after a kill between the two, the next writer finds the move again.
        FORMAT.write(file, known, stored, durable=old != project)
        if old != project:
            with locked(before := state_folder() / PROJECTS / folder_name(old)):
                before.rename(before.with_name(folder_name(project)))
