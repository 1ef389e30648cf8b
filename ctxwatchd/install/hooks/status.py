"""Whether an agent has our hooks, and whether they will run."""

import os
import shutil
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from ctxwatchd.agents.hooks import HookFormat
from ctxwatchd.errors import UserError
from ctxwatchd.install import skills as skill
from ctxwatchd.install.hooks.changes import read_text
from ctxwatchd.install.hooks.command import hook_command
from ctxwatchd.install.hooks.entries import Entries
from ctxwatchd.install.hooks.plan import folder_of
from ctxwatchd.install.hooks.toml_entries import entries_in

HookState: TypeAlias = Literal[
    "installed",
    "not installed",
    "incomplete",  # an event is missing
    "broken",  # the program has gone
    "inactive",  # the agent is set not to run it
    "unreadable",
]


class HookStatus(NamedTuple):
    agent: HookFormat
    path: Path
    state: HookState
    problem: str = ""  # with its remedy; for "installed", what an earlier release's install lacks
    skills: tuple[str, ...] = ()
    status_line: bool = False


def status_of(agent: HookFormat) -> HookStatus:
    """Only reads, and raises nothing."""
    folder = folder_of(agent)
    path = folder / agent.file_name
    skills = tuple(name for name in skill.NAMES if skill.installed_text(folder, name))
    try:
        entries = entries_in(agent, read_text(path), path)
    except UserError as error:
        return HookStatus(agent, path, "unreadable", str(error), skills)
    return HookStatus(agent, path, *_judge(agent, folder, entries), skills, entries.status_line() is not None)


def _judge(agent: HookFormat, folder: Path, entries: Entries) -> tuple[HookState, str]:
    if not entries.hooks():
        return "not installed", ""
    remedy = f"run: ctxwatchd hooks install {agent.name}"
    for place in entries.hooks():
        program = entries.program(place, "hook")[0]
        if not shutil.which(os.path.expanduser(os.path.expandvars(program))):
            return "broken", f"{program} is gone; {remedy}"
    absent = [event for event in agent.events if not entries.hooks(event)]
    lack = f"there is no hook for {', '.join(absent)}; {remedy}" * bool(absent)
    if set(absent) - set(agent.later_events):
        return "incomplete", lack
    hindrance = agent.hindrance(folder, entries.json.value, entries.hooks(agent.events[0])[0])
    return ("inactive", hindrance) if hindrance else ("installed", lack or _outdated(agent, entries, remedy))


def _outdated(agent: HookFormat, entries: Entries, remedy: str) -> str:
    for event in agent.tool_events:
        for place in entries.hooks(event):
            wanted = hook_command(agent, event, entries.program(place, "hook"))
            if entries.json.get((*place, agent.command_key)) != wanted:
                return f"its entries are from an earlier release, or for another state directory; {remedy}"
    return ""
