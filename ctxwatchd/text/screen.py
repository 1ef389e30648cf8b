"""Pieces that the terminal screens share."""

from collections.abc import Iterable

from rich.table import Column, Table
from rich.text import Text

COLOURS = {"healthy": "green", "caution": "yellow", "warning": "yellow", "danger": "red", "critical": "red"}


def heading(first: str, *others: str | None) -> Text:
    return Text.assemble((first, "bold"), *(f" · {other}" for other in others if other))


def bar(percent: float, width: int, colour: str) -> Text:
    filled = min(width, round(percent * width / 100))
    return Text.assemble(("█" * filled, colour), ("░" * (width - filled), "dim"))


def labelled(rows: Iterable[tuple[str, Text]]) -> Table:
    """Labels on the left, and text that wraps beside them."""
    table = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for label, text in rows:
        table.add_row(Text(label), text)
    return table
