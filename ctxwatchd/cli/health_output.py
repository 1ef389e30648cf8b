"""Where `check`, `report` and `trends` send their screens and pages."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctxwatchd.errors import UserError

if TYPE_CHECKING:
    from rich.console import RenderableType

_MAX_WIDTH = 100  # longer lines are hard to read
_PIPED_WIDTH = 80

html_option = click.option(
    "--html",
    "page",
    metavar="FILE",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="Write a self-contained web page; - for stdout.",
)


def show(screen: Callable[[int], "RenderableType"]) -> None:
    """Prints what `screen` draws for the width at hand. Colour follows the terminal and NO_COLOR."""
    from rich.console import Console  # slow to import, and not needed for JSON

    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, _MAX_WIDTH) if console.is_terminal or "COLUMNS" in os.environ else _PIPED_WIDTH
    with console.capture() as captured:
        console.print(screen(console.width))
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()), color=True)


def check_formats(as_json: bool, page: Path | None) -> None:
    if as_json and page:
        raise click.UsageError("Give --json or --html, not both.")
    # `report --html session.jsonl`, with FILE forgotten, must not destroy the transcript.
    if page and page.suffix.lower() not in (".html", ".htm") and page.is_file() and page.stat().st_size:
        raise UserError(f"{page} exists and is not named .html, so it is not overwritten")


def write_page(page: Path, html: str) -> None:
    content = html.encode("utf-8", "replace") + b"\n"
    if str(page) == "-":
        click.echo(content, nl=False)
        return
    try:
        with open(os.open(page, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(content)
    except OSError as error:
        raise UserError(f"cannot write {page}: {error.strerror}") from error
    click.echo(f"Wrote {click.format_filename(page)}", err=True)
