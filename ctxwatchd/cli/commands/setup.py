"""`ctxwatchd setup`."""

import os
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from ctxwatchd.cli.commands.tokenizer import fetch_with_progress
from ctxwatchd.cli.interview import Interview, Mode
from ctxwatchd.errors import UserError
from ctxwatchd.install.hooks.plan import found_agents, own_program
from ctxwatchd.install.service import this_manager
from ctxwatchd.install.setup import install, removal
from ctxwatchd.install.setup.offer import Offer, Topic
from ctxwatchd.install.setup.shell import files_with_block, login_shell, offer_shell_line, offer_shell_removal
from ctxwatchd.quick.init import SHELLS
from ctxwatchd.status.file import daemon_is_running
from ctxwatchd.storage.paths import config_file, state_folder, vocabulary_file

_DOWNLOAD_SECONDS = 120
_NO_AGENT = "Found no agent that takes hooks, and the daemon needs none. Later: `ctxwatchd hooks install`."
_EXAMPLES = """\b
Examples:
  ctxwatchd setup
  ctxwatchd setup --yes --no-hooks
  ctxwatchd setup --undo"""


@click.command("setup", epilog=_EXAMPLES)
@click.option("--yes", "-y", is_flag=True, help="Take the default answer to each question.")
@click.option("--dry-run", is_flag=True, help="Show every change in full, and make none.")
@click.option("--undo", is_flag=True, help="Take it all out again.")
@click.option("--purge", is_flag=True, help="With --undo: delete stored notes and reports too.")
@click.option("--no-service", is_flag=True, help="Leave out the service.")
@click.option("--no-shell", is_flag=True, help="Leave out the shell prompt.")
@click.option("--no-hooks", is_flag=True, help="Leave out the agents' hooks and skills.")
@click.option("--no-tokenizer", is_flag=True, help="Leave out the tokenizer.")
@click.option("--shell", type=click.Choice(SHELLS), help="Instead of the one that $SHELL names.")
@click.option("--statusline", is_flag=True, help="Add Claude Code's status line together with its hooks.")
@click.option("--tokenizer-from", "source", metavar="URL|FILE", help="Instead of OpenAI's server.")
def command(
    yes: bool,
    dry_run: bool,
    undo: bool,
    purge: bool,
    shell: str | None,
    statusline: bool,
    source: str | None,
    **no: bool,
) -> int:
    """Install the service, the prompt, the hooks and the tokenizer.

    Each change is shown before it is made, and running it again changes only what is out of date. The default answer
    is yes. If a step cannot be done, the others go on, and the exit status is 1.
    """
    if purge and not undo:
        raise click.UsageError("--purge needs --undo.")
    if undo and (shell or statusline or source):
        raise click.UsageError("--shell, --statusline and --tokenizer-from do not go with --undo.")
    can_ask = bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())
    mode: Mode = "show in full" if dry_run else "yes" if yes else "ask" if can_ask else "show"
    interview = Interview(mode, colour=not os.environ.get("NO_COLOR"))
    topics = list(_removals(no) if undo else _offers(no, shell or login_shell(), statusline, source))
    if undo and not topics:
        interview.say("Nothing of `setup` is installed.")
    if undo and removal.stored_files() and (purge or mode == "ask"):
        topics.append(Topic("Stored notes", partial(removal.offer_purge, asked_for=purge)))
    interview.go_through(topics)
    if mode == "show" and interview.pending:
        raise UserError("there is no terminal to ask in, so nothing was changed; add --yes")
    if dry_run:
        interview.say("Nothing was changed.")
    else:
        for line in _what_remains() if undo else _what_next():
            interview.say(line)
    return int(bool(interview.failed))


def _offers(no: dict[str, bool], shell: str, statusline: bool, source: str | None) -> Iterator[Topic]:
    if not no["no_service"]:
        yield Topic("Service", partial(install.offer_service, this_manager()))
    if not no["no_shell"]:
        yield Topic("Shell prompt", partial(offer_shell_line, shell))
    if not no["no_hooks"]:
        agents = found_agents()
        for agent in agents:
            yield Topic(f"Hooks for {agent.title}", partial(install.offer_hooks, agent, status_line=statusline))
            if agent.status_line_key and not statusline:
                yield Topic(f"Status line for {agent.title}", partial(install.offer_status_line, agent))
        if not agents:
            yield Topic("Hooks", partial(Offer, _NO_AGENT))
    if not no["no_tokenizer"]:
        fetch = partial(fetch_with_progress, seconds=_DOWNLOAD_SECONDS)
        yield Topic("Tokenizer", partial(install.offer_tokenizer, source, fetch))


def _removals(no: dict[str, bool]) -> Iterator[Topic]:
    if not no["no_service"] and this_manager().is_installed():
        yield Topic("Service", partial(removal.offer_service_removal, this_manager()))
    for path in () if no["no_shell"] else files_with_block():
        yield Topic("Shell prompt", partial(offer_shell_removal, path))
    for agent in () if no["no_hooks"] else removal.agents_with_ours():
        yield Topic(f"Hooks for {agent.title}", partial(removal.offer_hooks_removal, agent))
    if not no["no_tokenizer"] and vocabulary_file().exists():
        yield Topic("Tokenizer", removal.offer_tokenizer_removal)


def _what_next() -> Iterator[str]:
    if daemon_is_running() or this_manager().activity()[0]:
        yield "The daemon is running. `ctxwatchd status` shows your sessions."
    else:
        yield "The daemon is not running. `ctxwatchd run` starts it in a terminal."
    yield "`ctxwatchd doctor` checks all this, and `ctxwatchd setup --undo` undoes it."
    if not shutil.which("ctxwatchd") and len(program := own_program()) == 1:
        yield f"To type these commands, add {Path(program[0]).parent} to your PATH. Nothing above needs that."


def _what_remains() -> Iterator[str]:
    if daemon_is_running():
        yield "A daemon is still running."
    if removal.stored_files():
        count = len(removal.published_shelves())
        projects = f", and in {count} project{'s' * (count > 1)}" if count else ""
        yield f"Notes and reports remain in {state_folder()}{projects}."
        yield "To delete them: ctxwatchd setup --undo --purge"
    if config_file().exists():
        yield f"Your settings remain in {config_file()}."
    yield "The program itself goes as it came, such as with `pipx uninstall ctxwatchd`."
