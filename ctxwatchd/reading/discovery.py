"""Where to look for transcripts."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.agents.base import Agent
from ctxwatchd.agents.generic import Generic
from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.settings.model import Settings
from ctxwatchd.tailing.lines import Stamp


class Root(NamedTuple):
    agent: Agent
    path: Path


class Found(NamedTuple):
    agent: Agent
    path: str
    stamp: Stamp


def possible_roots(settings: Settings) -> list[Root]:
    """Every folder that could hold transcripts, whether or not it exists."""
    home = Path.home()
    roots = [Root(agent, path) for agent in AGENTS.values() for path in agent.roots(home, os.environ)]
    for name, folders in settings.watch.folders.items():
        if agent := AGENTS.get(name):
            roots += (Root(agent, path) for folder in folders for path in _roots_in(agent, home / folder, home))
    return roots + [Root(AGENTS[Generic.name], home / folder) for folder in settings.watch.generic_folders]


def _roots_in(agent: Agent, folder: Path, home: Path) -> list[Path]:
    """The user may name a home, the agent's own folder in it, or the folder of the transcripts."""
    usual = (root.relative_to(home).parts for root in agent.roots(home, {}) if root.is_relative_to(home))
    below = dict.fromkeys(folder.joinpath(*parts[start:]) for parts in usual for start in range(len(parts)))
    return [path for path in below if os.path.isdir(path)] or [folder]


def existing_roots(settings: Settings) -> list[Root]:
    """With links resolved: events are lost on a linked root, and a transcript must have one name."""
    resolved = (
        Root(agent, Path(os.path.realpath(path))) for agent, path in possible_roots(settings) if os.path.isdir(path)
    )
    return list(dict.fromkeys(resolved))


def transcripts(roots: list[Root]) -> Iterator[Found]:
    for agent, root in roots:
        for path, stamp in agent.scan(root):
            yield Found(agent, path, stamp)
