from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.events import Prompt
from ctxwatchd.reading.reader import _STAGE_LINES, Reader
from ctxwatchd.session.metrics.metrics import Metrics
from ctxwatchd.settings.model import Settings
from tests.support.claude import Transcript
from tests.support.recordings import records_in


def read(transcript, listener=None):
    reader = Reader(AGENTS["claude-code"], transcript.path, Settings(), listener)
    reader.read_to_end()
    return reader


def test_events_keep_their_line_and_time_however_many_lines_a_round_holds():
    transcript, heard = Transcript(), []
    for number in range(_STAGE_LINES + 2):
        transcript.prompt(str(number))

    read(transcript, lambda events, line, time: heard.append((events[-1], line, time)))

    records = enumerate(records_in(transcript.path), 1)
    assert heard == [(Prompt(str(line - 1)), line, record["timestamp"]) for line, record in records]


def test_a_fault_in_the_analysis_costs_only_its_own_line(monkeypatch):
    monkeypatch.setattr(Metrics, "on_prompt", lambda self, text, at: 1 / (text != "Two"))

    reader = read(Transcript().prompt("One").prompt("Two").prompt("Three"))

    assert (reader.session.turns, reader.session.skipped.faulty) == (3, 1)
    assert reader.faults == [(2, "ZeroDivisionError")]
