"""`pytest tests/faults/test_kill.py --kills 200` is the long form."""

import json
import random
import signal
import threading
import time
from collections import Counter

from ctxwatchd.project.block import splice
from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.programs import git, wait_for


def test_kill_9_under_load_loses_nothing_tears_nothing_and_repeats_nothing(daemon, project, request):
    chance, done = random.Random(7), threading.Event()
    sessions, turns = [], Counter()
    note = project / "memory/CRASH_CONTEXT.md"

    def load():
        """Five sessions at a time climb the whole ladder, and then make way for new ones."""
        while not done.is_set():
            sessions.extend(batch := [Transcript(project) for _ in range(5)])
            for tokens in range(20_000, 160_000, 2_500):
                for session in batch:
                    session.prompt("Next.").shell(f"make part{tokens}", "ok").reply(tokens=tokens)
                    turns[session.id] += 1
                if done.wait(0.08):
                    return

    writer = threading.Thread(target=load)
    writer.start()
    try:
        for _ in range(request.config.getoption("kills")):
            daemon.start()
            time.sleep(chance.uniform(0, 0.6))  # the random moment; nothing is waited for
            daemon.stop(signal.SIGKILL)

            for path in state_folder().rglob("*.json"):
                json.loads(path.read_bytes())
            if note.exists():
                assert splice(note.read_bytes(), None) == (b"", None)
            assert git(project, "status", "--porcelain") == ""
    finally:
        done.set()
        writer.join()

    daemon.start()
    for session in sessions:
        daemon.session(session, turns=turns[session.id], tool_calls=turns[session.id], tokens=session.tokens)
        if turns[session.id] >= 10 and session in sessions[-100:]:  # a project keeps its newest 200 notes
            wait_for(lambda session=session: daemon.session(session)["note"], "the note")
    daemon.settle()
    told = Counter((event["session"]["id"], event["event"]) for event in daemon.events())
    assert set(told.values()) == {1}
