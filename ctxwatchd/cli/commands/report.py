"""`ctxwatchd report`."""

from datetime import UTC, datetime
from pathlib import Path

import click
import msgspec

from ctxwatchd.cli.health_output import check_formats, html_option, show, write_page
from ctxwatchd.errors import reason_of
from ctxwatchd.health.history import file_report, find_report, report_of
from ctxwatchd.health.model import Report
from ctxwatchd.reading.lookup import NoSessionError, find_session, is_path, this_project
from ctxwatchd.session.state import Session
from ctxwatchd.settings.exclusion import refuse_excluded
from ctxwatchd.settings.load import load_settings
from ctxwatchd.settings.model import Settings
from ctxwatchd.storage.records import NewerFormatError

_EXAMPLES = """\b
Examples:
  ctxwatchd report
  ctxwatchd report 9f07fa03 --html report.html"""


@click.command("report", epilog=_EXAMPLES)
@click.argument("session", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@html_option
def command(session: str | None, as_json: bool, page: Path | None) -> None:
    """Show how a session went, with a health score.

    SESSION is the start of an id, or a transcript's path; without it, this project's newest.
    Once a transcript is gone, its stored report is shown.
    """
    check_formats(as_json, page)
    settings = load_settings()
    report, read = _report(session, settings)
    if as_json:
        click.echo(msgspec.json.encode(report))
    elif page:
        from ctxwatchd.health.render.pages import report_page

        write_page(page, report_page(report))
    else:
        from ctxwatchd.health.render.report_screen import report_screen
        from ctxwatchd.notes.render.recap import work_by_name

        thresholds, named = settings.for_project(report.project).thresholds, work_by_name(read) if read else []
        show(lambda width: report_screen(report, thresholds, width, named))


def _report(session: str | None, settings: Settings) -> tuple[Report, Session | None]:
    now = datetime.now(UTC)
    try:
        found = find_session(session, settings)
    except NoSessionError:
        if stored := find_report(session, None if session else this_project(), settings.health):
            refuse_excluded(settings.watch.exclude, stored.project)
            return stored, None
        raise
    try:
        return (report_of if is_path(session) else file_report)(found, now=now), found.session
    except (OSError, NewerFormatError) as error:
        click.echo(f"ctxwatchd: the report is not stored: {reason_of(error)}", err=True)
        return report_of(found, now=now), found.session
