"""Shows `setup`'s offers one by one, asks, and carries them out."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

import click

from ctxwatchd.errors import UserError, explained
from ctxwatchd.install.setup.offer import Offer, Topic
from ctxwatchd.storage.paths import with_tilde
from ctxwatchd.text.clean import printable

Mode: TypeAlias = Literal["ask", "yes", "show", "show in full"]

_MAX_WIDTH = 100  # longer lines are hard to read
_COLOURS = {"+": "green", "-": "red"}


class Interview:
    """A dry run is data, and goes to stdout. All else goes to stderr."""

    def __init__(self, mode: Mode, *, colour: bool) -> None:
        self._mode = mode
        self._colour = None if colour else False  # None: only in a terminal
        self.failed: list[str] = []
        self.pending = False  # something was only shown

    def go_through(self, topics: Iterable[Topic]) -> None:
        """A topic that fails does not hold up the next."""
        for topic in topics:
            self._echo(click.style(topic.title, bold=True))
            try:
                self._take_up(topic.offer())
            except (UserError, OSError) as error:
                self.failed.append(topic.title)
                self.say(f"Not done: {explained(error).rstrip('.')}.", indent=2, colour="yellow")
            self._echo("")

    def say(self, text: str, *, indent: int = 0, colour: str | None = None) -> None:
        width = min(shutil.get_terminal_size().columns, _MAX_WIDTH) - indent - 1
        for line in textwrap.wrap(
            printable(with_tilde(text)), max(width, 20), break_long_words=False, break_on_hyphens=False
        ):
            self._echo(" " * indent + click.style(line, fg=colour))

    def _take_up(self, offer: Offer) -> None:
        self.say(offer.summary, indent=2)
        if offer.apply is None:
            return
        if self._mode == "yes" and not offer.recommended:
            self.say("Left as it is.", indent=2)
            return
        self._list((self._mode == "show in full" and offer.in_full) or offer.changes)
        if self._mode in ("show", "show in full"):
            self.pending |= offer.recommended
            if not offer.recommended:
                self.say("--yes leaves this out.", indent=2)
        elif self._mode == "yes" or self._agrees(offer):
            offer.apply()
            self.say("Done.", indent=2, colour="green")
            for line in offer.afterwards:
                self.say(line, indent=2)

    def _agrees(self, offer: Offer) -> bool:
        choices = ("Y/n" if offer.recommended else "y/N") + (", or f for the full text" if offer.in_full else "")
        while True:
            click.echo(f"  {offer.question} [{choices}] ", nl=False, err=True)
            if not (line := sys.stdin.readline()):
                raise click.Abort
            answer = line.strip().lower()
            if answer in ("", "y", "yes", "n", "no"):
                return answer.startswith("y") if answer else offer.recommended
            if answer == "f":
                self._list(offer.in_full)

    def _list(self, changes: Sequence[str]) -> None:
        """Never wrapped, so that lines and commands appear exactly as they will be written or run."""
        for line in changes:
            indent = "  " if line[:1] in _COLOURS else "  * "
            self._echo(indent + click.style(printable(line), fg=_COLOURS.get(line[:1])))

    def _echo(self, line: str) -> None:
        click.echo(line, err=self._mode != "show in full", color=self._colour)
