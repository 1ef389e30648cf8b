"""Finds the transcripts that `import` reads."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.agents.registry import AGENTS, recognise
from ctxwatchd.reading.discovery import existing_roots, transcripts
from ctxwatchd.settings.model import Settings
from ctxwatchd.tailing.lines import Stamp
from ctxwatchd.tailing.walk import walk

_MAX_DEPTH = 10  # below a folder that the user names; enough for a backup of a whole home
_FILE_WEIGHT = 50_000  # opening a transcript and storing its report cost about as much as reading so many bytes


class Source(NamedTuple):
    path: str
    stamp: Stamp
    agent: str | None  # None where only the content can tell

    @property
    def weight(self) -> int:
        return self.stamp.size + _FILE_WEIGHT


def find_sources(given: Sequence[Path], settings: Settings) -> list[Source]:
    """Below the given folders, or with none wherever the daemon looks."""
    if given:
        found = [source for path in given for source in _below(path.resolve())]
    else:
        found = [Source(path, stamp, agent.name) for agent, path, stamp in transcripts(existing_roots(settings))]
    return list({source.path: source for source in reversed(found)}.values())


def _below(path: Path) -> Iterator[Source]:
    if not path.is_dir():
        yield from _in_file(path)
        return
    agents = AGENTS.values()
    found = [*walk(path, _MAX_DEPTH, lambda name: any(agent.is_transcript(name) for agent in agents))]
    # Sessions in a database are no files, so each agent is asked too: the folder may be its own, or a copy of a home.
    for agent in agents:
        roots = (root for root in (path, *agent.roots(path, {})) if root.is_relative_to(path))
        found += (entry for root in roots for entry in agent.scan(root))
    yield from (Source(name, stamp, None) for name, stamp in found)


def _in_file(path: Path) -> Iterator[Source]:
    agent = recognise(path)
    if agent.newest_session(path) != path:  # it holds many
        sessions = (entry for entry in agent.scan(path.parent) if entry[0].startswith(str(path)))
        yield from (Source(name, stamp, agent.name) for name, stamp in sessions)
    elif stamp := agent.stamp(path):
        yield Source(str(path), stamp, agent.name)
