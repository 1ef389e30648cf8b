"""Runs real programs, and waits on conditions."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
CTXWATCHD = str(Path(sys.executable).with_name("ctxwatchd"))
PATIENCE_SECONDS = 60  # only ever spent by a test that fails


def missing(reason):
    """Skips for a newcomer, and fails in CI, which must install all that tests need."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require(program):
    return shutil.which(program) or missing(f"{program} is not installed")


def ctxwatchd(*arguments, status=0, **options):
    """Runs the installed command and checks its exit status."""
    options.setdefault("input", "")
    done = subprocess.run([CTXWATCHD, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def wait_for(condition, what=""):
    """The condition's first true value. A file that is not there yet counts as false."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except FileNotFoundError:
            pass
        time.sleep(0.02)
    raise AssertionError(f"never happened: {what or condition}")


def git(project, *arguments):
    command = [require("git"), "-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-C", project, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
