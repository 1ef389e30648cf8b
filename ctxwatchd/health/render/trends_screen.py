"""The trends in the terminal."""

from collections.abc import Sequence

from rich import console
from rich.table import Column, Table
from rich.text import Text

from ctxwatchd.health.render.rows import COLUMNS, active_weeks, cells, project_labels, verdict
from ctxwatchd.health.trends import Group, Trends
from ctxwatchd.text.figures import counted, tail
from ctxwatchd.text.screen import heading, labelled

_MAX_PROJECTS = 10
_FIGURES_WIDTH = 50


def trends_screen(trends: Trends, width: int) -> console.RenderableType:
    names = min(28, max(10, width - _FIGURES_WIDTH))
    weeks, projects = active_weeks(trends), trends.projects[:_MAX_PROJECTS]
    more = len(trends.projects) - len(projects)
    return console.Group(
        heading(counted(trends.total.sessions, "session"), f"{trends.first_day} to {trends.last_day}"),
        "",
        Text(verdict(trends), "bold yellow" if trends.worsening else ""),
        *([labelled(("-", Text(change.text)) for change in trends.worsening)] if trends.worsening else []),
        "",
        _table("Week of", [week.name for week in weeks], weeks, names),
        "",
        _table("Project", project_labels(projects), projects, names),
        *([Text(f"and {more} more, which --json and --html list", "dim")] if more else []),
        "",
        _table("Agent", [agent.name for agent in trends.agents], trends.agents, names),
    )


def _table(title: str, labels: Sequence[str], groups: Sequence[Group], width: int) -> Table:
    figures = (Column(name, justify="right", no_wrap=True) for name in COLUMNS)
    table = Table(Column(title, width=width, no_wrap=True), *figures, box=None, pad_edge=False, collapse_padding=True)
    for label, group in zip(labels, groups, strict=True):
        table.add_row(Text(tail(label, width)), *cells(group))
    return table
