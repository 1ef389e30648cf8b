"""`ctxwatchd dismiss`."""

import click

from ctxwatchd.reading.lookup import find_session, in_its_thread
from ctxwatchd.settings.load import load_settings
from ctxwatchd.status.dismissals import dismiss


@click.command("dismiss", epilog="\b\nExample:\n  ctxwatchd dismiss 9f07fa03")
@click.argument("session")
def command(session: str) -> None:
    """Take a session off the urgent list until it changes."""
    settings = load_settings()
    view = in_its_thread(find_session(session, settings), settings).view
    dismiss(view)
    click.echo(f"Dismissed {view.id} until it changes.", err=True)
