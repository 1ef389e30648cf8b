import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ctxwatchd.agents.base import Process
from ctxwatchd.agents.claude_code.agent import ClaudeCode
from ctxwatchd.agents.common import processes
from tests.support.claude import Transcript
from tests.support.daemon import backdate

HERE = f"linux:{processes.machine_id()}:{processes.pid_namespace()}" if processes.IS_LINUX else sys.platform
SIGN_OFF = {"type": "cost-state"}


class Client:
    """A real process, with the file that Claude Code would keep for it."""

    def __init__(self, session_id, **fields):
        self.process = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        self.file = Path.home() / f".claude/sessions/{self.process.pid}.json"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.fields = {
            "pid": self.process.pid,
            "procStart": processes.start_of(self.process.pid),
            "startedAt": int(time.time() * 1000) + 1,
            "pidDomain": HERE,
        }
        self.write(sessionId=session_id, **fields)

    def write(self, **fields):
        self.fields |= fields
        self.file.write_text(json.dumps({key: value for key, value in self.fields.items() if value is not None}))

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def leave(self):
        self.file.unlink()
        self.kill()


@pytest.fixture
def session():
    return Transcript().prompt("Fix the cart.").call("Bash", {"command": "make"})


@pytest.fixture
def launch(session):
    clients = []

    def launch(session_id=session.id, **fields):
        clients.append(Client(session_id, **fields))
        return clients[-1]

    yield launch
    for client in clients:
        if client.process.returncode is None:
            client.kill()


@pytest.fixture
def look(session):
    """Asks as the daemon does. The answer must hold when asked again."""
    last = Process()

    def look():
        nonlocal last
        first = ClaudeCode().process(session.path, session.id, last)
        last = ClaudeCode().process(session.path, session.id, first)
        assert last == first
        return last.state

    return look


BARE = {"procStart": None, "startedAt": None, "pidDomain": None}
each_generation = pytest.mark.parametrize("fields", [{}, {"pidDomain": None}, BARE])


@each_generation
def test_a_pid_seen_alive_then_dead_with_its_file_left_died(launch, look, fields):
    client = launch(**fields)
    assert look() == "running"
    client.kill()
    assert look() == "died"
    client.file.unlink()
    assert look() == "died"


@each_generation
def test_a_clean_exit_is_no_crash_beside_other_clients(session, launch, look, fields):
    launch("other", **fields)
    client = launch(**fields)
    os.utime(session.path, (time.time() + 1,) * 2)
    assert look() == "running"
    client.leave()
    assert look() == "exited"


def test_clear_ends_the_old_session_whatever_befalls_the_process(launch, look):
    client = launch()
    look()
    client.write(sessionId="cleared")
    client.kill()
    assert look() == "exited"


def test_clear_ends_the_old_session_while_the_process_runs(launch, look):
    client = launch()
    look()
    client.write(sessionId="cleared")
    assert look() == "exited"


def test_a_crash_is_found_without_having_seen_the_process(session, launch):
    launch().kill()
    assert session.survey().view.state == "crashed"


@pytest.mark.parametrize("domain", [None, f"linux:{processes.machine_id()}:pid:[1]", "linux:elsewhere:pid:[2]"])
def test_a_pid_that_was_never_ours_to_see_is_no_crash(launch, look, domain):
    launch(pidDomain=domain).kill()
    assert look() == "unknown"


def test_a_containers_pid_is_not_taken_for_the_same_number_here(launch, look):
    client = launch(pidDomain="linux:elsewhere:pid:[2]")
    assert look() == "unknown"
    client.kill()
    assert look() == "unknown"


@pytest.mark.skipif(not processes.IS_LINUX, reason="procStart is only understood on Linux")
def test_a_reused_pid_does_not_hide_a_crash(launch, look):
    launch(procStart="1")
    assert look() == "died"


def test_on_macos_a_process_younger_than_its_file_is_another(launch, look, monkeypatch):
    launch(procStart=None, startedAt=int((time.time() - 600) * 1000))
    monkeypatch.setattr(processes, "IS_LINUX", False)

    assert look() == "died"


@each_generation
def test_a_resume_runs_again_and_the_old_leftover_does_not_spoil_its_clean_exit(session, launch, look, fields):
    first = launch(**fields)
    look()
    first.kill()
    assert look() == "died"
    second = launch(**fields)
    assert look() == "running"
    session.turn()
    second.leave()
    assert look() == "exited"


def test_an_old_leftover_is_no_crash_once_a_later_client_signed_off(session, launch, look):
    launch().kill()
    session.turn().raw(SIGN_OFF)
    assert look() == "exited"


def test_a_run_that_was_over_before_the_first_look_has_exited(session, launch, look):
    launch().leave()
    assert look() == "unknown"
    backdate(session.result().reply().raw(SIGN_OFF).path, 2)
    assert look() == "exited"
    session.prompt("Now the tax.")
    assert look() == "unknown"


def test_an_earlier_sign_off_does_not_hide_a_crash(session, launch, look):
    session.result().reply().raw(SIGN_OFF).prompt("Now the tax.")
    launch().kill()
    assert look() == "died"


@pytest.mark.parametrize(
    ("ending", "state"),
    [
        (lambda session: session, "died"),
        (lambda session: session.result("ok"), "died"),
        (lambda session: session.result("ok").reply().prompt("Now the tax."), "died"),
        (lambda session: session.result("ok").reply(), "exited"),
        (lambda session: session.result("no").prompt("[Request interrupted by user for tool use]"), "exited"),
        (lambda session: session.raw(SIGN_OFF).result("Exit code 137", error=True), "exited"),
    ],
)
def test_a_leftover_swept_before_we_looked_is_told_by_the_transcripts_end(session, launch, look, ending, state):
    client = launch()
    look()
    ending(session)
    client.kill()
    launch("next")
    client.file.unlink()
    assert look() == state


def test_work_by_a_client_that_we_cannot_see_reopens_a_crashed_session(session, launch, look):
    client = launch()
    look()
    client.kill()
    assert look() == "died"
    session.raw({"type": "ai-title", "aiTitle": "Cart"})
    assert look() == "died"
    session.prompt("Carry on.")
    assert look() == "unknown"


def test_a_half_written_file_changes_nothing(launch, look):
    client = launch()
    look()
    client.file.write_text('{"pid":')
    assert look() == "running"


def test_rubbish_in_the_folder_is_passed_over(launch, look):
    folder = launch().file.parent
    (folder / "1.json").mkdir()
    os.mkfifo(folder / "2.json")
    (folder / "3.json").write_text('{"sessionId": [], "procStart": {}, "pidDomain": 4, "startedAt": "x"}')
    (folder / "notes.json").write_bytes(b"\xff")
    assert look() == "running"


def test_without_the_folder_nothing_is_known(look):
    assert look() == "unknown"
