"""Liveness, with real processes standing in for the clients."""

import json
import subprocess
import sys

import pytest

from ctxwatchd.agents.base import Process
from ctxwatchd.agents.registry import AGENTS
from tests.support import codex
from tests.support.recordings import append, install

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
HOLD = """
import fcntl, sys
if len(sys.argv) > 2:
    lock = open(sys.argv[2], "w")
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def client():
    started = []

    def start(name, *lock):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen([sys.executable, "-c", HOLD, name, *lock], **pipes))
        assert started[-1].stdout.readline()
        return started[-1]

    yield start
    for process in started:
        kill(process)


def kill(process):
    with process:
        process.kill()


def watcher(agent, path, session_id="T1"):
    last = Process()

    def look():
        nonlocal last
        last = AGENTS[agent].process(path, session_id, last)
        return last.state

    return look


@pytest.fixture
def lock(home):
    (home / ".codex/thread-writer-locks").mkdir(parents=True)
    return home / ".codex/thread-writer-locks/T1.lock"


@linux_only
@pytest.mark.parametrize(
    ("ending", "state"),
    [([], "died"), ([codex.event("task_complete")], "exited"), ([codex.event("turn_aborted")], "exited")],
)
def test_codex_has_crashed_only_if_its_writer_dies_in_mid_turn(ending, state, client, lock):
    writer = client("codex", lock)
    look = watcher("codex", codex.rollout(codex.prompt("Go"), *ending))
    assert look() == "running"

    kill(writer)

    assert (look(), look()) == (state, state)


@linux_only
def test_codex_runs_again_when_it_is_resumed(client, lock):
    writer, path = client("codex", lock), codex.rollout(codex.prompt("Go"))
    look = watcher("codex", path)
    look()
    kill(writer)
    assert look() == "died"

    client("codex", lock)
    append(path, codex.prompt("Go on"))

    assert look() == "running"


@linux_only
def test_a_server_that_unloads_a_thread_has_not_crashed(client, lock):
    client("codex", lock)
    look = watcher("codex", codex.rollout(codex.prompt("Go")))
    look()

    lock.unlink()

    assert look() == "exited"


def test_a_lock_whose_holder_was_never_seen_is_no_crash(lock):
    lock.touch()

    assert watcher("codex", codex.rollout(codex.prompt("Go")))() == "unknown"


def test_an_archived_codex_session_is_over():
    assert watcher("codex", install("codex/0.177.3-interrupt-steer-overflow"))() == "exited"


@pytest.mark.parametrize(("lines", "state"), [(7, "died"), (31, "exited")])
def test_copilot_has_crashed_if_it_leaves_its_marker_in_mid_turn(lines, state, client):
    path, writer = install("copilot/1.0.102-fail"), client("copilot")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:lines]))
    path.with_name(f"inuse.{writer.pid}.lock").touch()
    look = watcher("copilot", path)
    assert look() == "running"

    kill(writer)

    assert look() == state


@linux_only
def test_a_marker_with_the_pid_of_another_program_is_no_evidence(client):
    path = install("copilot/1.0.102-fail")
    path.with_name(f"inuse.{client('editor').pid}.lock").touch()

    assert watcher("copilot", path)() == "unknown"


@pytest.mark.parametrize(("lines", "state"), [(4, "unknown"), (None, "exited")])
def test_qwen_is_never_called_crashed_since_an_interrupt_looks_the_same(lines, state, client):
    path, writer = install("qwen/0.24.4-fail"), client("qwen")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:lines]))
    path.with_suffix(".runtime.json").write_text(json.dumps({"pid": writer.pid}))
    look = watcher("qwen", path)
    assert look() == "running"

    kill(writer)

    assert look() == state
