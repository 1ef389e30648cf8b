"""What one run was asked for."""

from pathlib import Path
from typing import NamedTuple

from benchmarks.home import BenchmarkError, Home
from benchmarks.table import MB
from ctxwatchd.agents.base import Agent
from ctxwatchd.agents.registry import recognise
from ctxwatchd.errors import UserError

SESSIONS = 50


class Options(NamedTuple):
    folder: Path | None
    quick: bool
    ccusage: Path | None
    vocabulary: Path | None

    def scaled(self, full: int) -> int:
        return max(1, full // 10) if self.quick else full

    def samples(self, home: Home) -> list[tuple[Agent, Path]]:
        """The JSONL transcripts in the folder, or else generated ones."""
        if self.folder is None:
            paths = [home.session(MB, unseen=True).path for _ in range(self.scaled(SESSIONS))]
        else:
            paths = sorted(self.folder.rglob("*.jsonl"))
        found = [(agent, path) for path in paths if (agent := _agent_of(path)) and agent.stamp(path)]
        if not found:
            raise BenchmarkError(f"{self.folder} holds no JSONL transcript that belongs to this user")
        return found


def _agent_of(path: Path) -> Agent | None:
    try:
        return recognise(path)
    except (UserError, OSError):
        return None
