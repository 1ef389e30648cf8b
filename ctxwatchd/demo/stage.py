"""Shows the demo, a line at a time, so that it reads the same in a terminal and in a pipe."""

import sys
import time
from collections.abc import Mapping

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

from ctxwatchd.session.view import View
from ctxwatchd.text.figures import short_tokens
from ctxwatchd.text.screen import COLOURS, bar

_MAX_WIDTH = 80
_BAR_CELLS = 20
_URGENCY_STYLES = {"low": "blue", "normal": "yellow", "critical": "red"}


class Stage:
    """`pace` scales the pauses, which are only there for reading."""

    def __init__(self, pace: float) -> None:
        self._pace = pace
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._console.width = min(self._console.width, _MAX_WIDTH)

    @property
    def terminal_variables(self) -> dict[str, str]:
        """Make a command whose output is captured draw for this screen."""
        in_colour = self._console.is_terminal and not self._console.no_color
        return {"COLUMNS": str(self._console.width)} | ({"FORCE_COLOR": "1"} if in_colour else {})

    def chapter(self, title: str) -> None:
        self._show(Text(f"\n{title}", "bold"), 0.3)

    def tell(self, text: str, seconds: float = 0.8) -> None:
        self._show(Text(text), seconds)

    def gauge(self, view: View, doing: str) -> None:
        style = COLOURS[view.level]
        filled = bar(view.percent, _BAR_CELLS, style)
        size = f"{short_tokens(view.total):>4}/{short_tokens(view.limit)}"
        self._show(
            Text.assemble("  ", filled, (f" {round(view.percent):>3}% ", style), (size, "dim"), f"  {doing}"), 0.4
        )

    def notification(self, event: Mapping[str, str]) -> None:
        text = Text.assemble((event["title"], "bold"), f"\n{event['body']}")
        style = _URGENCY_STYLES[event["urgency"]]
        panel = Panel(text, title="notification", title_align="left", border_style=style, expand=False)
        self._show(Padding(panel, (0, 0, 0, 2), expand=False), 1.1)

    def command(self, line: str, output: str, seconds: float) -> None:
        self._show(Text(f"$ {line}", "cyan"), 0.2)
        lines = Text.from_ansi(output.rstrip("\n")) if output else Text("(nothing)", "dim")
        for text in lines.split(allow_blank=True):  # so that what is longer than the screen can be seen going by
            self._show(text, 0.07)
        time.sleep(seconds * self._pace)

    def _show(self, what: RenderableType, seconds: float) -> None:
        with self._console.capture() as captured:
            self._console.print(what)
        sys.stdout.write(captured.get())
        sys.stdout.flush()
        time.sleep(seconds * self._pace)
