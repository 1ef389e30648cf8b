import pytest

from ctxwatchd.session.activity import state_of
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import GaugeSettings, ModelSize, Sessions
from tests.support.claude import Transcript


def capacity(session, **gauge):
    view = session.survey(Settings(gauge=GaugeSettings(**gauge))).view
    return view.window, view.limit, view.limit_source


def test_a_huge_tool_result_counts_at_once():
    view = Transcript().prompt("Read it.").read("big.log", "x" * 300_000, tokens=50_000).survey().view

    assert (view.tokens, view.pending_tokens // 1_000, view.level) == (50_000, 100, "danger")


def test_percent_is_of_the_limit_unless_the_setting_says_window():
    session = Transcript().prompt("Go.").assistant(tokens=83_500)

    assert (session.survey().view.percent, session.survey().view.level) == (50, "caution")
    assert session.survey(Settings(gauge=GaugeSettings(basis="window"))).view.percent == 41.8


def test_a_compaction_voids_the_figure_and_the_overhead_is_capped():
    view = Transcript().turn(tokens=150_000).compact(after=6_000).survey().view

    assert (view.tokens, view.tokens_source, view.just_compacted) == (51_000, "estimated", True)


def test_an_overflow_is_full_until_it_is_rescued():
    session = Transcript().turn(tokens=100_000).prompt("More.").overflow()
    assert (session.survey().view.percent, session.survey().view.state) == (100, "crashed")

    assert (session.compact().survey().view.level, session.survey().view.state) == ("healthy", "waiting")


def test_replies_that_stop_carrying_usage_turn_the_figure_into_a_flagged_estimate():
    session = Transcript().turn(tokens=50_000)
    for _ in range(3):
        session.turn(reply="x" * 3_200, usage={"renamed": 1})
    view = session.survey().view
    assert (view.tokens_source, view.usage_missing, view.tokens // 1_000) == ("estimated", True, 53)

    assert not session.turn(tokens=60_000).survey().view.usage_missing


def test_turns_left_follows_the_recent_rate():
    session = Transcript().turn()
    assert session.survey().view.turns_left is None
    for tokens in [*range(21_000, 40_000, 1_000), *range(45_000, 95_000, 5_000)]:
        session.turn(tokens=tokens)

    assert session.survey().view.turns_left == (167_000 - 90_000) // 5_000


@pytest.mark.parametrize(
    ("sizes", "left"),
    [
        ((21, 22, 23, 24, 25), 50),
        ((21, 22, 23, 43, 44), 9),  # by the mean alone it would be 21
        ((21, 22, 100, 101, 102), None),  # one more such turn would use up the room
        ((140, 144, 146, 148, 150), None),
    ],
)
def test_turns_left_is_cautious(sizes, left):
    session = Transcript()
    for thousands in sizes:
        session.turn(tokens=thousands * 1_000)

    assert session.survey().view.turns_left == left


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("claude-sonnet-4-5-20250929", (200_000, 200_000, "table")),
        ("claude-opus-4-6", (200_000, 167_000, "table")),
        ("claude-opus-5-6", (1_000_000, 367_000, "table")),
        ("claude-mythos-5-1", (1_000_000, 367_000, "table")),
        ("mystery-9", (200_000, 200_000, "default")),
    ],
)
def test_the_table_gives_window_and_limit(model, expected):
    assert capacity(Transcript(model=model).turn()) == expected


def test_the_user_s_setting_beats_all_other_evidence():
    session = Transcript().prompt("Go.").reply(tokens=250_000, requestedModel="claude-opus-4-6[1m]")

    assert capacity(session, window=300_000, limit=240_000) == (300_000, 240_000, "setting")
    assert capacity(session, window=1, models={"claude-*": ModelSize(window=500_000)})[0] == 500_000


def test_a_reading_above_the_assumption_disproves_it():
    assert capacity(Transcript(model="claude-sonnet-4-6").turn(tokens=310_760)) == (1_000_000, 1_000_000, "learned")
    assert capacity(Transcript(model="claude-opus-4-7").turn(tokens=450_000)) == (1_000_000, 967_000, "learned")


def test_the_reading_that_sets_off_a_compaction_disproves_nothing():
    assert capacity(Transcript().turn(tokens=169_000))[1] == 167_000
    assert capacity(Transcript().turn(tokens=180_000).compact().reply())[1] == 167_000


def test_only_two_automatic_compactions_that_agree_teach_the_limit():
    def compacted(*sizes, overflow=False, trigger="auto"):
        session = Transcript()
        for size in sizes:
            session.turn(tokens=size - 500)
            (session.overflow() if overflow else session).compact(before=size, trigger=trigger)
        return capacity(session)[1:]

    assert compacted(120_000, 121_000) == (120_000, "learned")
    assert compacted(120_000) == compacted(100_000, 140_000) == (167_000, "table")
    assert (
        compacted(120_000, 121_000, trigger="manual")
        == compacted(120_000, 121_000, overflow=True)
        == (167_000, "table")
    )


@pytest.mark.parametrize(
    ("phase", "process", "minutes", "state"),
    [
        ("working", "unknown", 9, "working"),
        ("working", "running", 10, "stalled"),
        ("working", "unknown", 60, "ended"),
        ("working", "died", 600, "crashed"),
        ("working", "exited", 0, "ended"),
        ("asking", "running", 30, "waiting"),
        ("replied", "unknown", 0.5, "working"),
        ("replied", "unknown", 30, "waiting"),
        ("overflowed", "exited", 0, "crashed"),
        ("closed", "died", 0, "ended"),
    ],
)
def test_states(phase, process, minutes, state):
    assert state_of(phase, process, minutes * 60, Sessions()) == state
