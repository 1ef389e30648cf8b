"""The peer: ccusage, offline, and cut off from the network where the system allows it."""

import json
import subprocess
from functools import cache
from pathlib import Path
from statistics import median

from benchmarks.home import BenchmarkError, Home, Run
from benchmarks.transcripts import MODEL, Transcript

_RUNS = 5
_NO_NETWORK = ("unshare", "--map-root-user", "--net")


def version(program: Path, home: Home) -> str:
    number = _run(program, home, ["--version"]).stdout.split()[-1]
    return f"ccusage {number}, offline{' and without a network' if _isolation() else ''}."


def refresh_cpu(program: Path, home: Home, transcript: Transcript) -> float:
    """Seconds for one status line after a turn. Its cache is off, since a new turn would void it."""
    payload = json.dumps(status_line_payload(transcript))
    runs = [_run(program, home, ["statusline", "--offline", "--no-cache"], payload) for _ in range(_RUNS)]
    if f"{transcript.reported:,}" not in runs[-1].stdout:
        raise BenchmarkError(f"ccusage did not show the session's size: {runs[-1].stdout.strip()[:200]}")
    return median(run.cpu for run in runs)


def history_cpu(program: Path, home: Home) -> float:
    runs = [_run(program, home, ["claude", "daily", "--offline", "--json"]) for _ in range(_RUNS)]
    if not json.loads(runs[-1].stdout)["daily"]:
        raise BenchmarkError("ccusage found no usage")
    return median(run.cpu for run in runs)


def status_line_payload(transcript: Transcript) -> dict[str, object]:
    return {
        "session_id": transcript.id,
        "transcript_path": str(transcript.path),
        "cwd": str(transcript.project),
        "model": {"id": MODEL, "display_name": "Opus 4.6"},
        "workspace": {"current_dir": str(transcript.project), "project_dir": str(transcript.project)},
    }


def _run(program: Path, home: Home, arguments: list[str], stdin: str = "") -> Run:
    return home.run([*_isolation(), program, *arguments], stdin, TMPDIR=str(home.path))


@cache
def _isolation() -> tuple[str, ...]:
    try:
        subprocess.run([*_NO_NETWORK, "true"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ()
    return _NO_NETWORK
