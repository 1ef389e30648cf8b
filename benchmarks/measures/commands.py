"""The commands that run at every prompt or tool call, against a Python that does nothing."""

import json
import sys
from collections.abc import Iterator, Mapping
from statistics import median
from typing import NamedTuple

from benchmarks.ccusage import status_line_payload
from benchmarks.home import PROGRAM, BenchmarkError, Home, temporary_home
from benchmarks.options import SESSIONS, Options
from benchmarks.rig import running_daemon
from benchmarks.table import Row
from benchmarks.transcripts import Transcript

_RUNS = 50
_MAX_RATIO = 3
_HEAVY = frozenset(("click", "pydantic", "psutil", "rich"))
_SESSION_BYTES = 100_000


class _Case(NamedTuple):
    name: str
    arguments: list[str]
    payload: Mapping[str, object]
    says: str = ""  # part of the expected output; empty if there must be none


def measure(options: Options) -> Iterator[Row]:
    with temporary_home() as home:
        sessions = [home.session(_SESSION_BYTES, running=True) for _ in range(SESSIONS)]
        with running_daemon(home) as daemon:
            daemon.catch_up(sessions)
            for case in _cases(sessions[0]):
                yield _row(home, case, options.scaled(_RUNS))


def _cases(session: Transcript) -> list[_Case]:
    window = {"context_window": {"context_window_size": 200_000}}
    known = {"session_id": session.id, "transcript_path": str(session.path), "cwd": str(session.project)}
    tool = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {"stdout": "cart.py\n" * 250}}
    after_tool = {**known, **tool, **window, "hook_event_name": "PostToolUse"}
    new = {"session_id": "new", "transcript_path": str(session.path.with_name("new.jsonl"))}
    start = {**known, **new, "hook_event_name": "SessionStart", "source": "startup"}
    return [
        _Case("`hook` after a tool call, nothing to say", ["hook", "claude-code"], after_tool),
        _Case("`hook` at session start, nothing to say", ["hook", "claude-code"], start),
        _Case("`init bash`", ["init", "bash"], {}, "CTXWATCHD_PROMPT"),
        _Case("`statusline`", ["statusline"], {**status_line_payload(session), **window}, "ctx "),
    ]


def _row(home: Home, case: _Case, runs: int) -> Row:
    command, stdin = [str(PROGRAM), *case.arguments], json.dumps(case.payload)
    trace = home.run(command, stdin, PYTHONPROFILEIMPORTTIME="1").stderr
    heavy = sorted(_HEAVY & {line.rpartition("|")[2].strip() for line in trace.splitlines()})
    ours, bare = [], []
    for _ in range(runs):
        run = home.run(command, stdin)
        if run.stderr or (case.says not in run.stdout if case.says else run.stdout):
            raise BenchmarkError(f"{case.name} answered: {run.stdout[:200]} {run.stderr[:200]}")
        ours.append(run.cpu)
        bare.append(home.run([sys.executable, "-c", "pass"]).cpu)
    ratio = median(ours) / median(bare)
    figure = f"{ratio:.2f}x ({median(ours) * 1e3:.0f} ms)" + (f"; imports {', '.join(heavy)}" if heavy else "")
    target = f"At most {_MAX_RATIO}x `python -c pass`, no heavy import"
    return Row(case.name, figure, target, ratio <= _MAX_RATIO and not heavy)
