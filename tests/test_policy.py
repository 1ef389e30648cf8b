import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from ctxwatchd.policy import Situation, Told, Written, due_call, due_notice, due_writes
from ctxwatchd.session.needs import Needs
from ctxwatchd.session.view import Alert
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Notifications, Thresholds
from tests.support.claude import Transcript


class Run:
    """Feeds the policy one situation after another, as the daemon does."""

    def __init__(self, settings=None):
        self.settings = settings or Settings()
        self.view, self.written, self.told, self.steps = Transcript().turn().survey().view, Written(), Told(), 0

    def __call__(self, *, silent=0, work=True, history=False, score=None, **changes):
        self.view, self.steps = replace(self.view, **changes), self.steps + work
        situation = Situation(self.view, self.steps, 0, silent, history)
        writes, self.written = due_writes(situation, self.written, self.settings)
        notice, self.told = due_notice(situation, self.told, self.settings, has_note=self.written.has_note, score=score)
        return writes - {"memory", "standing"}, notice and notice.topic


@pytest.fixture
def run():
    return Run()


def test_each_step_of_the_ladder_does_its_part_once(run):
    ladder = {
        49.9: (set(), None),
        50: ({"note"}, None),
        60: ({"note"}, "advise"),
        70: ({"note", "checkpoint"}, None),
        75: ({"note", "checkpoint"}, None),
        80: ({"note", "journal"}, "danger"),
        90: ({"note"}, "last_call"),
    }
    for percent, expected in ladder.items():
        assert run(percent=percent) == expected
        assert run(percent=percent) == (set(), None)


def test_a_jump_sends_only_the_highest_step(run):
    assert run(percent=93) == ({"note", "checkpoint", "journal"}, "last_call")
    assert run(percent=85) == (set(), None)


def test_high_steps_rearm_after_a_fall_of_ten_points_and_the_advice_never_does(run):
    run(percent=81)

    assert [run(percent=percent)[1] for percent in (71, 81, 70, 81, 10, 65)] == [
        None,
        None,
        "clear",
        "danger",
        "clear",
        None,
    ]


def test_the_estimate_after_a_compaction_never_notifies(run):
    assert run(percent=85, just_compacted=True, compactions=1) == ({"note", "checkpoint", "report", "reminder"}, None)
    assert run(percent=85, just_compacted=False)[1] == "danger"


def test_a_compaction_takes_the_bubble_away(run):
    run(percent=91)

    assert run(percent=20, just_compacted=True, compactions=1)[1] == "clear"


def test_notes_come_at_every_tenth_turn_and_after_25_calls(run):
    assert [turns for turns in range(1, 32) if run(turns=turns)[0]] == [10, 20, 30]
    assert [calls for calls in range(1, 60) if run(tool_calls=calls)[0]] == [25, 50]


def test_quiet_saves_only_unsaved_work_of_a_session_with_a_note(run):
    assert run(silent=61)[0] == set()
    run(turns=10)
    assert run(silent=61, work=False)[0] == set()
    assert run(silent=59)[0] == set()
    assert run(silent=60, work=False)[0] == {"note"}


def test_killing_a_short_finished_chat_is_no_event(run):
    assert run(state="crashed", tool_calls=2) == ({"report"}, None)


def test_a_crash_is_told_once_and_again_only_after_the_session_came_back(run):
    assert run(state="crashed", unfinished=True) == ({"note", "checkpoint", "journal", "export", "report"}, "crash")
    assert run(work=False) == (set(), None)
    assert run(state="working")[1] == "clear"
    assert run(state="crashed")[1] == "crash"


def test_retries_after_an_overflow_are_one_crash(run):
    states = ["crashed", "working", "crashed", "working", "crashed"]
    topics = [run(state=state, percent=100, unfinished=True)[1] for state in states]

    assert [topic for topic in topics if topic not in (None, "clear")] == ["crash"]


def test_a_crash_in_old_lines_gets_its_note_and_no_alarm(run):
    writes, topic = run(state="crashed", unfinished=True, history=True)

    assert "note" in writes
    assert topic is None


def test_a_stuck_episode_is_dumped_and_told_once(run):
    alert = Alert("three-strikes", 9, "abc", "test_total fails")

    assert run(alerts=(alert,)) == ({"note", "dump"}, "stuck")
    assert run() == (set(), None)
    assert run(alerts=()) == ({"note", "solved"}, "clear")


def test_a_user_who_complains_gets_a_dump_and_no_bubble(run):
    assert run(alerts=(Alert("complaints", 9, "abc", "the same trouble 3 times"),)) == ({"note", "dump"}, None)


def test_a_poor_score_is_told_once(run):
    assert [run(score=score)[1] for score in (60, 59, 20)] == [None, "score", None]


def test_only_a_session_that_ended_unseen_is_kept_out_of_the_project(run):
    assert run(state="ended", turns=10, unfinished=True, history=True)[0] == {"unlisted note", "report"}
    assert Run()(state="ended", turns=10)[0] == {"note", "report"}


def test_thresholds_are_settings():
    run = Run(Settings(thresholds=Thresholds(advise=30)))

    assert run(percent=31)[1] == "advise"


_CHANGES = st.fixed_dictionaries(
    {
        "state": st.sampled_from(["working", "waiting", "stalled", "crashed", "ended"]),
        "needs": st.sampled_from([None, "limit", "error", "review"]),
        "percent": st.sampled_from([10, 72, 95]),
        "turns": st.sampled_from([1, 10]),
        "tool_calls": st.sampled_from([0, 5, 80]),
        "compactions": st.sampled_from([0, 1]),
        "unfinished": st.booleans(),
        "continues": st.sampled_from([None, "other"]),
    }
)


def test_the_same_situation_never_asks_for_a_write_twice(run):
    @given(
        st.lists(st.tuples(_CHANGES, st.booleans(), st.sampled_from([0, 9_000]), st.sampled_from([0, 95])), max_size=3)
    )
    def check(steps):
        written = Written()
        for number, (changes, history, silent, quota) in enumerate(steps, 1):
            now = Situation(replace(run.view, **changes), number, 0, silent, history, quota=quota)
            written = due_writes(now, written, run.settings)[1]
            assert due_writes(now, written, run.settings) == (set(), written)

    check()


def test_a_probable_finish_does_not_use_up_the_real_one(run):
    told, calls, view = Told(), [], replace(run.view, needs="review")
    for since, inferred in ((0, True), (700, True), (900, False), (900, False), (950, False)):
        now = Situation(view, 0, 0, 0, needs=Needs("review", since, inferred=inferred))
        call, told = due_call(now, told, Notifications(), 2_000)
        calls.append(call)

    assert calls == ["review", None, "met", "review", None]
