"""Writes a state directory with a little of everything, as a fixture for later releases to open.

    unshare -Urm sh -c 'mount -t tmpfs home /home && env -i HOME=/home/dev PATH="$PATH" \
        .venv/bin/python -m tools.state_fixture tests/fixtures/state/NAME'

Run it at each release, into a folder named after the commit; old folders never change.
The private /home keeps the paths in it the same for everyone.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.daemon import Daemon
from tests.support.programs import ctxwatchd, git, wait_for

FAILURE = "FAILED tests/test_cart.py::test_total - AssertionError: 41 != 42\n1 failed in 0.1s"
ACCOUNTS = [f"The {part} is done." for part in ("parser", "buffer", "retry", "progress bar", "manual")]


def main(target: Path) -> None:
    project = Path.home() / "shop"
    project.mkdir(parents=True)
    git(project, "init")
    daemon = Daemon(Path(tempfile.mkdtemp())).start()
    session = Transcript(project, session="11111111-aaaa-4bbb-8ccc-000000000001")
    session.prompt("Add VAT to the cart total. Never edit the generated client.").todos(Write_tests="pending")
    for before in (120_000, 121_000):
        session.turn(tokens=before - 500).compact("The user wants VAT in the cart.", before=before)
    for attempt in range(3):
        session.edit(f"{project}/cart.py", f"rate = {attempt}", f"rate = {attempt + 1}").shell(
            "pytest", FAILURE, code=1
        )
    wait_for(lambda: "stuck" in daemon.topics(session))
    ctxwatchd("save", "--full", "--note", "The rounding is the suspect.", cwd=project)
    ctxwatchd("remember", "Money is kept in integer cents", cwd=project)
    session.overflow()
    wait_for(lambda: "crash" in daemon.topics(session))
    paused = Transcript(project, session="22222222-aaaa-4bbb-8ccc-000000000002").prompt("Make the importer stream.")
    for attempt in range(2):
        paused.edit(f"{project}/importer.py", f"size = {attempt}", f"size = {attempt + 1}")
        paused.shell("python import.py", "ModuleNotFoundError: No module named 'ijson'", code=1)
    paused.shell("pip install ijson").shell("python import.py").reply("It streams now.")
    for account in ACCOUNTS:
        ctxwatchd("save", paused.id, "--full", "--note", account, cwd=project)
    ctxwatchd("remember", "-c", "gotchas", "--at", "db.py:40", "Close the pool before forking", cwd=project)
    ctxwatchd("report", paused.id)
    ctxwatchd("import")
    ctxwatchd("mute", session.id, "--for", "9999d")
    daemon.stop()
    shutil.copytree(state_folder(), target, ignore=shutil.ignore_patterns("*-shm", "*-wal", "daemon.lock"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
