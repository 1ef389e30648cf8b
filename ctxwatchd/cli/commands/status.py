"""`ctxwatchd status`."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import click
import msgspec

from ctxwatchd.cli import durations
from ctxwatchd.notify.mutes import active_mutes
from ctxwatchd.session.outcome import is_urgent, urgency
from ctxwatchd.session.view import View
from ctxwatchd.status.file import Problem, Status, daemon_is_running, sessions_now
from ctxwatchd.text.clean import printable
from ctxwatchd.text.figures import project_name

_DOWN = (
    "The daemon is not running, so no notes are written. Start it with\n"
    "`ctxwatchd setup`, or in this terminal with `ctxwatchd run`."
)
_REFRESH_SECONDS = 1
_AUDIT_SECONDS = 60
_MAX_PROJECTS = 20  # whose notes are looked for, the most urgent first
_REREAD_SECONDS = 10  # without the daemon, each refresh reads the transcripts


@click.command("status", epilog="\b\nExamples:\n  ctxwatchd status --watch\n  ctxwatchd status --since 12h")
@click.option("--json", "as_json", is_flag=True, help="Print JSON; with --watch, a line at each change.")
@click.option("--watch", is_flag=True, help="Keep it up to date until Ctrl-C.")
@click.option("--all", "everything", is_flag=True, help="List every session, with its id.")
@click.option(
    "--since", metavar="TIME", callback=durations.seconds, help="What each has done in this time, such as 12h."
)
def command(as_json: bool, watch: bool, everything: bool, since: float | None) -> None:
    """Show all recent sessions, the most urgent first."""
    if since is not None and (watch or as_json):
        raise click.UsageError("--since goes with neither --watch nor --json")
    if as_json:
        _print_json(watch)
        return
    from rich.console import Console, Group
    from rich.live import Live
    from rich.text import Text

    from ctxwatchd.status.table import Screen, render_status

    console = Console(highlight=False)

    def screen(status: Status) -> Group:
        now = time.time()
        views, recaps = (status.sessions, None) if since is None else _recapped(status, since)
        return render_status(views, status.problems, active_mutes(now), Screen(now, console.width, everything, recaps))

    status = _current()
    if not (watch and console.is_terminal):
        console.print(screen(status))
        for line in _detours(status):
            click.echo(line)  # unwrapped, so that a path can be copied
        if status.pid is None:
            click.echo(_DOWN, err=True)
        while watch:
            before, status = status, _next(status)
            if status != before:
                console.print("", screen(status))
        return
    with Live(console=console, screen=True, auto_refresh=False) as live:
        while True:
            detours = (Text(line, "dim") for line in _detours(status))
            live.update(Group(screen(status), *detours, *([] if status.pid else ["", _DOWN])), refresh=True)
            status = _next(status)


def _detours(status: Status) -> Iterator[str]:
    """For each project whose note is not in its usual place: where it is, and why."""
    from ctxwatchd.notes.publish import detour_of
    from ctxwatchd.notes.shelf import read_shelf

    views = sorted(status.sessions, key=urgency)
    for project in list(dict.fromkeys(view.project for view in views if view.project))[:_MAX_PROJECTS]:
        with suppress(OSError):
            if lines := detour_of(read_shelf(project)):
                yield from map(printable, (f"{project_name(project)}: {lines[0]}", *(f"  {one}" for one in lines[1:])))


def _recapped(status: Status, seconds: float) -> tuple[list[View], dict[str, list[tuple[str, str]]]]:
    """The sessions that were active in that time, and those that have needed the user for longer."""
    from ctxwatchd.notes.render.recap import recap_of
    from ctxwatchd.reading.lookup import recent_sessions
    from ctxwatchd.settings.load import load_settings

    surveys = {survey.view.id: survey for survey in recent_sessions(load_settings(), hours=seconds / 3600)}
    views = {own: survey.view for own, survey in surveys.items()}
    views |= {view.id: view for view in status.sessions if view.id in views or is_urgent(view)}
    earlier = {view.continued_by: own for own, view in views.items() if own in surveys}
    recaps = {}
    for own in surveys:
        thread = [own]
        while thread[0] in earlier and earlier[thread[0]] not in thread:
            thread.insert(0, earlier[thread[0]])
        recaps[own] = recap_of([surveys[one].session for one in thread])
    return list(views.values()), recaps


def _print_json(watch: bool) -> None:
    status = _current()
    if status.pid is None:
        click.echo(_DOWN, err=True)
    click.echo(msgspec.json.encode(status))
    while watch:
        before, status = status, _next(status)
        if status != before:
            click.echo(msgspec.json.encode(status))


def _current() -> Status:
    status = sessions_now()
    problems = dict.fromkeys([*status.problems, *_stored_problems(int(time.monotonic()) // _AUDIT_SECONDS)])
    return msgspec.structs.replace(status, problems=list(problems))


@lru_cache(maxsize=1)
def _stored_problems(_period: int) -> list[Problem]:
    from ctxwatchd.doctor.stored import stored_problems

    return list(stored_problems(thorough=False))


def _next(last: Status) -> Status:
    for _ in range(1 if last.pid else _REREAD_SECONDS // _REFRESH_SECONDS):
        time.sleep(_REFRESH_SECONDS)
        if daemon_is_running():
            break
    return _current()
