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
    return roots + [Root(AGENTS[Generic.name], home / folder) for folder in settings.watch.generic_folders]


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
