"""Self-contained HTML pages. Only the commands import this, as it loads the template engine and the charts."""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined

from ctxwatchd.health.model import Report
from ctxwatchd.health.render import rows
from ctxwatchd.health.render.charts import context_chart, weekly_chart
from ctxwatchd.health.trends import Group, Trends
from ctxwatchd.text import figures

_TEMPLATES = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters.update(
    percent=figures.percent, counted=figures.counted, project_name=figures.project_name, thousands="{:,}".format
)

_WEEKLY: tuple[tuple[str, Callable[[Group], float | None], int | None], ...] = (
    ("Health score", lambda week: week.score, 100),
    ("Peak, % of the limit", lambda week: week.peak, 100),
    ("Cache hits, %", lambda week: week.cache_hit_rate, 100),
    ("Compactions a session", lambda week: week.compactions / week.sessions if week.sessions else None, None),
    ("Stuck episodes a session", lambda week: week.stuck_episodes / week.sessions if week.sessions else None, None),
    ("Sessions", lambda week: week.sessions, None),
)


def report_page(report: Report) -> str:
    return _TEMPLATES.get_template("report.html").render(
        report=report,
        chart=context_chart(report),
        achievements=list(rows.achievements(report)),
        extent=rows.extent(report),
        measures=rows.measures(report),
        parts=rows.parts_at_peak(report),
        caveats=list(rows.caveats(report)),
    )


def trends_page(trends: Trends) -> str:
    charts = ((title, weekly_chart(title, trends.weeks, of, top)) for title, of, top in _WEEKLY)
    weeks = rows.active_weeks(trends)
    tables = (
        ("Week", [week.name for week in weeks], weeks),
        ("Agent", [agent.name for agent in trends.agents], trends.agents),
        ("Project", rows.project_labels(trends.projects), trends.projects),
    )
    return _TEMPLATES.get_template("trends.html").render(
        trends=trends,
        verdict=rows.verdict(trends),
        charts=[(title, chart) for title, chart in charts if chart],
        columns=rows.COLUMNS,
        tables=[(title, zip(labels, map(rows.cells, groups), strict=True)) for title, labels, groups in tables],
    )
