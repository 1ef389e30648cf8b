"""Starts an agent with a note, in the place of this process. Where the agent allows, `ps` does not show the note."""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple, NoReturn
from uuid import uuid4

import click

from ctxwatchd.agents.base import Start
from ctxwatchd.agents.hooks import NOTE_VARIABLE, SHORT_NAMES, hook_formats
from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.errors import UserError
from ctxwatchd.install.hooks.status import status_of
from ctxwatchd.notes.resume import Candidate
from ctxwatchd.storage.files import write_private
from ctxwatchd.storage.layout import INBOX
from ctxwatchd.storage.paths import state_folder

NAMES = (*(name for name, agent in AGENTS.items() if agent.start), *SHORT_NAMES)

_BY_HOOK = "{title}\n\nctxwatchd has passed you the recovery note; if you lack it, run `ctxwatchd resume {id} --keep`."


class Launch(NamedTuple):
    agent: str
    start: Start
    program: str
    folder: str


def plan_launch(name: str, chosen: Candidate) -> Launch:
    """Raises UserError for all that could stop it, so that nothing is retired in vain."""
    agent = AGENTS[SHORT_NAMES.get(name, name)]
    if not (agent.start and (program := shutil.which(agent.start.program))):
        raise UserError(f"{agent.title} is not installed: `{agent.start and agent.start.program}` is not on the PATH")
    cwd = chosen.survey.session.folder if chosen.survey else ""
    if not (folder := next((path for path in (cwd, chosen.project) if path and os.path.isdir(path)), None)):
        where = chosen.project or "that it worked in"
        raise UserError(f"the folder {where} is gone; `ctxwatchd resume {chosen.entry.id}` prints the note")
    return Launch(agent.name, agent.start, os.path.abspath(program), folder)


def launch(plan: Launch, note: str, session_id: str, *, may_store: bool) -> NoReturn:
    start, hooks = plan.start, hook_formats().get(plan.agent)
    environment, title, name = {**os.environ, "PWD": plan.folder}, note.partition("\n")[0], f"note-{uuid4()}"
    if start.private_way == "stdin":
        with tempfile.TemporaryFile() as unnamed:
            unnamed.write(note.encode())
            unnamed.seek(0)
            os.dup2(unnamed.fileno(), 0)
        arguments = []
    elif may_store and start.private_way == "file":
        arguments = [f"@{_left(name, note)}", title]
    elif start.prompting is None:
        words = f"Run `ctxwatchd resume {shlex.quote(session_id)} --keep` and carry on from the note that it prints."
        if may_store and hooks and status_of(hooks).state == "installed":
            environment[NOTE_VARIABLE], words = _left(name, note).name, "Carry on."
        click.echo(f"{AGENTS[plan.agent].title} cannot be given a first prompt. Type: {words}", err=True)
        arguments = []
    elif may_store and hooks and status_of(hooks).state == "installed":
        environment[NOTE_VARIABLE] = _left(name, note).name
        arguments = [*start.prompting, _BY_HOOK.format(title=title, id=shlex.quote(session_id))]
    else:
        remedy = f"; `ctxwatchd hooks install {plan.agent}` avoids that" * bool(hooks and may_store)
        click.echo(f"The note goes on the command line, where `ps` shows it{remedy}.", err=True)
        arguments = [*start.prompting, note]
    os.chdir(plan.folder)
    sys.stdout.flush()
    os.execve(plan.program, [start.program, *arguments], environment)


def _left(name: str, note: str) -> Path:
    write_private(path := state_folder() / INBOX / name, note)
    return path
