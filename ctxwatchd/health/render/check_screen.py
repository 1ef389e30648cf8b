"""The health check on one screen. Text from a transcript goes in as `Text`, so it is never read as markup."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from ctxwatchd.health.check import Check, FileRead
from ctxwatchd.session.view import View
from ctxwatchd.text.clean import clip, one_line, printable
from ctxwatchd.text.figures import counted, percent, project_name, short_id, tail, turns
from ctxwatchd.text.screen import COLOURS, bar, heading, labelled

_MAX_FILES = 4
_MAX_FACTS = 5
_PATH_WIDTH = 36
_MIN_PATH_WIDTH = 12
_FIGURES_WIDTH = 18  # the indent, and the columns of tokens and percent
_GAUGE_TEXT_WIDTH = 44
_BAR_WIDTH = 24
_SOURCES = {
    "setting": "your setting",
    "transcript": "from the transcript",
    "agent-setting": "the agent's setting",
    "learned": "learned from use",
    "table": "usual for this model",
    "default": "assumed",
}


def check_screen(view: View, check: Check, *, basis: int, width: int) -> RenderableType:
    colour, approximate = COLOURS[view.level], "~" if view.estimated_from else ""
    gauge = Text.assemble(
        bar(view.percent, max(5, min(_BAR_WIDTH, width - _GAUGE_TEXT_WIDTH)), colour),
        (f"  {approximate}{view.percent:.0f}% {view.level}", f"bold {colour}"),
        f"  {approximate}{view.total:,} of {basis:,} tokens",
    )
    sizes = f"window {view.window:,} · limit {view.limit:,} ({_SOURCES[view.limit_source]})"
    if view.model:
        sizes = f"{view.model} · {sizes}"
    lines: list[RenderableType] = []
    if view.id:
        project = view.project and printable(view.project)
        lines.append(heading(project_name(project), view.branch, view.agent, short_id(view.id)))
    lines += [Text(sizes, "dim"), "", gauge, ""]
    if check.parts:
        lines += [_table(view, check, basis, width), ""]
    return Group(*lines, labelled(_verdict(view, check, width)))


def _table(view: View, check: Check, basis: int, width: int) -> Table:
    assert check.parts
    parts = check.parts
    table = Table(
        Column(no_wrap=True),
        *(Column(justify="right", no_wrap=True) for _ in range(2)),
        box=None,
        show_header=False,
        pad_edge=False,
    )

    def add(name: str, tokens: int) -> None:
        table.add_row(name, f"{tokens:,}", percent(100 * tokens / basis))

    add("System overhead", parts.system_overhead)
    add("Conversation", parts.conversation)
    add("Large file reads", parts.large_reads)
    shown = check.large_files if len(check.large_files) <= _MAX_FILES + 1 else check.large_files[:_MAX_FILES]
    for file in shown:
        table.add_row(
            Text(f"  {_described(file, view.project, width - _FIGURES_WIDTH)}"), f"{file.tokens:,}", style="dim"
        )
    if rest := check.large_files[len(shown) :]:
        table.add_row(f"  {len(rest)} more files", f"{sum(file.tokens for file in rest):,}", style="dim")
    add("Other tool calls", parts.other_tools)
    table.add_row("Total", f"{view.total:,}", percent(view.percent), style="bold")
    table.add_row("Remaining", f"{check.remaining:,}", percent(max(0, 100 - round(view.percent))))
    return table


def _described(file: FileRead, project: str | None, width: int) -> str:
    name = one_line(file.path or "a file").removeprefix(f"{project}/")
    details = [counted(file.lines, "line")] if file.lines else []
    if file.reads > 1:
        details.append(f"{file.reads} reads")
    after = f" ({', '.join(details)})" if details else ""
    return clip(tail(name, max(_MIN_PATH_WIDTH, min(_PATH_WIDTH, width - len(after)))) + after, max(1, width))


def _room(view: View, check: Check) -> str:
    if not check.remaining:
        return "None."
    left, reads = view.turns_left or 0, check.large_reads_left
    fits = [turns(left, "normal ")] * bool(left) + [counted(reads, "large read")] * bool(reads)
    return f"About {', or '.join(fits)}." if fits else "Less than a large read."


def _verdict(view: View, check: Check, width: int) -> Iterator[tuple[str, Text]]:
    yield "Room", Text(_room(view, check))
    advice = check.advice
    raised = f"{advice.level.capitalize()}. " if advice.level != view.level else ""
    yield "Advice", Text.assemble((raised, f"bold {COLOURS[advice.level]}"), (advice.text, "bold"))
    if facts := check.dropped_facts:
        listed = [f"- {clip(one_line(fact), max(20, width - 12))}" for fact in facts[:_MAX_FACTS]]
        if len(facts) > _MAX_FACTS:
            listed.append(f"and {len(facts) - _MAX_FACTS} more, which --json lists")
        yield "Dropped", Text("\n".join(["The last compaction's summary left out:", *listed]))
    if check.project_warning:
        yield "Project", Text(check.project_warning)
    for index, caveat in enumerate(check.caveats):
        yield "" if index else "Note", Text(caveat, "dim")
