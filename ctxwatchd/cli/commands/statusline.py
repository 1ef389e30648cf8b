"""`ctxwatchd statusline`, for `--help` and completion. `__main__` goes straight to the quick command."""

import click

from ctxwatchd.quick import statusline

_EXAMPLE = """\b
Example, in Claude Code's settings.json:
  "statusLine": {"type": "command", "command": "ctxwatchd statusline"}"""


@click.command("statusline", epilog=_EXAMPLE)
@click.option(
    "--tmux", "folder", type=click.Path(), metavar="FOLDER", help="Print the folder's gauge for tmux instead."
)
@click.option("--all", "tally", is_flag=True, help="Print what needs you in all projects, such as: 2 waiting.")
def command(folder: str | None, tally: bool) -> int:
    """Print the gauge for Claude Code's status line.

    Reads Claude Code's JSON on stdin, and passes the window that it names on to the gauge.
    """
    return statusline.main(["--all"] * tally + ([] if folder is None else ["--tmux", folder]))
