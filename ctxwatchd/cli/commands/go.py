"""`ctxwatchd go`."""

import os
import shlex
import sys

import click

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.errors import UserError
from ctxwatchd.reading.lookup import find_session
from ctxwatchd.reading.panes import Pane, pane_of, run_tmux, tmux_command
from ctxwatchd.reading.survey import Survey
from ctxwatchd.session.outcome import is_urgent, urgency
from ctxwatchd.settings.load import load_settings
from ctxwatchd.status.file import sessions_now
from ctxwatchd.text.clean import printable


@click.command("go", epilog="\b\nExample:\n  ctxwatchd go")
@click.argument("session", required=False)
def command(session: str | None) -> None:
    """Switch to a session's tmux pane.

    Without SESSION, to that of the most urgent. Where it has none, print its folder and the agent's own command
    for opening it again.
    """
    if session is None:
        if not (urgent := sorted(filter(is_urgent, sessions_now().sessions), key=urgency)):
            raise UserError("no session needs you")
        session = urgent[0].id
    found = find_session(session, load_settings())
    if pane := pane_of(found.view):
        _switch_to(pane)
    else:
        _print_the_way(found)


def _switch_to(pane: Pane) -> None:
    if run_tmux(pane.server, "select-window", "-t", pane.id, ";", "select-pane", "-t", pane.id) is None:
        raise UserError(f"tmux cannot select the pane {pane.id}")
    attach, here = (
        tmux_command(pane.server, "attach-session", "-t", pane.id),
        os.environ.get("TMUX", "").rsplit(",", 2)[0],
    )
    if not here and sys.stdin.isatty():
        os.execvp(attach[0], attach)
    # With no terminal, as from a desktop shortcut, tmux moves the client that was used last.
    is_elsewhere = here and pane.server not in ("", here)
    if is_elsewhere or run_tmux(pane.server, "switch-client", "-t", pane.id) is None:
        click.echo("Its pane is selected. To attach:", err=True)
        click.echo(shlex.join(attach))


def _print_the_way(found: Survey) -> None:
    view, folder, start = found.view, found.session.folder or found.view.project, AGENTS[found.view.agent].start
    if not (folder and os.path.isdir(folder)):
        raise UserError(f"its folder {folder or ''} is gone; `ctxwatchd resume {view.id}` prints its note")
    steps = [["cd", folder]]
    if start:
        steps.append(
            [start.program, *(word.format(id=view.id, path=view.transcript) for word in start.resuming.split())]
        )
    if view.pid:
        click.echo(f"It is still open, outside tmux, as process {view.pid}. Once that has ended:", err=True)
    click.echo(printable(" && ".join(map(shlex.join, steps))))
