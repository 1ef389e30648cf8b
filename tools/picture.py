"""Makes the README's picture: what `ctxwatchd status` prints for five invented sessions that the real daemon reads.

.venv/bin/python tools/picture.py docs/status.svg
"""

import html
import itertools
import json
import sys
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from rich.console import Console
from rich.style import Style
from rich.text import Text

from ctxwatchd.agents.claude_code.invented import InventedSession
from ctxwatchd.demo.sandbox import Sandbox, sandbox

COLUMNS = 96
CELL_WIDTH, LINE_HEIGHT, MARGIN = 9, 21, 18
FONTS = "ui-monospace, 'SF Mono', Menlo, Consolas, 'DejaVu Sans Mono', 'Liberation Mono', monospace"
BACKGROUND, FOREGROUND = "#16181d", "#dde1e6"
COLOURS = {"red": "#ff7a72", "green": "#69d18a", "yellow": "#ecc454", "cyan": "#62cfe0"}
FAILURE = "FAILED tests/test_vat.py::test_sum - assert 1189 == 1190\n1 failed, 11 passed in 0.4s"


def worktree(box: Sandbox, branch: str) -> Path:
    main = box.home / "shop"
    if not main.exists():
        main.mkdir()
        box.git("init", "--quiet", "--initial-branch=main", cwd=main)
        box.git("-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit", "--allow-empty", "-m.", cwd=main)
    if branch == "main":
        return main
    folder = box.home / "worktrees" / branch / "shop"
    if box.git("worktree", "add", "-b", branch, str(folder), cwd=main) is None:
        sys.exit("git cannot add a worktree")
    return folder


def claude(box: Sandbox, branch: str, task: str, sizes: range) -> InventedSession:
    session = InventedSession(box.home, worktree(box, branch), branch)
    for turn, session.tokens in enumerate(sizes):
        session.prompt("Go on." if turn else task)
        session.edit(f"{branch}.py", f"step = {turn}", f"step = {turn + 1}")
        session.say("That step is done.", ends_turn=True)
    return session


def codex(box: Sandbox, branch: str, task: str, sizes: range) -> str:
    session_id = str(uuid.uuid4())
    header = {"id": session_id, "cwd": str(worktree(box, branch)), "source": "cli", "git": {"branch": branch}}
    records = [("session_meta", header), ("turn_context", {"model": "gpt-5-codex"})]
    for turn, tokens in enumerate(sizes):
        usage = {"last_token_usage": {"input_tokens": tokens, "total_tokens": tokens}, "model_context_window": 258_400}
        events = [
            {"type": "task_started"},
            {"type": "user_message", "message": "Go on." if turn else task},
            {"type": "token_count", "info": usage},
        ]
        records += [("event_msg", event) for event in events]
    path = box.home / ".codex/sessions/2026/01/05" / f"rollout-2026-01-05T10-00-00-{session_id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    now = datetime.now(UTC).isoformat()
    lines = (json.dumps({"timestamp": now, "type": kind, "payload": payload}) for kind, payload in records)
    path.write_text("".join(f"{line}\n" for line in lines))
    return session_id


def status_of_five_sessions(box: Sandbox) -> str:
    crashed = claude(box, "search", "Move product search to the new index", range(30_000, 120_000, 11_000))
    process = box.start_stand_in()
    crashed.run_as(process.pid)
    crashed.prompt("Go on.")
    box.view(crashed.id, "the process", lambda view: view.pid and view.state == "working")
    process.kill()
    process.wait()
    stuck = claude(box, "vat", "Add VAT to the checkout totals", range(24_000, 97_000, 8_000))
    stuck.prompt("Go on.")
    for attempt in range(3):
        stuck.edit("vat.py", f"digits = {attempt}", f"digits = {attempt + 1}")
        stuck.shell("pytest", FAILURE, fails=True)
    full = codex(box, "oauth", "Replace password login with OAuth", range(40_000, 215_000, 12_000))
    waiting = claude(box, "main", "Update the changelog for the release", range(20_000, 42_000, 4_000))
    waiting.run_as(box.start_stand_in().pid)
    waiting.prompt("Go on.")
    waiting.ask_permission("git push --tags")
    limited = claude(box, "flaky-ci", "Find out why the browser tests time out", range(21_000, 90_000, 13_000))
    limited.prompt("Go on.")
    limited.hit_limit(f"{(datetime.now(UTC).astimezone().hour + 3) % 24}:00")

    box.view(crashed.id, "the crash", lambda view: view.state == "crashed" and view.note)
    box.view(stuck.id, "the alert", lambda view: view.alerts and view.note)
    box.view(full, "danger", lambda view: view.level == "danger" and view.note)
    box.view(waiting.id, "the prompt", lambda view: view.needs == "permission" and view.needs_detail)
    box.view(limited.id, "the limit", lambda view: view.resets_at)
    return box.ctxwatchd("status", cwd=box.home, COLUMNS=str(COLUMNS), FORCE_COLOR="1", TERM="xterm-256color")


def shapes(line: Text, row: int) -> Iterator[str]:
    """Each word is pinned to its cells, so that the reader's font cannot shift a column."""
    console, top = Console(), MARGIN + row * LINE_HEIGHT

    def look(column: int) -> tuple[str, Style]:
        char = line.plain[column]
        return char if char == " " else "word", line.get_style_at_offset(console, column)

    for (kind, style), run in itertools.groupby(range(len(line)), look):
        columns = list(run)
        left, width = MARGIN + columns[0] * CELL_WIDTH, len(columns) * CELL_WIDTH
        name = ("black", "red", "green", "yellow", "blue", "magenta", "cyan")[style.color.number] if style.color else ""
        paint = f' fill="{COLOURS[name]}"' if name else ""
        if kind == "word":
            paint += ' opacity=".62"' * bool(style.dim) + ' font-weight="bold"' * bool(style.bold)
            word = html.escape(line.plain[columns[0] : columns[-1] + 1])
            yield f'<text x="{left}" y="{top + 15}" textLength="{width}"{paint}>{word}</text>'


def picture(output: str) -> str:
    lines = Text.from_ansi(f"$ ctxwatchd status\n{output.rstrip()}").split(allow_blank=True)
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
            f' role="img" fill="{FOREGROUND}" font-family="{FONTS}" font-size="15">',
            "<title>ctxwatchd status: five sessions in worktrees, the most urgent first</title>",
            f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
            *("".join(shapes(line, row)) for row, line in enumerate(lines)),
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with sandbox() as running:
        Path(sys.argv[1]).write_text(picture(status_of_five_sessions(running)), "utf-8")
