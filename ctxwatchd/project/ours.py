"""Tells our files and folders in a project from the user's."""

import os

from ctxwatchd.project import git
from ctxwatchd.project.block import has_other_text
from ctxwatchd.project.ignoring import hides_their_lines, is_all_ours, names_file
from ctxwatchd.project.tree import Spot, Tree, verdict
from ctxwatchd.storage.files import TEMPORARY_SUFFIX

_FINDER_FILE = ".DS_Store"  # macOS leaves one in any folder that was looked at
_MAX_DEPTH = 3
_MAX_LOOSE_FILES = 10  # one for each kind of document


def is_our_folder(tree: Tree, folder: str, depth: int = _MAX_DEPTH) -> bool:
    """Whether it would not be there but for us: it is missing, or holds nothing of the user's."""
    if os.path.basename(folder) not in tree.names(os.path.dirname(folder)):
        return True
    gitignore = tree.content(os.path.join(folder, ".gitignore"))
    return os.path.isdir(folder) and all(
        name.endswith(TEMPORARY_SUFFIX)
        or name == _FINDER_FILE
        or (name == ".gitignore" and is_all_ours(gitignore))
        or names_file(gitignore, name)
        or (depth > 1 and os.path.isdir(inner := os.path.join(folder, name)) and is_our_folder(tree, inner, depth - 1))
        for name in tree.names(folder)
    )


def is_empty_but_for_us(spot: Spot) -> bool:
    names = spot.tree.names(spot.folder)
    if spot.folder != spot.project or ".git" in names or len(names) > _MAX_LOOSE_FILES:
        return False
    return all(_is_ours(spot.tree, os.path.join(spot.folder, name)) for name in names)


def _is_ours(tree: Tree, path: str) -> bool:
    if os.path.isdir(path):
        return bool(tree.names(path)) and is_our_folder(tree, path)
    return path.endswith(".md") and bool(content := tree.content(path)) and not has_other_text(content)


def may_hold_our_gitignore(spot: Spot) -> bool:
    """For a spot in the file's own folder. At the top of a project we never make one."""
    return spot.folder != spot.project and (not spot.has(".gitignore") or is_all_ours(spot.text(".gitignore").encode()))


def is_ignored_wrongly(project: str, relative: str, tree: Tree) -> bool:
    """Whether git may hide the user's text in or beside a file of ours, or show ours. Writing it again mends both."""
    file = os.path.join(project, relative)
    folder, name = os.path.split(file)
    beside = tree.content(os.path.join(folder, ".gitignore"))
    if hides_their_lines(beside) or (not name.endswith(".json") and has_other_text(tree.content(file))):
        return True
    if names_file(beside, name) or not tree.content(file) or not (top := git.worktree_around(project)):
        return False
    inside = os.path.relpath(file, top)
    return not (
        names_file(tree.content(os.path.join(git.common_folder(top), "info", "exclude")), inside)
        or verdict(os.fsdecode(beside).splitlines(), name)
        or verdict(os.fsdecode(tree.content(os.path.join(top, ".gitignore"))).splitlines(), inside)
    )
