"""The Claude Code figures are where the real client compacted against a scripted API."""

import json

import pytest

from ctxwatchd.quick.windows import record_window
from ctxwatchd.reading.limits import remember
from ctxwatchd.session.capacity import Capacity
from ctxwatchd.storage.paths import state_folder
from tests.support.claude import Transcript
from tests.support.codex import count, event, prompt, rollout
from tests.support.daemon import backdate
from tests.support.recordings import Reading

REFUSAL = "API Error: 400 This model's maximum context length is 102400 tokens. However, you requested 106000 tokens."
PERCENT, MAXIMUM = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "CLAUDE_CODE_MAX_CONTEXT_TOKENS"


def sizes(session):
    view = session.survey().view
    return view.window, view.limit


def for_model(name, window):
    return {"modelSettings": {name: {"autoCompactWindow": window}}}


def learn(session):
    found = session.survey()
    remember(found.session, Capacity(found.view.window, found.view.limit, found.view.limit_source))


@pytest.mark.parametrize(
    ("model", "settings", "expected"),
    [
        ("claude-opus-4-7", {**for_model("claude-opus-4-7", 200_000), "autoCompactWindow": 600_000}, (10**6, 167_000)),
        ("claude-opus-4-7", {**for_model("claude-opus-4-7", "auto"), "autoCompactWindow": 200_000}, (10**6, 367_000)),
        ("claude-opus-4-7", for_model("claude-opus-5", 200_000), (10**6, 367_000)),
        ("claude-haiku-4-5-20251001", for_model("claude-haiku-4-5", 150_000), (200_000, 117_000)),
        ("claude-opus-4-6", {"env": {PERCENT: "50"}}, (200_000, 90_000)),
        ("claude-opus-4-6", {"env": {PERCENT: "99.5"}}, (200_000, 167_000)),
        ("claude-opus-4-7", {"env": {PERCENT: 80}}, (10**6, 784_000)),
        ("claude-opus-4-7", {"env": {PERCENT: "50"}, "autoCompactWindow": 200_000}, (10**6, 90_000)),
        ("claude-opus-4-7", {"env": {PERCENT: "nan"}}, (10**6, 367_000)),
        ("claude-opus-4-6", {"env": {MAXIMUM: "500000"}}, (200_000, 167_000)),
        ("glm-5.3", {"env": {MAXIMUM: "500000"}}, (500_000, 467_000)),
        ("glm-5.3", {}, (10**6, 967_000)),
        ("glm-4.6", {}, (202_752, 202_752)),
        ("acme-1", {"env": {"ANTHROPIC_DEFAULT_OPUS_MODEL": "acme-1[1m]"}}, (10**6, 967_000)),
    ],
)
def test_claude_code_s_settings_give_window_and_trigger(home, model, settings, expected):
    session = Transcript(model=model).turn()
    (home / ".claude/settings.json").write_text(json.dumps(settings))

    assert sizes(session) == expected


@pytest.mark.parametrize(
    ("model", "version", "limit"),
    [("glm-5.3", "2.1.200", 10**6), ("glm-5.3", "2.1.310", 167_000), ("claude-opus-4-5", "2.1.50", 167_000)],
)
def test_older_clients_compact_elsewhere(model, version, limit):
    assert sizes(Transcript(model=model).prompt("Go.").reply(version=version))[1] == limit


@pytest.mark.parametrize("shown", ["\x1b[1msonnet[1m]\x1b[22m", "`Sonnet 4.6 (1M context)` and saved as your default"])
def test_the_model_command_moves_to_a_long_window_and_back(shown):
    session = Transcript().turn().command("model", "", f"Set model to {shown}")
    session.model = "claude-sonnet-4-6"
    assert sizes(session.turn().turn())[0] == 1_000_000

    assert sizes(session.command("model", "", "Set model to \x1b[1mSonnet 4.6\x1b[22m").turn())[0] == 200_000


def test_the_client_s_guess_at_another_maker_s_model_yields_to_the_catalogue():
    known, unknown = Transcript(model="kimi-k2.6").turn(), Transcript(model="acme-1").turn()
    for session in (known, unknown):
        record_window({"session_id": session.id, "context_window": {"context_window_size": 1_000_000}})

    assert (sizes(known), known.survey().view.limit_assumed) == ((262_144, 262_144), False)
    assert (sizes(unknown), unknown.survey().view.limit_assumed) == ((1_000_000, 967_000), True)


def test_a_window_told_before_the_model_command_is_void_until_it_is_told_again():
    session = Transcript(model="claude-sonnet-4-5").began(60).turn(tokens=150_000)
    told = {"session_id": session.id, "context_window": {"context_window_size": 200_000}}
    record_window(told)
    backdate(state_folder() / "windows" / session.id, 50)

    session.began(40).command("model", "", "Set model to Sonnet (1M context)").turn(tokens=192_000)
    assert session.survey().view.window == 1_000_000

    record_window(told)
    assert session.survey().view.window == 200_000


def test_a_window_stays_assumed_until_something_shows_the_limit():
    session = Transcript(model="acme-1").turn(tokens=250_000)
    assert session.survey().view.limit_assumed

    for size in (300_000, 301_000):
        session.turn(tokens=size).compact()
    assert not session.survey().view.limit_assumed


def test_the_window_that_a_refusal_names_holds_for_later_sessions_until_one_passes_it():
    refused = Transcript(model="glm-5.3").turn(tokens=97_000).prompt("More.").api_error(REFUSAL)
    record_window({"session_id": refused.id, "context_window": {"context_window_size": 1_000_000}})
    assert refused.survey().view.phase == "overflowed"
    assert sizes(refused.compact().turn()) == (102_400, 102_400)

    learn(refused)
    later = Transcript(model="glm-5.3").turn()
    assert (sizes(later), later.survey().view.limit_source) == ((102_400, 102_400), "learned")
    assert sizes(Transcript(model="glm-5.2").turn())[0] == 1_000_000

    learn(Transcript(model="glm-5.3").turn(tokens=120_000))
    assert sizes(later)[0] == 1_000_000


def test_a_long_window_chosen_after_a_refusal_counts():
    session = Transcript().turn(tokens=150_000).api_error("prompt is too long: 210000 tokens > 200000 maximum")

    assert sizes(session.prompt("Go on.").reply(requestedModel="claude-opus-4-6[1m]"))[0] == 1_000_000


def test_a_refusal_outlasts_the_window_that_codex_repeats():
    failed = event("task_complete", error={"message": REFUSAL, "codex_error_info": "other"})
    view = Reading(rollout(prompt("Go"), count(90_000), failed, prompt("Less"), count(51_200))).view

    assert (view.window, view.limit, view.percent) == (102_400, 102_400, 50)
