import json

import pytest

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.events import Compaction, Rewind, Summary
from tests.support.recordings import Reading, append, install, records_in


def record(kind, uuid, text="", **fields):
    return {"type": kind, "uuid": uuid, "message": {"role": "user", "parts": [{"text": text}]}, **fields}


def test_only_what_a_person_typed_is_a_turn(home):
    path = append(
        home / "chat.jsonl",
        record("user", "a", "Fix the cart"),
        record(
            "user",
            "b",
            "[wrapped] Also this",
            subtype="mid_turn_user_message",
            systemPayload={"displayText": "Also this"},
        ),
        record("user", "c", "A job ended", subtype="notification"),
        record("user", "d", "Keep going", provenance="goal_runtime"),
        record("tool_result", "e", "output"),
    )

    assert Reading(path).prompts == ["Fix the cart", "Also this"]


def test_telemetry_is_no_reading():
    path = install("qwen/0.24.4-fail")
    append(path, record("system", "z", subtype="ui_telemetry", systemPayload={"uiEvent": {"input_token_count": 500}}))

    gauge = Reading(path).session.gauge

    assert (gauge.tokens, gauge.requests) == (25_000, 5)


def test_a_compression_leaves_the_clients_estimate_and_a_failed_one_leaves_nothing():
    path = install("qwen/0.24.4-compact")
    records = records_in(path)[:14]
    path.unlink()
    failed = record("system", "z", subtype="chat_compression", systemPayload={"info": {"compressionStatus": 2}})

    reading = Reading(append(path, *records, failed))

    assert reading.of(Compaction) == [Compaction(False, 120_000, 111_697, True)]
    assert reading.of(Summary)[0].text.endswith("</state_snapshot>")
    assert (reading.view.tokens, reading.view.tokens_source) == (111_697, "estimated")


def test_a_rewind_returns_to_the_record_that_it_names():
    path = install("qwen/0.24.4-compact")
    second_prompt = [one for one in records_in(path) if one["type"] == "user"][1]
    append(path, record("system", "z", subtype="rewind", parentUuid=second_prompt["parentUuid"]))

    reading = Reading(path)

    assert (reading.of(Rewind), reading.view.tokens) == ([Rewind(3, 40_000)], 40_000)


@pytest.mark.parametrize(
    ("version", "settings", "limit"),
    [
        ("0.24.4", {}, 167_000),
        ("0.24.4", {"context": {"autoCompactThreshold": 0.5}}, 100_000),
        ("0.24.4", {"model": {"chatCompression": {"contextPercentageThreshold": 0.5}}}, 167_000),
        ("0.15.10", {}, 140_000),
        ("0.15.10", {"model": {"chatCompression": {"contextPercentageThreshold": 0.5}}}, 100_000),
    ],
)
def test_each_version_has_its_own_trigger_and_setting(version, settings, limit, home):
    path = install(f"qwen/{version}-fail")
    (home / ".qwen/settings.json").write_text(json.dumps(settings))

    assert Reading(path).view.limit == limit


def test_a_subagents_file_is_found_and_is_no_session():
    path = install("qwen/0.24.4-fail")
    child = append(path.parents[1] / "subagents" / path.stem / "agent-1.jsonl", record("user", "a", isSidechain=True))

    assert AGENTS["qwen"].subagent_transcripts(path, path.stem) == [child]
    assert Reading(child).session.is_subagent


def test_a_goal_is_the_request_and_cd_moves_the_session(home):
    def goal(uuid, cause):
        payload = {"cause": cause, "snapshot": {"goal": {"objective": "Fix the cart"}}}
        return record("system", uuid, subtype="goal_state", systemPayload=payload, cwd=f"/home/dev/{uuid}")

    reading = Reading(append(home / "chat.jsonl", goal("shop", "create"), goal("billing", "turn_finished")))

    assert (reading.prompts, reading.view.project) == (["Fix the cart"], "/home/dev/billing")


@pytest.mark.parametrize(
    ("whose", "full"), [({}, True), ({"subagent_name": "helper"}, False), ({"prompt_id": "side-query:title"}, False)]
)
def test_only_a_refusal_of_the_conversation_itself_is_an_overflow(whose, full):
    error = {"event.name": "qwen-code.api_error", "error_message": "Range of input length should be [1, 129024]"}
    path = install("qwen/0.24.4-fail")
    view = Reading(
        append(path, record("system", "z", subtype="ui_telemetry", systemPayload={"uiEvent": error | whose}))
    ).view

    assert (view.percent == 100, view.window == 129_024) == (full, full)
