"""A report in the terminal."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from ctxwatchd.health.model import Report
from ctxwatchd.health.render import rows
from ctxwatchd.health.render.curve import draw_curve
from ctxwatchd.settings.sections import Thresholds
from ctxwatchd.text.figures import percent, project_name, short_id
from ctxwatchd.text.screen import COLOURS, bar, heading, labelled

_BAR_WIDTH = 24
_FIGURES_WIDTH = 41  # of a part's name, tokens and percent


def report_screen(
    report: Report, thresholds: Thresholds, width: int, named: Sequence[tuple[str, str]] = ()
) -> RenderableType:
    """`named` are labels and texts from the transcript, which the report itself does not hold."""
    done = [(label, Text(text)) for label, text in rows.achievements(report)]
    done[1:1] = [(label, Text(text, no_wrap=True, overflow="ellipsis")) for label, text in named]
    score = Text(f"Health {report.health_score}/100, {report.status}", f"bold {COLOURS[report.status]}")
    top = [
        heading(project_name(report.project), report.agent, report.model, short_id(report.session_id)),
        Text(f"{report.updated[:10]} · {rows.extent(report)}", "dim"),
    ]
    advice = [(f"{number}.", Text(text)) for number, text in enumerate(report.recommendations, 1)]
    sections: list[list[RenderableType]] = [
        [*top],
        [labelled(done)] if done else [],
        [score],
        [*draw_curve(report, thresholds, width)],
        [_measures(report)],
        [Text("At the peak", "bold"), _parts(report, width)] if report.usage.total_tokens else [],
        [Text("Next time", "bold"), labelled(advice)] if advice else [],
        [Text(caveat, "dim") for caveat in rows.caveats(report)],
    ]
    return Group(*[part for section in sections if section for part in ("", *section)][1:])


def _measures(report: Report) -> Table:
    figure, cost = Column(justify="right", no_wrap=True), Column(justify="right", no_wrap=True)
    table = Table.grid(Column(no_wrap=True), figure, Column(style="dim"), cost, padding=(0, 2))
    for row in rows.measures(report):
        style = "yellow" if row.points else ""
        table.add_row(
            row.name, Text(row.value, f"bold {style}"), row.detail, Text(f"-{row.points}" if row.points else "", style)
        )
    if not report.degradation_patterns:
        table.add_row("Degradation", Text("none", "bold"))
    return table


def _parts(report: Report, width: int) -> Table:
    table = Table.grid(
        Column(no_wrap=True),
        Column(justify="right"),
        Column(justify="right"),
        Column(no_wrap=True, overflow="crop"),
        padding=(0, 2),
    )
    for part in rows.parts_at_peak(report):
        table.add_row(
            part.name,
            f"{part.tokens:,}",
            percent(part.percent),
            bar(part.percent, max(0, min(_BAR_WIDTH, width - _FIGURES_WIDTH)), "blue"),
        )
    return table
