"""Every agent at once, found and followed by the real daemon."""

import json
import os
import sqlite3
import time
from contextlib import closing

import pytest

from tests.support import codex
from tests.support.daemon import Daemon
from tests.support.recordings import NAMES, Reading, append, install


@pytest.fixture
def daemon(tmp_path):
    daemon = Daemon(tmp_path)
    yield daemon.start()
    daemon.stop()


def test_sessions_of_all_file_based_agents_appear_while_it_runs(daemon):
    names = [name for name in NAMES if ("twelve" in name or "cursor" in name) and not name.startswith("opencode")]
    paths = [install(name) for name in names]
    for path in paths:
        os.utime(path)

    for view in (Reading(path).view for path in paths):
        daemon.session(view.id, agent=view.agent, turns=view.turns, tokens=view.tokens)


def test_a_codex_revert_takes_over_from_the_file_that_it_abandons(daemon):
    first = codex.rollout(codex.prompt("One"), codex.reply("Done"), codex.count(20_000))
    base = {"thread_id": "T1", "end_byte_offset": first.stat().st_size}
    append(first, codex.prompt("Two"), codex.reply("Done"), codex.count(90_000))
    daemon.session("T1", tokens=90_000)

    second = codex.rollout(name="T1_R2", history_base=base)

    daemon.session("T1", tokens=20_000, transcript=str(second))


def test_an_opencode_session_is_followed_while_its_writer_holds_the_database(daemon):
    now = int(time.time() * 1000)
    with closing(sqlite3.connect(install("opencode/1.19.5-fail"), isolation_level=None)) as database:
        [(session,)] = database.execute("UPDATE session SET time_updated = ? RETURNING id", (now,))
        daemon.session(session, agent="opencode", tokens=25_120)

        reply = {"role": "assistant", "time": {"completed": now}, "tokens": {"input": 60_000, "output": 5}}
        newest = "(SELECT max(time_created) + 1 FROM message)"
        database.execute(f"INSERT INTO message VALUES ('msg_x', ?, {newest}, ?, ?)", (session, now, json.dumps(reply)))

        daemon.session(session, tokens=60_005)
