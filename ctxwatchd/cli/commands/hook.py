"""`ctxwatchd hook`. This supplies the help; `__main__` goes straight to `quick.hook`."""

import click

from ctxwatchd.quick.hook import main


@click.command("hook", epilog="\b\nExample:\n  ctxwatchd hook claude-code < payload.json")
@click.argument("agent", default="")
def command(agent: str) -> int:
    """Answer an agent's hook call, given as JSON on stdin. Always exits 0. `ctxwatchd hooks install` sets it up."""
    return main([agent])
