"""Keeps every test away from the real home, its agents and its desktop."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

_INHERITED = (
    *(
        "XDG_",
        "CLAUDE",
        "CODEX_",
        "GEMINI_",
        "QWEN_",
        "PI_",
        "COPILOT_",
        "OPENCODE_",
        "KIMI_",
        "CURSOR_",
        "ANTHROPIC_",
        "OPENAI_",
    ),
    *("DBUS_", "CTXWATCHD_", "CTX_", "DISABLE_", "GIT_CONFIG", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "WSL"),
    *(
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "NOTIFY_SOCKET",
        "WATCHDOG_",
        "TMUX",
        "ZDOTDIR",
        "NO_COLOR",
        "FORCE_COLOR",
        "COLUMNS",
    ),
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile("fuzz", deadline=None, database=None, max_examples=3_000)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=12, help="how often the kill -9 test kills the daemon")


def pytest_configure(config):
    """Covers collection and fixtures of wider scope too."""
    for name in [name for name in os.environ if name.startswith(_INHERITED)]:
        del os.environ[name]
    os.environ["HOME"] = folder = tempfile.mkdtemp(prefix="ctxwatchd-tests-")
    os.environ["TZ"] = "UTC"
    # On a Mac these would show real notifications and load real services.
    (stand_ins := Path(folder, "bin")).mkdir()
    for name in ("osascript", "terminal-notifier", "launchctl") if sys.platform == "darwin" else ():
        if name != "terminal-notifier" or shutil.which(name):
            (stand_ins / name).write_text("#!/bin/sh\necho 'not in a test' >&2\nexit 1\n")
            (stand_ins / name).chmod(0o755)
    os.environ["PATH"] = f"{stand_ins}{os.pathsep}{os.environ['PATH']}"
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


@pytest.fixture
def tmux_folder():
    """Apart from the home, as a socket's path must be short."""
    with tempfile.TemporaryDirectory(prefix="tmux-") as folder:
        yield Path(folder)


@pytest.fixture(autouse=True)
def home(tmp_path, tmux_folder, monkeypatch) -> Path:
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    # Without this, a client would find the real session bus at its usual place.
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={folder}/no-bus")
    monkeypatch.setenv("TMUX_TMPDIR", str(tmux_folder))  # likewise, the real tmux server
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def project(home) -> Path:
    """An empty git repository in the temporary home."""
    from tests.support.programs import require

    folder = home / "shop"
    folder.mkdir()
    subprocess.run([require("git"), "init", "-q", "-b", "main", folder], check=True)
    return folder


@pytest.fixture
def daemon(home, tmp_path):
    """Not started yet. Whatever the test does, it must log no fault of its own."""
    from tests.support.daemon import Daemon

    runner = Daemon(tmp_path)
    yield runner
    if runner.process:
        runner.process.kill()
        runner.process.wait()
        log = runner.log_file.read_text()
        assert not any(sign in log for sign in ("Traceback", '"internal"', "line_failed")), log
