"""`ctxwatchd config`."""

import re

import click

from ctxwatchd.settings.example import as_toml
from ctxwatchd.settings.load import doubtful_patterns, load_settings
from ctxwatchd.settings.model import DEFAULTS
from ctxwatchd.storage.files import write_private
from ctxwatchd.storage.paths import config_file
from ctxwatchd.text.clean import printable


@click.command("config", epilog="\b\nExample:\n  ctxwatchd config edit")
@click.argument("what", type=click.Choice(["show", "edit", "path", "example", "check"]), default="show")
def command(what: str) -> None:
    """Show, edit or check the settings.

    `show` prints those in force, `example` the defaults, and `path` where config.toml belongs.
    `edit` opens that file in your editor, starting it from the example, and then checks it.
    """
    if what == "edit":
        if not config_file().exists():
            # Commented out, so that a later release can still improve a default.
            write_private(config_file(), re.sub(r"(?m)^(?=\w)", "# ", as_toml(DEFAULTS)))
        click.edit(filename=str(config_file()))
    if what == "path":
        click.echo(config_file())
    elif what in ("check", "edit"):
        doubts = list(doubtful_patterns(load_settings()))
        click.echo("The settings are valid, but:" if doubts else "The settings are valid.", err=True)
        for name, pattern, why in doubts:
            click.echo(printable(f'  {name}: "{pattern}" {why}.'), err=True)
    else:
        click.echo(as_toml(DEFAULTS if what == "example" else load_settings()), nl=False)
