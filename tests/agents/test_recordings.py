"""What must hold for every agent, checked on every recording."""

import json
import random
import re

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.events import Plan, ToolCall
from ctxwatchd.reading.reader import Reader
from ctxwatchd.settings.model import Settings
from ctxwatchd.tailing.lines import Cursor
from tests.support.damage import JUNK, damage
from tests.support.recordings import FOLDER, NAMES, Reading, expected, install

SETTINGS = Settings()
FILES = [name for name in NAMES if not name.startswith("opencode")]  # the database has its own such tests
ERROR = "FAILED test_total: expected 3, got 4"


def others(word):
    return [name for name in NAMES if word in name and not name.startswith("claude-code")]


def test_every_agent_has_a_recording():
    assert {name.split("/")[0] for name in NAMES} == AGENTS.keys() - {"generic"}


@pytest.mark.parametrize("name", NAMES)
def test_a_recording_is_read_exactly(name):
    want, view = expected(name), Reading(install(name)).view

    assert (view.agent, view.model, view.compactions) == (want["agent"], want["model"], want["compactions"])
    assert view.turns in (want["turns"], want.get("turns_not_rewound"))
    assert view.project == want["cwd"]
    assert not any(view.skipped.values())
    assert not view.usage_missing
    if want.get("overflow"):
        assert (view.percent, view.phase) == (100, "overflowed")
    elif want["tokens"] is None:
        assert (view.tokens_source, view.level) == ("estimated", "healthy")
    else:
        assert view.tokens == want["tokens"]
    if "window" in want:
        assert view.window == want["window"]


@pytest.mark.parametrize("name", others("fail"))
def test_a_failing_command_fails_alike_in_every_agent(name):
    reading = Reading(install(name))

    assert reading.calls[:3] == [("shell", "sh check.sh")] * 3
    assert reading.results[:3] == [("failed", 1, ERROR)] * 3
    assert [outcome for outcome, _, _ in reading.results[3:]] == ["failed"]
    [change] = reading.changes
    assert (change.path.rpartition("/")[2], change.old, change.new) == ("AGENTS.md", "no such line", "x")
    assert not reading.session.open_calls


@pytest.mark.parametrize("name", others("twelve"))
def test_edits_plans_and_requests_are_each_taken_once(name):
    reading = Reading(install(name))

    assert (reading.session.tool_calls, reading.session.gauge.requests) == (10, 22)
    assert next(change.new.strip() for change in reading.changes if change.path.endswith("parser.py")) == 'SEP = ","'
    refused_edits = int(name.startswith("qwen"))  # it will not edit a file that this process has not read
    assert sorted(outcome for outcome, _, _ in reading.results) == ["failed"] * refused_edits + ["ok"] * (
        10 - refused_edits
    )
    if not name.startswith("pi"):  # which has no plan tool
        assert [(task.text, task.status) for task in reading.of(Plan)[-1].tasks] == [
            ("Write the parser", "completed"),
            ("Add tests", "in_progress"),
            ("Update the README", "pending"),
        ]


@pytest.mark.parametrize("name", FILES)
def test_the_state_is_the_same_whole_in_pieces_and_across_restarts(name):
    path = install(name)
    whole, data = Reading(path), path.read_bytes()
    cuts = sorted(random.Random(name).sample(range(1, len(data)), 25))
    path.write_bytes(b"")

    saved = Reader(whole.agent, path, SETTINGS).save()
    for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
        with path.open("ab") as file:
            file.write(data[start:end])
        reader = Reader(whole.agent, path, SETTINGS)
        reader.restore(saved)
        while reader.advance():
            pass
        saved = reader.save()

    got, want = msgspec.to_builtins(reader.session), msgspec.to_builtins(whole.session)
    if whole.session.delegated:  # a subagent's file is read as it is found, so its edits are placed differently
        got, want = ({key: state[key] for key in ("gauge", "turns", "tool_calls")} for state in (got, want))
    if whole.agent.name == "cursor":  # its project is not on this disk, and the first line names no path
        got["cwd"], got["folder"] = want["cwd"], want["folder"]
    assert got == want


@pytest.mark.parametrize("name", others(""))
def test_a_decoder_stores_no_text(name):
    reading = Reading(install(name))
    decoder = reading.agent.decoder()
    texts = [*reading.prompts, *reading.replies, *(call.target for call in reading.of(ToolCall))]

    for line in reading.agent.read(reading.reader.path, Cursor(), final=True).lines:
        decoder.feed(*decoder.shape.parse(line))
        stored = msgspec.msgpack.encode(decoder)
        assert not [text for text in texts if len(text) > 6 and text.encode() in stored]


RENAMED = {
    "codex": r'"(last_token_usage|usage)"',
    "gemini": r'"(tokens)"',
    "qwen": r'"(usageMetadata)"',
    "pi": r'"(usage)"',
    "copilot": r'"(inputTokens)"',
}


@pytest.mark.parametrize("name", [name for name in others("twelve") if name in FILES])
def test_a_renamed_usage_field_ends_as_a_flagged_estimate(name):
    path = install(name)
    lines = path.read_text().splitlines(keepends=True)
    half = len(lines) // 2
    path.write_text("".join(lines[:half]) + re.sub(RENAMED[name.split("/")[0]], r'"\1_v2"', "".join(lines[half:])))

    view = Reading(path).view

    assert (view.tokens_source, view.usage_missing, view.turns) == ("estimated", True, 12)
    assert view.tokens > 28_000


@pytest.mark.parametrize("name", [name for name in others("fail") if name in FILES])
def test_a_huge_result_counts_at_once_and_only_once(name):
    path = install(name)
    lines = path.read_text().replace(ERROR, "x" * 32_000).splitlines(keepends=True)
    second_call = next(number for number, line in enumerate(lines) if re.search(r":22000|:22120|Other\":11000", line))
    path.write_text("".join(lines[:second_call]))

    view = Reading(path).view

    assert view.tokens in (21_000, 21_120)
    assert 10_000 <= view.pending_tokens < 11_000


@pytest.mark.parametrize("name", [name for name in others("fail") if name in FILES])
def test_an_unknown_record_is_counted_and_changes_nothing(name):
    path = install(name)
    before = Reading(path).view
    with path.open("a") as file:
        file.write('{"type":"from-the-future","payload":{"a":1},"data":{}}\n')

    after = Reading(path).view

    assert (after.skipped["unknown"], after.tokens, after.turns) == (1, before.tokens, before.turns)


@pytest.mark.parametrize("agent", sorted(AGENTS.keys() - {"generic", "opencode"}))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(), junk=st.lists(JUNK, min_size=3, max_size=8))
def test_no_damaged_record_makes_an_adapter_raise(agent, seed, junk, home):
    chance = random.Random(seed)
    name = chance.choice([name for name in NAMES if name.startswith(agent)])
    lines = (FOLDER / name / "root" / expected(name)["transcript"]).read_text().splitlines()
    records = [json.loads(line) for line in lines]
    for record in records:
        if chance.random() < 0.7:
            damage(record, chance, chance.choice(junk))
    path = home / "damaged.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))

    reader = Reader(AGENTS[agent], path, SETTINGS)
    reader.read_to_end()
    restored = Reader(AGENTS[agent], path, SETTINGS)
    restored.restore(reader.save())

    assert (reader.session.skipped.faulty, reader.faults) == (0, [])
    assert restored.cursor.line == len(records)
