"""`ctxwatchd tokenizer`."""

from pathlib import Path

import click

from ctxwatchd.storage.paths import vocabulary_file
from ctxwatchd.tokens import vocabulary

_EXAMPLES = f"\b\nExamples:\n  ctxwatchd tokenizer fetch\n  ctxwatchd tokenizer fetch --from {vocabulary.NAME}.tiktoken"


@click.command("tokenizer", epilog=_EXAMPLES)
@click.argument("action", type=click.Choice(["fetch", "status"]))
@click.option("--url", metavar="URL", help="Download from a mirror instead of OpenAI's server.")
@click.option("--from", "source", type=click.Path(path_type=Path), metavar="FILE", help="Copy a file instead.")
@click.option(
    "--timeout", type=click.IntRange(1, 3600), default=120, metavar="SECONDS", help="For the download; 120 by default."
)
def command(action: str, url: str | None, source: Path | None, timeout: int) -> int:
    """Fetch tiktoken's vocabulary, or see whether it is there.

    It has 1.7 MB, and is needed only for agents that report no token counts, whose sessions are otherwise estimated
    from their length. This is the only command that uses the network.

    `status` exits with 1 unless the vocabulary is ready.
    """
    from ctxwatchd.tokens import download  # urllib would slow down `--help` and completion

    if url is not None and source:
        raise click.UsageError("Give --url or --from, not both.")
    path = vocabulary_file()
    state = download.state_of(path)
    if action == "status":
        click.echo(f"{vocabulary.NAME} is {state}: {path}")
        if state != "ready":
            click.echo("Sessions without token counts are estimated from their length. Run: ctxwatchd tokenizer fetch")
        return int(state != "ready")
    if state == "ready":
        click.echo(f"{vocabulary.NAME} is already there: {path}", err=True)
        return 0
    if source:
        download.copy_vocabulary(source, path)
    else:
        fetch_with_progress(vocabulary.URL if url is None else url, path, timeout)
    click.echo(f"Checked and saved {path}. A running daemon finds it by itself.", err=True)
    return 0


def fetch_with_progress(url: str, path: Path, seconds: float) -> None:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

    from ctxwatchd.tokens.download import fetch_vocabulary

    console = Console(stderr=True)
    columns = (vocabulary.NAME, BarColumn(), DownloadColumn(), TransferSpeedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        fetch_vocabulary(url, path, seconds, lambda done, total: bar.update(task, completed=done, total=total))
