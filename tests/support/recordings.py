"""Installs the recorded transcripts in the temporary home, and reads transcripts as the product does."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from ctxwatchd.agents.registry import recognise
from ctxwatchd.events import Prompt, Reply, ToolCall, ToolResult
from ctxwatchd.reading.reader import Reader
from ctxwatchd.reading.survey import survey_to_end
from ctxwatchd.settings.model import Settings

FOLDER = Path(__file__).parent.parent / "fixtures/recordings"
NAMES = sorted(f"{path.parent.parent.name}/{path.parent.name}" for path in FOLDER.glob("*/*/expected.json"))


def expected(name):
    return json.loads((FOLDER / name / "expected.json").read_text())


def install(name, root=None):
    """Returns the transcript's path."""
    want = expected(name)
    root = root or Path.home() / want["root"]
    shutil.copytree(FOLDER / name / "root", root, dirs_exist_ok=True)
    for dump in root.glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".db"))) as database:
            database.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF; {dump.read_text()}")
        dump.unlink()
    return root / want["transcript"]


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    return path


def records_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


class Reading:
    """A transcript read to its end, with the events that it gave. `again` reads what has been added."""

    def __init__(self, path):
        self.agent, self.events = recognise(path), []
        self.reader = Reader(self.agent, self.agent.newest_session(path), Settings(), self._listen)
        self.again()

    def _listen(self, events, line, time):
        self.events += events

    def again(self):
        while self.reader.advance():
            pass
        self.session, self.view = self.reader.session, survey_to_end(self.reader, Settings()).view
        assert not self.reader.faults
        return self

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def prompts(self):
        return [prompt.text for prompt in self.of(Prompt)]

    @property
    def replies(self):
        return [reply.text for reply in self.of(Reply) if not reply.thinking]

    @property
    def calls(self):
        return [(call.kind, call.target) for call in self.of(ToolCall)]

    @property
    def results(self):
        return [(result.outcome, result.exit_code, result.text.strip()) for result in self.of(ToolResult)]

    @property
    def changes(self):
        return [change for call in self.of(ToolCall) for change in call.changes]
