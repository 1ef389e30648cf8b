"""SVG charts, drawn by leather. Their colours come from the page's style sheet, so they follow light and dark."""

import math
from collections.abc import Callable, Sequence
from datetime import date
from itertools import repeat
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from markupsafe import Markup

from ctxwatchd.health.model import Report
from ctxwatchd.health.trends import Group
from ctxwatchd.text.figures import percent, short_tokens

_WIDE = (900, 340)
_SMALL = (440, 220)
_MAX_WEEK_LABELS = 4
_LEATHER_MARGIN = 0.05  # of the width, on every side

Point = tuple[float, float | None]


class _Exact(leather.Scale):  # type: ignore[misc]
    """A linear scale that ends where it is told to; leather's own rounds its ends outwards."""

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, max(high, low + 1)

    def contains(self, value: float) -> bool:
        return True

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (value - self.low) / (self.high - self.low), 1)


class _Styled(leather.Shape):  # type: ignore[misc]
    """One of leather's shapes under a CSS class. The page writes the legend."""

    def __init__(self, shape: Any, css_class: str, tips: Sequence[str]) -> None:
        self._shape, self._class, self._tips = shape, css_class, tips

    def validate_series(self, series: Any) -> None:
        self._shape.validate_series(series)

    def legend_to_svg(self, series: Any, palette: Any) -> list[Any]:
        return []

    def to_svg(self, width: float, height: float, x: _Exact, y: _Exact, series: Any, palette: Any) -> Element:
        # leather's palette runs out after five series.
        group: Element = self._shape.to_svg(width, height, x, y, series, repeat("currentColor"))
        group.set("class", self._class)
        for mark, tip in zip(group, self._tips, strict=False):
            SubElement(mark, "title").text = tip
        return group


def context_chart(report: Report) -> Markup | None:
    curve, limit = report.curve, report.usage.limit
    if len(curve) < 2:
        return None
    first, steps = curve[0][0], curve[-1][0]
    top = max(limit, *(tokens for _, tokens in curve))
    chart = _chart(_Exact(first, steps), _Exact(0, top * 1.04))
    chart.add_x_axis([tick for tick in _ticks(steps, 8) if tick >= first] or [steps], lambda value, *_: f"{value:,}")
    chart.add_y_axis(_ticks(top, 5), lambda value, *_: short_tokens(value))
    _add(chart, [(first, 0), *curve, (steps, 0)], leather.Line(), "area")
    _add(chart, [(first, limit), (steps, limit)], leather.Line(), "limit", [f"Limit: {limit:,} tokens"])
    for event in report.optimizations.compaction.events:
        step = min(steps, max(first, event.step + 0.5))
        tip = f"Compaction at line {event.line}: savings {percent(event.savings)}, quality {percent(event.quality)}"
        _add(chart, [(step, 0), (step, top)], leather.Line(), "compaction", [tip])
    _add(chart, curve, leather.Line(), "curve")
    if episodes := report.stuck_episodes:
        marks = [min(curve, key=lambda point: abs(point[0] - episode.step)) for episode in episodes]
        tips = [f"Stuck ({episode.kind}) at line {episode.line}" for episode in episodes]
        _add(chart, marks, leather.Dots(radius=6), "stuck", tips)
    return _svg(chart, _WIDE, "Tokens in the context over the session")


def weekly_chart(
    title: str, weeks: Sequence[Group], of: Callable[[Group], float | None], top: int | None
) -> Markup | None:
    """`top` fixes the axis; without it the data does."""
    points = [(index, of(week)) for index, week in enumerate(weeks)]
    known = [(index, value) for index, value in points if value is not None]
    if not known:
        return None
    highest = top or max(1, math.ceil(max(value for _, value in known)))
    ticks = _ticks(highest, 5) if highest > 1 else [0, 0.5, 1]
    chart = _chart(_Exact(-0.5, len(weeks) - 0.5), _Exact(0, highest))
    labelled = range(len(weeks) - 1, -1, -math.ceil(len(weeks) / _MAX_WEEK_LABELS))
    chart.add_x_axis(sorted(labelled), lambda index, *_: _day(weeks[index].name))
    chart.add_y_axis(ticks, lambda value, *_: f"{value:g}")
    _add(chart, points, leather.Line(), "curve")
    _add(
        chart,
        known,
        leather.Dots(radius=4),
        "dots",
        [f"Week of {weeks[index].name}: {value:.3g}" for index, value in known],
    )
    return _svg(chart, _SMALL, title)


def _day(iso: str) -> str:
    day = date.fromisoformat(iso)
    return f"{day:%b} {day.day}"


def _chart(x: _Exact, y: _Exact) -> Any:
    chart = leather.Chart()
    chart.set_x_scale(x)
    chart.set_y_scale(y)
    return chart


def _add(chart: Any, points: Sequence[Point], shape: Any, css_class: str, tips: Sequence[str] = ()) -> None:
    chart.add_series(leather.Series(list(points)), _Styled(shape, css_class, tips))


def _ticks(top: float, most: int) -> list[int]:
    """Round values from 0 to `top`."""
    power = 10 ** max(0, math.floor(math.log10(max(1, top / most))))
    step = next(power * factor for factor in (1, 2, 5, 10) if top / (power * factor) <= most)
    return list(range(0, int(top) + 1, step))


def _svg(chart: Any, size: tuple[int, int], label: str) -> Markup:
    width, height = size
    margin = round(width * _LEATHER_MARGIN)
    box = f"{margin - 8} {margin} {width - 2 * margin + 36} {height - 2 * margin + 8}"
    root = Element("svg", {"viewBox": box, "role": "img", "aria-label": label, "class": "chart"})
    root.append(chart.to_svg_group(width, height))
    return Markup(tostring(root, encoding="unicode"))  # ElementTree has escaped all text in it
