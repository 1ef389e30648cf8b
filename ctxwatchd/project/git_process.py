"""Runs git as a guest: it takes no lock, fetches nothing, and starts no program that the repository names."""

import os
import select
import subprocess
import time
from collections.abc import Sequence

MAX_OUTPUT_BYTES = 1 << 20
_HARMLESS = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "protocol.allow=never", "log.showSignature=false")


def run_git(project: str, arguments: Sequence[str], seconds: float, settings: Sequence[str] = ()) -> str | None:
    """Its output, cut at `MAX_OUTPUT_BYTES`; None if it fails or is not installed. Raises TimeoutError."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    options = [word for setting in (*_HARMLESS, *settings) for word in ("-c", setting)]
    try:
        git = subprocess.Popen(
            ["git", "--no-optional-locks", *options, "-C", project, *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except FileNotFoundError:
        return None
    with git:
        try:
            output = _read(git.stdout.fileno() if git.stdout else -1, time.monotonic() + seconds)
            return os.fsdecode(output) if len(output) >= MAX_OUTPUT_BYTES or not git.wait(seconds) else None
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        finally:
            git.kill()


def _read(pipe: int, deadline: float) -> bytes:
    output, waiting = b"", select.poll()
    waiting.register(pipe, select.POLLIN)
    while len(output) < MAX_OUTPUT_BYTES:
        if not waiting.poll(max(0.0, deadline - time.monotonic()) * 1000):
            raise TimeoutError
        if not (more := os.read(pipe, MAX_OUTPUT_BYTES - len(output))):
            break
        output += more
    return output
