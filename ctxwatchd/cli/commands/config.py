"""`ctxwatchd config`."""

import click

from ctxwatchd.paths import config_file
from ctxwatchd.settings.example import as_toml
from ctxwatchd.settings.load import load_settings
from ctxwatchd.settings.sections import Settings


@click.command("config", epilog='\b\nExample:\n  ctxwatchd config example > "$(ctxwatchd config path)"')
@click.argument("what", type=click.Choice(["show", "path", "example", "check"]), default="show")
def command(what: str) -> None:
    """Show the settings in force, the file's path or the defaults; or check the file."""
    if what == "path":
        click.echo(config_file())
    elif what == "check":
        load_settings()
        click.echo("The settings are valid.", err=True)
    else:
        click.echo(as_toml(Settings() if what == "example" else load_settings()), nl=False)
