"""`ctxwatchd import`."""

import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import click

from ctxwatchd.health.importing import Import
from ctxwatchd.health.sources import find_sources
from ctxwatchd.settings.load import load_settings
from ctxwatchd.text.clean import label
from ctxwatchd.text.figures import counted

_EXAMPLES = """\b
Examples:
  ctxwatchd import
  ctxwatchd import ~/backup/transcripts"""
_MAX_ERRORS_SHOWN = 10
_SKIPS = {"unchanged": "unchanged", "excluded": "excluded", "no-session": "without a session", "failed": "unreadable"}


@click.command("import", epilog=_EXAMPLES)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--again", is_flag=True, help="Read unchanged transcripts too, as after changing a threshold.")
def command(folders: tuple[Path, ...], again: bool) -> int:
    """Read old transcripts into the history that `trends` shows.

    Without FOLDERS, those of every agent.
    It can be interrupted and run again, sends no alert, and writes into no project.
    """
    settings = load_settings()
    work = Import(find_sources(folders, settings), settings, again=again)
    tally = Counter({"unchanged": work.unchanged})
    errors, sessions = [], set()  # two files can hold one session
    size = sum(source.weight for source in work.pending)
    hidden = not (work.pending and sys.stderr.isatty())
    label_text = f"Reading {counted(len(work.pending), 'transcript')}"
    try:
        with (
            click.progressbar(length=size, label=label_text, file=sys.stderr, hidden=hidden) as bar,
            closing(work.run()) as results,
        ):
            for result in results:
                tally[result.outcome] += 1
                bar.update(result.source.weight)
                if result.report:
                    sessions.add(result.report.session_id)
                if result.error:
                    errors.append(f"cannot read {label(result.source.path, 300)}: {result.error}")
    except KeyboardInterrupt:
        click.echo(f"Interrupted after {counted(len(sessions), 'session')}. Run it again to carry on.", err=True)
        raise
    for error in errors[:_MAX_ERRORS_SHOWN]:
        click.echo(f"ctxwatchd: {error}", err=True)
    skipped = ", ".join(f"{tally[outcome]:,} {words}" for outcome, words in _SKIPS.items() if tally[outcome])
    click.echo(f"Imported {counted(len(sessions), 'session')}.{f' Files skipped: {skipped}.' if skipped else ''}")
    return 1 if errors else 0
