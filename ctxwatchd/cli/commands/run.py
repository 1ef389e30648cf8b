"""`ctxwatchd run`."""

import os
import sys
from dataclasses import replace

import click

from ctxwatchd.settings.load import load_settings
from ctxwatchd.settings.sections import Settings


@click.command("run", epilog="\b\nExample:\n  ctxwatchd run --poll")
@click.option("--poll", is_flag=True, help="Do without file system events, as on network storage.")
def command(poll: bool) -> None:
    """Run the daemon in the foreground. SIGHUP reloads the settings; SIGTERM saves and exits."""
    # structlog imports rich whenever it can, for tracebacks that we turn off. That would cost 4 MB for good.
    sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
    from ctxwatchd.daemon.loop import Daemon

    def load() -> Settings:
        settings = load_settings(apart=True)
        return replace(settings, watch=replace(settings.watch, poll=True)) if poll else settings

    os.umask(0o077)
    Daemon(load).run()
