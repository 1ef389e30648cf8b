"""`ctxwatchd trends`."""

from datetime import datetime
from pathlib import Path

import click
import msgspec

from ctxwatchd.cli.health_output import check_formats, html_option, show, write_page
from ctxwatchd.health.history import read_scorecards
from ctxwatchd.health.trends import Scorecard, trends_of
from ctxwatchd.settings.exclusion import is_excluded
from ctxwatchd.settings.load import load_settings
from ctxwatchd.storage.projects import project_of, repository_of
from ctxwatchd.text.figures import project_name

_EXAMPLES = """\b
Examples:
  ctxwatchd trends
  ctxwatchd trends --project . --weeks 26 --html trends.html"""


@click.command("trends", epilog=_EXAMPLES)
@click.option(
    "--weeks",
    type=click.IntRange(1, 520),
    default=12,
    metavar="N",
    help="Weeks to show, up to the newest session; 12 by default.",
)
@click.option("--project", metavar="FOLDER|NAME", help="Only this project, with all its worktrees.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@html_option
def command(weeks: int, project: str | None, as_json: bool, page: Path | None) -> None:
    """Show health by week, project and agent, and what is getting worse."""
    check_formats(as_json, page)
    settings = load_settings()
    history = read_scorecards(settings.health).values()
    places = {(entry.project, entry.repository) for entry in history}
    excluded = {place for place in places if is_excluded(settings.watch.exclude, *place)}
    entries = [entry for entry in history if (entry.project, entry.repository) not in excluded]
    if project:
        entries = _of_project(entries, project)
    trends = trends_of(entries, settings.health, weeks=weeks, now=datetime.now().astimezone())
    if not entries:
        whose = "of this project " if project else ""
        click.echo(f"The history has no sessions {whose}yet. `ctxwatchd import` adds your old ones.", err=True)
    if as_json:
        click.echo(msgspec.json.encode(trends))
    elif page:
        from ctxwatchd.health.render.pages import trends_page

        write_page(page, trends_page(trends))
    elif entries:
        from ctxwatchd.health.render.trends_screen import trends_screen

        show(lambda width: trends_screen(trends, width))
        if older := len(entries) - trends.total.sessions:
            click.echo(f"\nOlder sessions left out: {older:,}. Raise --weeks to see them.", err=True)


def _of_project(entries: list[Scorecard], given: str) -> list[Scorecard]:
    """By the name that the table shows, or else by folder."""
    if named := [entry for entry in entries if project_name(entry.filed_under) == given]:
        return named
    path = Path(given).absolute()
    # Otherwise a mistyped name would be taken for a folder in the current project, and select that project.
    project = project_of(str(path)) if "/" in given or path.is_dir() else None
    wanted = project and repository_of(project)
    return [entry for entry in entries if wanted and wanted in (entry.filed_under, entry.project)]
