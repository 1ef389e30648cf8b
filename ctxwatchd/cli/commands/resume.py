"""`ctxwatchd resume`."""

import time
from contextlib import suppress

import click

from ctxwatchd.cli.launch import NAMES, launch, plan_launch
from ctxwatchd.errors import UserError
from ctxwatchd.notes import resume as choice
from ctxwatchd.notes.index import listing
from ctxwatchd.reading.lookup import is_path, watched_project
from ctxwatchd.settings.load import load_settings
from ctxwatchd.settings.sections import Privacy
from ctxwatchd.storage.moves import settle
from ctxwatchd.storage.projects import filed_under

_MAX_LISTED = 8


@click.command("resume", epilog='\b\nExamples:\n  ctxwatchd resume --with codex\n  codex "$(ctxwatchd resume)"')
@click.argument("session", required=False)
@click.option("--keep", is_flag=True, help="Leave the note in the project's file.")
@click.option(
    "--with", "agent", type=click.Choice(NAMES), metavar="AGENT", help="Start this agent with it, in its folder."
)
def command(session: str | None, keep: bool, agent: str | None) -> None:
    """Print a session's recovery note.

    It is then retired from the project's file. SESSION is the start of an id or a transcript's path;
    without it, this project's unfinished session. Given a path, nothing is written.
    """
    settings = load_settings()
    reading = settings.but(privacy=Privacy(store_text=True))  # printing stores nothing
    if not (keep or is_path(session)):
        with suppress(UserError):
            if (here := watched_project(settings)) and filed_under(here) != here:
                settle(here)
    others: list[choice.Candidate] = []
    if session is None or session == "crash":
        project = watched_project(settings)
        if not (candidates := choice.of_project(project, reading)):
            raise UserError(f"no session or note found for {project}; give an id or a transcript's path")
        chosen, *others = candidates
    else:
        chosen = choice.by_id(session, reading)
    plan = plan_launch(agent, chosen) if agent else None
    note = chosen.note(titled=bool(plan) or chosen.is_planned)
    if not plan:
        click.echo(note, nl=False)
    if listed := [other.entry for other in others if not other.entry.retired][:_MAX_LISTED]:
        click.echo("\n".join(["Other sessions here (`ctxwatchd resume ID`):", *listing(listed)]), err=True)
    if not (keep or is_path(session)) and (problem := choice.retire(chosen, settings, time.time())):
        click.echo(f"The project's file was left as it is: {problem}", err=True)
    if plan:
        launch(plan, note, chosen.entry.id, may_store=settings.privacy.store_text)
