"""Reads each agent's recent transcripts, as far as `doctor` needs. Nothing that anyone wrote in them is kept."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ctxwatchd.agents.base import Agent
from ctxwatchd.doctor import storage
from ctxwatchd.reading.discovery import Found, Root, transcripts
from ctxwatchd.reading.reader import Reader
from ctxwatchd.reading.survey import survey_to_end
from ctxwatchd.session.state import Skipped
from ctxwatchd.settings.exclusion import is_excluded
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.database import StoredStates, stored_states

MAX_SAMPLES = 25  # per agent; without the daemon's saved state, each is read whole


class Sample(NamedTuple):
    id: str
    is_session: bool  # it has a prompt or a request
    modified: float
    project: str | None
    model: str
    client_version: str
    lines: int
    skipped: Skipped
    usage_missing: bool
    assumed_window: int  # 0 where there is evidence
    wants_tokenizer: bool


class AgentFacts(NamedTuple):
    name: str
    title: str
    folders: Sequence[str]
    transcripts: int = 0
    recent: int = 0
    samples: Sequence[Sample] = ()
    unreadable: int = 0  # folders and recent transcripts
    network: str = ""  # the file system, if a folder is on network storage


def agent_facts(roots: Sequence[Root], settings: Settings, now: float) -> Iterator[AgentFacts]:
    mounted, oldest = storage.mounts(), now - settings.sessions.recent_hours * 3600
    with stored_states(settings.privacy.store_text) as store:
        for agent in dict.fromkeys(root.agent for root in roots):
            own = [root for root in roots if root.agent is agent]
            files = sorted(transcripts(own), key=lambda found: -found.stamp.modified_ns)
            recent = [found for found in files if found.stamp.modified >= oldest]
            samples, unreadable = [], sum(not storage.can_list(root.path) for root in own)
            for found in recent[:MAX_SAMPLES]:
                try:
                    samples += _sample(agent, found, settings, store)
                except FileNotFoundError:
                    continue
                except OSError:
                    unreadable += 1
            network = max(storage.network_system(root.path, mounted) for root in own)
            # Unresolved, and without the folders from our settings: link targets and those folders are private.
            folders = [str(path) for path in agent.roots(Path.home(), os.environ) if os.path.isdir(path)]
            title = agent.title if agent.title[0].isupper() else agent.name  # a description is too long
            yield AgentFacts(agent.name, title, folders, len(files), len(recent), samples, unreadable, network)


def _sample(agent: Agent, found: Found, settings: Settings, store: StoredStates) -> list[Sample]:
    """Empty for what the daemon would not show either."""
    reader = Reader(agent, Path(found.path), settings)
    if row := store.load(found.path):
        reader.restore(row.state)
    session, view, _, modified, *_ = survey_to_end(reader, settings)
    if not session.is_its_own or is_excluded(settings.watch.exclude, *session.folders, view.project):
        return []
    is_session = bool(session.turns or session.gauge.requests)
    has_no_counts = view.usage_missing or not agent.reports_usage
    sample = Sample(
        id=view.id,
        is_session=is_session,
        modified=modified,
        project=view.project if is_session else None,
        model=session.model,
        client_version=session.client_version,
        lines=reader.cursor.line,
        skipped=session.skipped,
        usage_missing=view.usage_missing,
        # Until the first reply there is no model to look up.
        assumed_window=view.window if view.limit_assumed and session.steps > session.turns else 0,
        wants_tokenizer=is_session and has_no_counts and view.tokens_source == "estimated",
    )
    return [sample]
