"""`ctxwatchd save`."""

import os
import select
import stat
import sys
import time
from typing import Literal

import click

from ctxwatchd.errors import UserError
from ctxwatchd.notes.publish import publish, whereabouts
from ctxwatchd.notes.render.note import Account
from ctxwatchd.notes.save import Request, take_snapshot
from ctxwatchd.policy import Write
from ctxwatchd.project.copies import deliver
from ctxwatchd.reading.lookup import find_session, this_project
from ctxwatchd.settings.load import load_settings
from ctxwatchd.storage.moves import settle
from ctxwatchd.storage.paths import session_key
from ctxwatchd.text.clean import safe
from ctxwatchd.text.times import local_time

_MAX_ACCOUNT_CHARS = 3_000  # the note has 8,000 in all
_MAX_INPUT_BYTES = 1 << 20
_PIPE_PATIENCE_SECONDS = 0.2


@click.command("save", epilog='\b\nExample:\n  ctxwatchd save --full --note "The flaky test is a clock problem."')
@click.argument("session", required=False)
@click.option("--quick", is_flag=True, help="Objective, progress and next steps.")
@click.option("--full", is_flag=True, help="Also technical details, decisions and blockers.")
@click.option(
    "--note", "text", metavar="TEXT", help="Your own account, which later notes keep. - or a pipe reads stdin."
)
def command(session: str | None, quick: bool, full: bool, text: str | None) -> None:
    """Write a session's recovery note now.

    Unless told otherwise, it is quick below 75% and full from there on. That shapes what the project shows;
    the state directory always gets the full note. Prints where it is.
    """
    if quick and full:
        raise click.UsageError("--quick and --full exclude each other")
    settings = load_settings()
    if not settings.privacy.store_text:
        raise UserError("privacy.store_text is off, so no note is stored; `ctxwatchd resume --keep` prints one")
    survey, now = find_session(session, settings), time.time()
    view = survey.view
    for project in (this_project(), view.project) if session is None else (view.project,):
        settle(project)
    is_full = full or (not quick and view.percent >= survey.settings.thresholds.full_save)
    depth: Literal["quick", "full"] = "full" if is_full else "quick"
    writes: set[Write] = {"note", "memory", "checkpoint", "journal"} if is_full else {"note", "memory"}
    snapshot = take_snapshot(survey, writes, now, request=Request(depth, _account(text, now)))

    for old in snapshot.left:
        publish(old, settings.for_project(old))
    key = session_key(view.agent, view.id)
    shelf = publish(view.project, survey.settings, key, asked=True)
    for problem in dict.fromkeys(filter(None, [shelf.problem, *map(deliver, snapshot.copies)])):
        click.echo(f"Not written into the project: {problem}", err=True)
    if shelf.detour and not shelf.published:
        click.echo(f"Not written into the project: {shelf.detour}", err=True)
    click.echo(whereabouts(shelf, key))


def _account(text: str | None, now: float) -> Account | None:
    if text == "-" or (text is None and _has_piped_input()):
        text = sys.stdin.buffer.read(_MAX_INPUT_BYTES).decode("utf-8-sig", "replace")
    if not text or not text.strip():
        return None
    if len(text.strip()) > _MAX_ACCOUNT_CHARS:
        click.echo(f"Only the first {_MAX_ACCOUNT_CHARS:,} characters of the account are kept.", err=True)
    return Account(local_time(now), safe(text.strip(), _MAX_ACCOUNT_CHARS))


def _has_piped_input() -> bool:
    """Agents run commands with a stdin that stays open and silent, so only input that is there counts."""
    try:
        mode = os.fstat(0).st_mode
    except OSError:
        return False
    return not stat.S_ISCHR(mode) and bool(select.select([0], [], [], _PIPE_PATIENCE_SECONDS)[0])
