"""The context curve in block characters, with compactions and stuck alerts marked below it."""

from bisect import bisect_right
from itertools import pairwise

from rich.text import Text

from ctxwatchd.health.model import Report
from ctxwatchd.session.view import level_of
from ctxwatchd.settings.sections import Thresholds
from ctxwatchd.text.screen import COLOURS

_BLOCKS = " ▁▂▃▄▅▆▇█"
_ROWS = 8
_AXIS_WIDTH = 6
_MAX_COLUMNS_PER_STEP = 8


def draw_curve(report: Report, thresholds: Thresholds, width: int) -> list[Text]:
    """Nothing for a session of one step, which has no shape."""
    if len(report.curve) < 2:
        return []
    steps = report.curve[-1][0]
    columns = max(1, min(width - _AXIS_WIDTH, steps * _MAX_COLUMNS_PER_STEP))
    heights = [min(100.0, 100 * tokens / max(1, report.usage.limit)) for tokens in _sampled(report.curve, columns)]
    rows = [_row(row, heights, thresholds) for row in reversed(range(_ROWS))]
    marks = dict.fromkeys(range(columns), ("─", "dim"))
    legend = Text()
    for mark, style, name, marked in (
        ("▲", "bold cyan", "compaction", [event.step for event in report.optimizations.compaction.events]),
        ("!", "bold red", "stuck", [max(0, episode.step - 1) for episode in report.stuck_episodes]),
    ):
        for step in marked:
            wanted = min(columns - 1, step * columns // steps)
            # Two marks in one column stand side by side.
            free = (column for column in (wanted, wanted + 1, wanted - 1) if marks.get(column, "x")[0] in ("─", mark))
            marks[next(free, wanted)] = (mark, style)
        if marked:
            legend.append_text(Text.assemble("   ", (mark, style), (f" {name}", "dim")))
    unit = "requests" if report.usage.source == "reported" else "steps"
    caption = Text.assemble((f"{'':{_AXIS_WIDTH}}{steps:,} {unit}", "dim"), legend)
    return [*rows, Text.assemble(("   0 └", "dim"), *marks.values()), caption]


def _sampled(curve: tuple[tuple[int, int], ...], columns: int) -> list[int]:
    """The highest point in each column; a column without one takes the next."""
    steps = [step for step, _ in curve]
    edges = [bisect_right(steps, column * steps[-1] / columns) for column in range(columns + 1)]
    return [max(tokens for _, tokens in curve[start : max(end, start + 1)]) for start, end in pairwise(edges)]


def _row(row: int, heights: list[float], thresholds: Thresholds) -> Text:
    top = 100 * (row + 1) // _ROWS
    line = Text.assemble((f"{top:3}% ┤" if top % 50 == 0 else "     │", "dim"))
    for height in heights:
        eighths = max(1, round(height * _ROWS * 8 / 100)) - row * 8
        line.append(_BLOCKS[max(0, min(8, eighths))], COLOURS[level_of(height, thresholds)] if eighths > 0 else "")
    return line
