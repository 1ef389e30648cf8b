"""`ctxwatchd check`."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import click
import msgspec

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.cli.health_output import show
from ctxwatchd.errors import UserError
from ctxwatchd.health.check import build_check, exit_status, explanation_text, with_tokens
from ctxwatchd.memory.stored import warning
from ctxwatchd.reading.lookup import find_session, in_its_thread
from ctxwatchd.reading.reader import Reader
from ctxwatchd.reading.survey import Survey
from ctxwatchd.session.capacity import DEFAULT_WINDOW, Capacity
from ctxwatchd.session.moment import Explanation
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import Circumstances, basis_of, view_of
from ctxwatchd.settings.load import load_settings
from ctxwatchd.settings.model import Settings

_EXAMPLES = """\b
Examples:
  ctxwatchd check
  ctxwatchd check --explain
  ctxwatchd check --quiet --exit-code --tokens 120000"""


@click.command("check", epilog=_EXAMPLES)
@click.argument("session", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--exit-code", is_flag=True, help="Exit 2 below 50%, 3 from 50% to 75%, and 4 above.")
@click.option("--quiet", "-q", is_flag=True, help="Print nothing.")
@click.option("--tokens", type=click.IntRange(0, 10**9), metavar="N", help="Judge this size instead.")
@click.option("--explain", is_flag=True, help="Show why each failure counted towards a stuck alert, or did not.")
def command(session: str | None, as_json: bool, exit_code: bool, quiet: bool, tokens: int | None, explain: bool) -> int:
    """Show one session's health now.

    SESSION is the start of an id, or a transcript's path; without it, this project's newest.
    """
    found = find_session(session, load_settings()) if tokens is None else _sized(session, tokens, load_settings())
    if as_json and found.view.transcript:
        found = in_its_thread(found, load_settings())
    if explain and not (quiet or as_json):
        click.echo(explanation_text(_explanations(found)))
    elif not quiet:
        _print(found, as_json=as_json, given=tokens is not None, explain=explain)
    return exit_status(found.view, found.settings) if exit_code else 0


def _print(found: Survey, *, as_json: bool, given: bool, explain: bool) -> None:
    session, view, settings = found.session, found.view, found.settings
    lesson = None
    with suppress(OSError):  # the check does not depend on our own files
        lesson = warning(view.project, now=datetime.now(UTC)) if view.id else None
    check = build_check(session, view, settings, given=given, project_warning=lesson)
    if as_json:
        fields = msgspec.structs.asdict(view) | msgspec.structs.asdict(check)
        if explain:
            fields["explanations"] = [one._asdict() for one in _explanations(found)]
        click.echo(msgspec.json.encode(fields | {"episodes": session.detectors.episodes}))
    else:
        from ctxwatchd.health.render.check_screen import check_screen

        show(lambda width: check_screen(view, check, basis=basis_of(view, settings), width=width))


def _explanations(found: Survey) -> list[Explanation]:
    """Reads the transcript again from its start, since reasons are not stored."""
    if not found.view.transcript:
        return []
    reader = Reader(AGENTS[found.view.agent], Path(found.view.transcript), found.settings, explain=True)
    reader.read_to_end()
    return reader.explanations or []


def _sized(name: str | None, tokens: int, settings: Settings) -> Survey:
    found = find_session(name, settings) if name else _yardstick(settings)
    return found._replace(view=with_tokens(found.session, found.view, found.settings, tokens))


def _yardstick(settings: Settings) -> Survey:
    """What `--tokens` is judged against: the size in the settings, this project's session, or the default."""
    gauge = settings.gauge
    if not (gauge.window or gauge.limit):
        with suppress(UserError):
            return find_session(None, settings)
    window = gauge.window or max(gauge.limit, DEFAULT_WINDOW)
    capacity = Capacity(
        window, min(gauge.limit or window, window), "setting" if gauge.window or gauge.limit else "default"
    )
    session = Session("generic")
    around = Circumstances(transcript="", project=None, capacity=capacity, state="waiting", modified="")
    return Survey(session, view_of(session, around, settings), settings)
