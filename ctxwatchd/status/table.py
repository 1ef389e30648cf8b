"""The `status` screen: a row for each thread, and below one that needs the user, why and what to do.

All transcript text goes in as `Text`, never as markup.
"""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import wrap
from typing import NamedTuple, Protocol

from rich.console import Group
from rich.text import Text

from ctxwatchd.session.caveats import CAVEATS
from ctxwatchd.session.outcome import in_words, is_urgent, outcome_of, since, urgency
from ctxwatchd.session.view import View
from ctxwatchd.text.clean import one_line, printable
from ctxwatchd.text.figures import project_name, short_id, short_tokens
from ctxwatchd.text.screen import COLOURS
from ctxwatchd.text.times import span

_STYLES = {"crashed": "bold red", "stuck": "bold red", "error": "bold red", "cut off": "red", "review": "green"}
_HEADINGS = ("OUTCOME", "SINCE", "FILL", "TOKENS", "PROJECT", "AGENT", "ID")
_DROPPED_FIRST = ("TOKENS", "AGENT", "ID", "PROJECT", "FILL", "SINCE")
# A column goes when it would leave less than this for the task.
_TASK_COLUMNS = {"TOKENS": 50, "AGENT": 44, "ID": 36, "PROJECT": 20, "FILL": 12, "SINCE": 8}
_RIGHT_ALIGNED = ("SINCE", "FILL")
_MAX_PROJECT_COLUMNS = 18
_SHOWN_ENDED = 3
_SHORTEST_ID = 8
_GAP = "  "


class Trouble(Protocol):
    @property
    def topic(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def path(self) -> str | None: ...


class Screen(NamedTuple):
    now: float
    width: int
    everything: bool = False
    recaps: Mapping[str, Sequence[tuple[str, str]]] | None = None  # by session id: labels and texts


def render_status(
    views: Sequence[View], problems: Sequence[Trouble], mutes: Mapping[str, float], screen: Screen
) -> Group:
    known = {view.id for view in views}
    ordered = sorted((view for view in views if screen.everything or view.continued_by not in known), key=urgency)
    over = sum(urgency(view)[1] for view in ordered)
    hidden = 0 if screen.everything or screen.recaps is not None else max(0, over - _SHOWN_ENDED)
    shown = ordered[: len(ordered) - hidden]
    ids = {view.id: _distinct_id(view, known) for view in shown}
    rows = [_cells(view, ids[view.id], screen.now) for view in shown]
    widths = _widths(rows, screen)
    heading = {name: Text(name) for name in _HEADINGS}
    nothing = Text("No recent sessions. Start an agent, or try `ctxwatchd demo`.")
    lines = [_row(heading, widths, "TASK", "dim") if shown else nothing]
    for view, cells in zip(shown, rows, strict=True):
        task = "(muted) " * (view.id in mutes) + "(dismissed) " * view.dismissed + view.task
        lines += [_row(cells, widths, task, "dim" * urgency(view)[1]), *_details(view, ids[view.id], screen)]
    for line in lines:
        line.truncate(screen.width, overflow="ellipsis")
        line.rstrip()
    if hidden:
        lines.append(Text(f"and {hidden} more that have ended (--all)", style="dim"))
    if "*" in mutes:
        lines.append(Text(f"All notifications are muted for another {span(mutes['*'] - screen.now)}.", style="yellow"))
    for problem in problems:
        where = f" {problem.path}" if problem.path else ""
        lines.append(Text.assemble((f"Degraded, {problem.topic}{where}: ", "yellow"), problem.message))
    return Group(*lines)


def _cells(view: View, shown_id: str, now: float) -> dict[str, Text]:
    project = Text.assemble(
        (one_line(printable(project_name(view.project))), "bold"), f" ({view.branch})" * bool(view.branch)
    )
    project.truncate(_MAX_PROJECT_COLUMNS, overflow="ellipsis")
    style = _STYLES.get(outcome_of(view), "yellow") if is_urgent(view) else ""
    fill = f"{'~' * (view.tokens_source == 'estimated')}{min(round(view.percent), 999)}%"
    return {
        "OUTCOME": Text(in_words(view, now), style),
        "SINCE": Text(span(now - since(view))),
        "FILL": Text(fill, COLOURS[view.level]),
        "TOKENS": Text(f"{short_tokens(view.total)}/{short_tokens(view.limit)} of {short_tokens(view.window)}", "dim"),
        "PROJECT": project,
        "AGENT": Text(view.agent),
        "ID": Text(shown_id, "dim"),
    }


def _widths(rows: list[dict[str, Text]], screen: Screen) -> dict[str, int]:
    widths = {name: max([len(name), *(row[name].cell_len for row in rows)]) for name in _HEADINGS}
    for name in _DROPPED_FIRST:
        room = screen.width - sum(width + len(_GAP) for width in widths.values())
        if room < _TASK_COLUMNS[name] and not (name == "ID" and screen.everything):
            del widths[name]
    return widths


def _row(cells: Mapping[str, Text], widths: Mapping[str, int], task: str, style: str) -> Text:
    line = Text(style=style)
    for name, width in widths.items():
        padding = " " * (width - cells[name].cell_len)
        line += Text.assemble(*((padding, cells[name]) if name in _RIGHT_ALIGNED else (cells[name], padding)), _GAP)
    return line.append(task)


def _details(view: View, shown_id: str, screen: Screen) -> Iterator[Text]:
    outcome, urgent = outcome_of(view), is_urgent(view)
    reasons = [view.needs_detail] * urgent + [
        alert.summary for alert in view.alerts[-2:] if urgent and view.state != "ended"
    ]
    for reason in filter(None, reasons):
        yield from (Text(f"  {line}") for line in wrap(reason, max(20, screen.width - 2), max_lines=2, placeholder="…"))
    for label, text in (screen.recaps or {}).get(view.id, ()):
        first, *rest = wrap(f"{label}: {text}", max(20, screen.width - 4), max_lines=3, placeholder="…")
        yield Text.assemble((f"  {label}:", "dim"), first[len(label) + 1 :])
        yield from (Text(f"    {line}") for line in rest)
    if urgent or (screen.recaps is not None and not view.continued_by):
        hands_over = outcome in ("crashed", "cut off") or "until" in in_words(view, screen.now)
        yield Text(f"  ctxwatchd {'resume' if hands_over else 'go'} {shown_id}", style="cyan")
    if view.state != "ended" and view.limit_assumed and view.level != "healthy":
        yield Text(f"  its window of {short_tokens(view.window)} is assumed; see gauge.models", style="yellow")
    if view.state != "ended" and view.agent in CAVEATS:
        yield from (Text(f"  {line}", style="dim") for line in wrap(CAVEATS[view.agent], max(20, screen.width - 2)))
    if view.state != "ended" and view.usage_missing:
        yield Text("  its replies carry no token figure, so this is an estimate", style="yellow")


def _distinct_id(view: View, known: set[str]) -> str:
    # An id that begins with a time is shared by more sessions than are listed.
    length = _SHORTEST_ID if view.id[13:15] == "-4" else len(short_id(view.id))
    while length < len(view.id) and any(other != view.id and other.startswith(view.id[:length]) for other in known):
        length += 1
    return view.id[:length]
