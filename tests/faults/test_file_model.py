"""Whatever happens to a transcript, and whenever the daemon looks, it ends where one clean read does."""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.daemon.finder import Finder
from ctxwatchd.daemon.problems import Problems
from ctxwatchd.daemon.schedule import Schedule
from ctxwatchd.daemon.tracker import Tracker
from ctxwatchd.reading.reader import Reader
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Watch
from ctxwatchd.storage.database import Store
from ctxwatchd.tailing import lines
from tests.support.claude import Transcript

SETTINGS = Settings(watch=Watch(poll=True))
WORK = [
    lambda script: script.turn("Größe: 日本語 😀 never drop the table.", tokens=script.tokens + 900),
    lambda script: script.edit("/shop/cärt.py", str(script.lines), "x").shell("pytest", "FAILED t.py::test_ü", code=1),
    lambda script: script.todos(Ship_it="pending"),
    lambda script: script.compact("Zusammenfassung ✓"),
    lambda script: script.raw(b'{"type": "user", "torn'),
]


class Files(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        os.environ["HOME"] = self.home = tempfile.mkdtemp(dir=Files.scratch)
        self.script = Transcript(path=Path(self.home, "script")).turn("Start.")
        self.path = Transcript(session=self.script.id).path
        self.played, self.clock = 0, time.time_ns()
        self.store = None
        self.restart()

    def touch(self):
        self.clock += 1_000_000  # file systems keep coarser time than this test runs in
        os.utime(self.path, ns=(self.clock, self.clock))

    def unplayed(self):
        # Not escaped, so that a piece can end inside a character.
        def plain(line):
            return json.dumps(json.loads(line), ensure_ascii=False).encode() if line.endswith(b"}") else line

        return b"\n".join(map(plain, self.script.path.read_bytes().split(b"\n")))[self.played :]

    @rule(work=st.sampled_from(WORK), size=st.integers(1, 3_000))
    def append(self, work, size):
        work(self.script)
        piece = self.unplayed()[:size]
        self.played += len(piece)
        with self.path.open("ab") as file:
            file.write(piece)
        self.touch()

    @precondition(lambda self: self.path.exists())
    @rule(share=st.floats(0, 1))
    def truncate(self, share):
        os.truncate(self.path, int(self.path.stat().st_size * share))
        self.touch()

    @precondition(lambda self: self.path.exists())
    @rule(by_rename=st.booleans())
    def replace(self, by_rename):
        fresh = Transcript(path=Path(self.home, "fresh"), tokens=self.script.tokens + 7).turn("Again.").path
        content = fresh.read_bytes() + self.path.read_bytes()
        (fresh if by_rename else self.path).write_bytes(content)
        fresh.replace(self.path) if by_rename else fresh.unlink()
        self.touch()

    @precondition(lambda self: self.path.exists())
    @rule(folder=st.sampled_from("ab"))
    def rename(self, folder):
        (target := self.path.parents[1] / folder).mkdir(exist_ok=True)
        self.path = self.path.rename(target / self.path.name)

    @rule()
    def delete(self):
        self.path.unlink(missing_ok=True)

    @rule()
    def restart(self):
        if self.store:
            self.store.close()
        self.store, problems = Store(store_text=True), Problems()
        self.tracker = Tracker(self.store, SETTINGS, problems)
        self.schedule = Schedule(self.tracker, Finder(SETTINGS, problems, wake=print), problems)

    @rule()
    def look_once(self):
        for gone in self.schedule.poll():
            self.schedule.drop(gone, deleted=True)
        self.schedule.rescan(time.time())
        list(self.schedule.read(time.time()))

    @rule()
    def catch_up_and_compare(self):
        for _ in range(2):
            self.look_once()
        while self.schedule.has_work:
            self.look_once()
        if self.path.exists():
            clean = Reader(AGENTS["claude-code"], self.path, SETTINGS)
            while clean.advance():
                pass
            assert self.tracker.states.copy(clean.agent, self.path, SETTINGS).session == clean.session

    def teardown(self):
        self.catch_up_and_compare()
        self.store.close()
        shutil.rmtree(self.home)


def test_any_history_of_a_file_ends_in_the_state_of_one_clean_read(home, monkeypatch):
    monkeypatch.setattr(lines, "ROUND_BYTES", 1_500)  # so that rounds end inside lines too
    Files.scratch = home

    run_state_machine_as_test(Files, settings=settings(max_examples=60, stateful_step_count=30))
