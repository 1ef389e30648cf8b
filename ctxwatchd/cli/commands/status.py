"""`ctxwatchd status`."""

import time
from functools import lru_cache

import click
import msgspec

from ctxwatchd.notify.mutes import active_mutes
from ctxwatchd.status.file import Problem, Status, daemon_is_running, read_status

_DOWN = (
    "The daemon is not running, so no notes are written. Start it with\n"
    "`ctxwatchd setup`, or in this terminal with `ctxwatchd run`."
)
_REFRESH_SECONDS = 1
_AUDIT_SECONDS = 60
_REREAD_SECONDS = 10  # without the daemon, each refresh reads the transcripts


@click.command("status", epilog="\b\nExample:\n  ctxwatchd status --watch")
@click.option("--json", "as_json", is_flag=True, help="Print JSON; with --watch, a line at each change.")
@click.option("--watch", is_flag=True, help="Keep it up to date until Ctrl-C.")
@click.option("--all", "everything", is_flag=True, help="List every session that has ended, not only the last few.")
def command(as_json: bool, watch: bool, everything: bool) -> None:
    """Show all recent sessions, the most urgent first."""
    if as_json:
        _print_json(watch)
        return
    from rich.console import Console, Group
    from rich.live import Live

    from ctxwatchd.status.table import render_status

    console = Console(highlight=False)

    def screen(status: Status) -> Group:
        now = time.time()
        return render_status(
            status.sessions, status.problems, active_mutes(now), now=now, width=console.width, everything=everything
        )

    status = _current()
    if not (watch and console.is_terminal):
        console.print(screen(status))
        if status.pid is None:
            click.echo(_DOWN, err=True)
        while watch:
            before, status = status, _next(status)
            if status != before:
                console.print("", screen(status))
        return
    with Live(console=console, screen=True, auto_refresh=False) as live:
        while True:
            live.update(Group(screen(status), *([] if status.pid else ["", _DOWN])), refresh=True)
            status = _next(status)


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
    if (status := read_status()) is None:
        from ctxwatchd.reading.lookup import recent_sessions
        from ctxwatchd.settings.load import load_settings

        settings = load_settings()
        found = recent_sessions(settings, hours=settings.sessions.recent_hours)
        status = Status(pid=None, sessions=[survey.view for survey in found])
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
