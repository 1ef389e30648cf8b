"""The `status` screen: two lines a session, in 80 columns. All transcript text goes in as `Text`, never as markup."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from textwrap import wrap
from typing import Protocol

from rich.console import Group
from rich.text import Text

from ctxwatchd.session.view import View
from ctxwatchd.text.clean import one_line, printable
from ctxwatchd.text.figures import short_id, short_tokens
from ctxwatchd.text.screen import COLOURS, bar
from ctxwatchd.text.times import epoch_of, span

_STATE_STYLES = {"crashed": "bold red", "stalled": "yellow", "waiting": "cyan"}
_BAR_CELLS = 10
_FIXED_COLUMNS = 55  # all but the project and branch
_MAX_NAME_COLUMNS = 50
_SHOWN_ENDED = 3


class Trouble(Protocol):
    @property
    def topic(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def path(self) -> str | None: ...


def urgency(view: View) -> tuple[int, float]:
    """Sorts what needs the user first."""
    if view.state == "ended" or view.continued_by:
        return 5, -epoch_of(view.updated)
    needs = (
        view.state == "crashed",
        bool(view.alerts),
        view.level == "danger",
        view.state == "stalled" or view.phase == "asking" or view.cut_short,
        True,
    )
    return needs.index(True), -view.percent


def render_status(
    views: Sequence[View],
    problems: Sequence[Trouble],
    mutes: Mapping[str, float],
    *,
    now: float,
    width: int,
    everything: bool,
) -> Group:
    ordered = sorted(views, key=urgency)
    hidden = 0 if everything else max(0, sum(view.state == "ended" for view in ordered) - _SHOWN_ENDED)
    name_columns = min(max(12, width - _FIXED_COLUMNS), _MAX_NAME_COLUMNS)
    lines = []
    if ordered:
        name = "PROJECT (BRANCH)"[:name_columns].ljust(name_columns)
        lines.append(Text(f"{name} {'AGENT':<11} {'CONTEXT':<16} TURNS LEFT  {'STATE':<7}  NOTE", style="dim"))
    else:
        lines.append(Text("No recent sessions. Start an agent, or try `ctxwatchd demo`."))
    for view in ordered[: len(ordered) - hidden]:
        lines += [
            _figures(view, name_columns, now),
            *_details(view, _distinct_id(view, views), view.id in mutes, width),
        ]
    for line in lines:
        line.truncate(width, overflow="ellipsis")
        line.rstrip()
    if hidden:
        lines.append(Text(f"and {hidden} more that have ended (--all)", style="dim"))
    if "*" in mutes:
        lines.append(Text(f"All notifications are muted for another {span(mutes['*'] - now)}.", style="yellow"))
    for problem in problems:
        where = f" {problem.path}" if problem.path else ""
        lines.append(Text.assemble((f"Degraded, {problem.topic}{where}: ", "yellow"), problem.message))
    return Group(*lines)


def _figures(view: View, name_columns: int, now: float) -> Text:
    project = one_line(printable(PurePosixPath(view.project).name)) if view.project else "(no project)"
    name = Text.assemble((project, "bold"), f" ({view.branch})" if view.branch else "")
    name.truncate(name_columns, overflow="ellipsis", pad=True)
    colour = COLOURS[view.level]
    percent = f"{'~' if view.tokens_source == 'estimated' else ''}{min(round(view.percent), 999)}%"
    left = (
        "-"
        if view.turns_left is None or view.state in ("ended", "crashed")
        else "99+"
        if view.turns_left > 99
        else view.turns_left
    )
    return Text.assemble(
        name,
        f" {view.agent:<11} ",
        bar(view.percent, _BAR_CELLS, colour),
        (f" {percent:>5}", colour),
        f" {left:>10}  ",
        (f"{view.state:<7}", _STATE_STYLES.get(view.state, "")),
        f" {span(now - epoch_of(view.note_saved)) if view.note_saved else '-':>5}",
        style="dim" if view.state == "ended" else "",
    )


def _details(view: View, shown_id: str, muted: bool, width: int) -> Iterator[Text]:
    sizes = f"{short_tokens(view.total)}/{short_tokens(view.limit)} of {short_tokens(view.window)}"
    task = Text.assemble((f"  {shown_id}  ", "dim"), "(muted) " if muted else "", view.task)
    task.truncate(min(width, _FIXED_COLUMNS + _MAX_NAME_COLUMNS) - len(sizes) - 2, overflow="ellipsis", pad=True)
    yield Text.assemble(task, (f"  {sizes}", "dim"), style="dim" if view.state == "ended" else "")
    if view.continued_by:
        yield Text(f"  continued by {short_id(view.continued_by)}", style="dim")
        return
    if view.state == "crashed":
        yield Text(f"  to carry on: ctxwatchd resume {shown_id}", style="red")
    if view.state == "ended":
        return
    for alert in view.alerts[-2:]:
        first, *rest = wrap(alert.summary, max(20, width - 9), max_lines=2, placeholder="…") or [""]
        yield Text.assemble(("  stuck: ", "bold red"), first)
        yield from (Text(f"{'':9}{line}") for line in rest)
    if view.phase == "asking" and view.state == "waiting":
        yield Text("  has a question for you", style="cyan")
    if view.cut_short and view.state == "waiting":
        yield Text("  stopped on an API error or a usage limit", style="yellow")
    if view.usage_missing:
        yield Text("  its replies carry no token figure, so this is an estimate", style="yellow")
    if view.note and view.project and view.note.startswith(f"{view.project}/.memory/"):
        yield Text("  its note is in .memory/, since memory/ would break setuptools' discovery", style="dim")


def _distinct_id(view: View, views: Sequence[View]) -> str:
    length = len(short_id(view.id))
    while length < len(view.id) and any(
        other.id != view.id and other.id.startswith(view.id[:length]) for other in views
    ):
        length += 1
    return view.id[:length]
