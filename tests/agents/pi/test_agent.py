import json
from pathlib import Path

import pytest

from ctxwatchd.events import Change, Compaction, Rewind, Usage
from tests.support.recordings import Reading, append, install


def read(*entries):
    header = {"type": "session", "id": "S1", "cwd": "/home/dev/shop"}
    return Reading(append(Path.home() / ".pi/agent/sessions/--home-dev-shop--/1_S1.jsonl", header, *entries))


def entry(role, content="", link=None, **fields):
    """Without `link`, as in version 1."""
    ids = dict(zip(("id", "parentId"), link or (), strict=False))
    return {"type": "message", **ids, "message": {"role": role, "content": content, **fields}}


def reply(tokens, link=None, content="Done", **fields):
    usage = {"input": tokens, "totalTokens": tokens}
    return entry("assistant", content, link, **{"model": "m", "stopReason": "stop", "usage": usage, **fields})


def test_without_a_total_the_cached_tokens_are_added_to_the_input():
    usage = {"input": 10, "output": 120, "cacheRead": 40_000, "cacheWrite": 2_000}

    assert read(reply(0, usage=usage)).of(Usage) == [Usage(42_130, 42_010, 40_000, 120, includes_output=True)]


@pytest.mark.parametrize("reason", ["aborted", "error"])
def test_a_reply_that_was_cut_off_gives_no_reading_and_no_calls(reason):
    call = [{"type": "toolCall", "id": "c1", "name": "bash", "arguments": {"command": "ls"}}]

    reading = read(reply(50_000), *[reply(7, content=call, stopReason=reason)] * 3)

    assert (reading.view.tokens, reading.view.tokens_source, reading.calls) == (50_000, "reported", [])


def test_only_the_users_own_messages_are_turns():
    skill = '<skill name="review" location="/x">\nLong text\n</skill>\n\nthe cart'
    others = entry("bashExecution", command="ls", output="a"), {"type": "custom_message", "content": "note"}

    assert read(entry("system"), entry("user", "Go"), *others, entry("user", skill)).prompts == [
        "Go",
        "/skill:review the cart",
    ]


def test_after_a_compaction_the_size_is_an_estimate_and_not_the_summarys_usage():
    compaction = {"type": "compaction", "summary": "So far", "tokensBefore": 190_000, "usage": {"totalTokens": 391_000}}

    view = read(reply(9_000), reply(190_000), compaction, {"type": "usage", "usage": {"totalTokens": 5}}).view

    assert (view.tokens_source, view.level, view.compactions) == ("estimated", "healthy", 1)


def test_the_reading_that_set_off_a_compaction_does_not_disprove_the_trigger():
    assert Reading(install("pi/1.10.0-compact")).view.limit == 183_616


def test_an_overflow_ends_the_work_only_when_the_rescue_fails_too():
    too_long = reply(0, content="", stopReason="error", errorMessage="prompt is too long")
    reading = read(entry("user", "Go"), too_long)
    assert (reading.view.percent, reading.view.phase) == (100, "working")

    append(reading.reader.path, {"type": "compaction", "summary": "So far"}, too_long)

    assert (reading.again().view.phase, reading.of(Compaction)[0].automatic) == ("overflowed", True)


def test_a_new_branch_abandons_the_old_and_a_return_to_it_trusts_no_stale_figure():
    trunk = entry("user", "One", ("a", None)), reply(9_000, "ba"), entry("user", "Two", "cb"), reply(80_000, "dc")
    reading = read(*trunk, {"type": "branch_summary", "id": "e", "parentId": "b", "summary": "Tried two"})
    assert (reading.of(Rewind), reading.view.tokens) == ([Rewind(1, 9_000)], 9_000)

    append(reading.reader.path, entry("user", "Three", "fd"))

    assert reading.again().view.tokens_source == "estimated"


@pytest.mark.parametrize(
    ("text", "outcome"),
    [("x\n\nCommand timed out after 5 seconds", "timeout"), ("Command aborted", "refused"), ("No such file", "failed")],
)
def test_an_error_is_told_from_a_timeout_and_an_interrupt(text, outcome):
    assert read(entry("toolResult", text, toolCallId="c1", isError=True)).results[0][0] == outcome


def test_both_forms_of_an_edit_give_changes():
    edit = {"oldText": "a", "newText": "b"}
    calls = [
        {"type": "toolCall", "id": str(number), "name": "edit", "arguments": {"path": "x.py", **arguments}}
        for number, arguments in enumerate((edit, {"edits": [edit]}))
    ]

    assert read(reply(9_000, content=calls)).changes == [Change("x.py", "a", "b")] * 2


@pytest.mark.parametrize(
    ("compaction", "limit"), [({}, 83_616), ({"reserveTokens": 30_000}, 70_000), ({"enabled": False}, 100_000)]
)
def test_the_window_and_the_trigger_come_from_pis_settings(compaction, limit, home):
    path = install("pi/1.10.0-fail")
    models = [{"id": "other", "contextWindow": 5_000}, {"id": "mock-model", "contextWindow": 100_000}]
    (home / ".pi/agent/models.json").write_text(json.dumps({"providers": {"mock": {"models": models}}}))
    (home / ".pi/agent/settings.json").write_text(json.dumps({"compaction": compaction}))

    view = Reading(path).view

    assert (view.window, view.limit, view.limit_source) == (100_000, limit, "agent-setting")
