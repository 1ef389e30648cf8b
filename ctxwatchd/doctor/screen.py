"""The findings as a screen. Levels are words, so that nothing is lost in a paste."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from ctxwatchd.doctor.finding import Examination
from ctxwatchd.text.figures import counted

_STYLES = {"ok": "green", "note": "dim", "warning": "yellow", "broken": "bold red"}


def render_examination(examination: Examination, *, hid_projects: bool) -> Group:
    table = Table.grid(padding=(0, 1))
    table.add_column(no_wrap=True, min_width=7)
    table.add_column(no_wrap=True, min_width=9, style="bold")
    table.add_column(overflow="fold")
    previous = ""
    for finding in examination.findings:
        check = finding.check if finding.check != previous else ""
        table.add_row(Text(finding.level, _STYLES[finding.level]), check, Text(finding.message))
        if finding.remedy:
            table.add_row("", "", Text(f"-> {finding.remedy}", "dim" if finding.level == "note" else "cyan"))
        previous = finding.check
    levels = [finding.level for finding in examination.findings]
    verdict = f"{counted(levels.count('broken'), 'thing')} broken" if examination.broken else "Nothing is broken"
    warnings = f"; {counted(levels.count('warning'), 'warning')}" if "warning" in levels else ""
    hidden = " Projects are numbered; --names shows which they are." if hid_projects else ""
    heading = f"ctxwatchd {examination.ctxwatchd}, Python {examination.python}, {examination.system}"
    return Group(Text(heading), "", table, "", Text(f"{verdict}{warnings}.{hidden}"))
