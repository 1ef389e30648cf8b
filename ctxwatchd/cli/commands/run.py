"""`ctxwatchd run`."""

import os

import click

from ctxwatchd.settings.load import load_settings
from ctxwatchd.settings.model import Settings


@click.command("run", epilog="\b\nExample:\n  ctxwatchd run --poll")
@click.option("--poll", is_flag=True, help="Do without file system events, as on network storage.")
def command(poll: bool) -> None:
    """Run the daemon in the foreground. It follows changes to the settings; SIGTERM saves and exits."""
    from ctxwatchd.daemon.loop import Daemon

    def load() -> Settings:
        settings = load_settings()
        return settings.but(watch=settings.watch.but(poll=True)) if poll else settings

    os.umask(0o077)
    Daemon(load).run()
