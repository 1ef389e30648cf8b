"""`ctxwatchd mute`."""

import time

import click

from ctxwatchd.cli import durations
from ctxwatchd.notify.mutes import EVERYTHING, active_mutes, save_mutes
from ctxwatchd.reading.lookup import find_session
from ctxwatchd.settings.load import load_settings
from ctxwatchd.text.times import local_time


@click.command("mute", epilog="\b\nExample:\n  ctxwatchd mute --for 2h")
@click.argument("session", required=False)
@click.option(
    "--for", "seconds", metavar="TIME", default="1h", show_default=True, callback=durations.seconds, help="How long."
)
@click.option("--off", is_flag=True, help="End the session's mute, or without one every mute.")
def command(session: str | None, seconds: float, off: bool) -> None:
    """Silence notifications for a while.

    Those of one session, or without SESSION all of them. Notes are still written.
    """
    now = time.time()
    mutes = active_mutes(now)
    name = find_session(session, load_settings()).view.id if session else EVERYTHING
    if off:
        save_mutes({other: until for other, until in mutes.items() if session and other != name})
        click.echo(f"Unmuted {name if session else 'everything'}.", err=True)
    else:
        save_mutes({**mutes, name: now + seconds})
        click.echo(f"Muted {name if session else 'everything'} until {local_time(now + seconds)}.", err=True)
