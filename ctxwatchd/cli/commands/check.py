"""`ctxwatchd check`."""

import click
import msgspec

from ctxwatchd.pipeline.lookup import find_session
from ctxwatchd.settings.load import load_settings


@click.command("check", epilog="\b\nExample:\n  ctxwatchd check --json")
@click.argument("session", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(session: str | None, as_json: bool) -> None:
    """Show one session's health now."""
    found = find_session(session, load_settings())
    view = found.view
    if as_json:
        click.echo(msgspec.json.encode({**msgspec.to_builtins(view), "episodes": found.session.detectors.episodes}))
    else:
        click.echo(f"{view.percent:.0f}% {view.level}: {view.total:,} of {view.limit:,} tokens; window {view.window:,}")
