"""`ctxwatchd resume`."""

import click

from ctxwatchd.documents.note import render_note
from ctxwatchd.pipeline.lookup import find_session
from ctxwatchd.settings.load import load_settings


@click.command("resume", epilog="\b\nExample:\n  ctxwatchd resume")
@click.argument("session", required=False)
def command(session: str | None) -> None:
    """Print a session's recovery note."""
    found = find_session(session, load_settings())
    click.echo(render_note(found.session, found.view, heading_time=found.view.updated[:16].replace("T", " ")), nl=False)
