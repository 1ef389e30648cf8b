"""The tmux pane in which a session's agent runs."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.session.view import View
from ctxwatchd.storage.projects import project_of

_SECONDS = 2


class Pane(NamedTuple):
    server: str  # its socket; empty for the one that plain `tmux` reaches
    id: str
    pid: int
    terminal: str


def run_tmux(server: str, *arguments: str) -> str | None:
    """Its output, or None if it fails or is not installed."""
    with suppress(OSError, subprocess.TimeoutExpired):
        command = tmux_command(server, *arguments)
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=False)
        return None if done.returncode else os.fsdecode(done.stdout)
    return None


def tmux_command(server: str, *arguments: str) -> list[str]:
    return ["tmux", "-u", *(["-S", server] if server else []), *arguments]


def pane_of(view: View) -> Pane | None:
    if not view.pid:
        return _only_pane_of_its_kind(view)
    variables, lineage = {}, [view.pid]
    with suppress(psutil.Error, OSError):
        process = psutil.Process(view.pid)
        lineage += (parent.pid for parent in process.parents())
        variables = process.environ()
    panes = _panes(variables.get("TMUX", "").rsplit(",", 2)[0])
    # A variable can be inherited by a program that runs elsewhere, so the pane's own children come first.
    named = AGENTS[view.agent].named_pane(Path(view.transcript), view.pid) or variables.get("TMUX_PANE")
    found = [pane for pane in panes if pane.pid in lineage] or [pane for pane in panes if pane.id == named]
    return found[0] if found else None


def _panes(server: str) -> list[Pane]:
    listed = run_tmux(server, "list-panes", "-a", "-F", "#{pane_id} #{pane_pid} #{pane_tty}") or ""
    rows = dict.fromkeys(tuple(line.split()) for line in listed.splitlines())  # a window can be in several sessions
    return [Pane(server, row[0], int(row[1]), row[2]) for row in rows if len(row) == 3 and row[1].isdecimal()]


def _only_pane_of_its_kind(view: View) -> Pane | None:
    """For an agent that does not name its process: the one pane that runs it in this project, if there is but one."""
    agent = AGENTS[view.agent]
    if not agent.start or agent.names_its_process or view.state == "crashed":
        return None
    found = [pane for pane in _panes("") if _runs(pane, agent.start.program, view.project)]
    return found[0] if len(found) == 1 else None


def _runs(pane: Pane, program: str, project: str | None) -> bool:
    with suppress(psutil.Error, OSError):
        first = psutil.Process(pane.pid)
        for process in (first, *first.children(recursive=True)):
            if program in map(os.path.basename, process.cmdline()[:3]) and project_of(process.cwd()) == project:
                return True
    return False
