import random

import msgspec
import pytest

from ctxwatchd.events import Rewind
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Privacy, StuckSettings
from tests.support.claude import Transcript
from tests.support.work import GREEN, RED, Work


def endings(work):
    return [(alert.open, alert.ending) for alert in work.detectors.alerts()]


def test_an_episode_alerts_once_however_long_it_lasts():
    work = Work().tries(3)
    (first,) = work.view.alerts

    (last,) = work.tries(20).view.alerts

    assert (last.kind, last.line, last.signature) == (first.kind, first.line, first.signature)
    assert "23 times" in last.summary


@pytest.mark.parametrize("command", ["pytest", "pytest -q | tail -3", "pytest tests/test_cart.py::test_total"])
def test_the_alert_clears_when_the_problem_is_solved_and_the_fix_is_kept(command):
    work = Work().tries(3).edit("/home/dev/shop/tax.py").shell(command, GREEN)

    assert endings(work) == [(False, "solved")]
    assert [fix.remedy for fix in work.detectors.fixes] == ["editing `tax.py`"]


def test_a_success_read_from_a_background_job_clears_the_alert():
    work = Work().tries(3).edit().call("shell", "pytest", outcome="running", job="job1")
    assert endings(work.shell("cat /tmp/job1.output", "collecting")) == [(True, "")]

    assert endings(work.shell("cat /tmp/job1.output", GREEN)) == [(False, "solved")]


def test_a_problem_that_returns_after_a_success_needs_three_more_strikes():
    work = Work().tries(3).edit().shell("pytest", GREEN)

    assert len(work.tries(2).alerts) == 1
    assert len(work.tries(1).alerts) == 2


def test_the_alert_clears_when_the_error_changes_and_does_not_repeat_if_it_returns():
    work = Work().tries(3)
    for name in "ab":
        work.tries(1, output=f"FAILED a.py::test_{name}")
    assert endings(work) == [(False, "changed")]

    assert endings(work.tries(1)) == [(True, "")]


@pytest.mark.parametrize("move_on", [lambda work: work.busy(41), lambda work: [work.prompt("Next.") for _ in range(4)]])
def test_the_alert_clears_when_the_work_has_moved_on(move_on):
    work = Work().tries(3)

    move_on(work)

    assert endings(work) == [(False, "moved on")]


def test_a_rewind_clears_alerts_and_counts():
    assert endings(Work().tries(3).apply(Rewind(1))) == [(False, "rewound")]
    assert Work().tries(2).apply(Rewind(1)).tries(2).alerts == []


def test_the_revision_rises_only_for_what_the_memory_records():
    work = Work().tries(2)
    assert work.detectors.revision == 0

    for step in (lambda: work.tries(1), lambda: work.say("I'm not sure why."), lambda: work.shell("pytest", GREEN)):
        before = work.detectors.revision
        assert step().detectors.revision > before


def test_thresholds_are_settings():
    assert Work(Settings(stuck=StuckSettings(strikes=2))).tries(2).alerts == ["three-strikes"]
    assert Work(Settings(stuck=StuckSettings(strikes=5))).tries(4).alerts == []
    assert Work(Settings(stuck=StuckSettings(loop_rounds=2))).read("a").read("a").alerts == ["loop"]
    assert Work(Settings(stuck=StuckSettings(enabled=False))).tries(5).say("I'm not sure.").detectors.episodes == []


def test_detection_works_without_keeping_text():
    work = Work(Settings(privacy=Privacy(store_text=False))).tries(3, "pytest | tail", RED, 0)
    assert endings(work) == [(True, "")]

    work.edit().shell("pytest | tail", GREEN).read("cart.py").read("cart.py").read("cart.py")

    assert endings(work) == [(False, "solved"), (True, "")]
    saved = msgspec.msgpack.encode(work.detectors)
    assert not any(word in saved for word in (b"cart", b"pytest", b"assert"))


def test_the_alert_has_the_line_of_the_transcript():
    transcript = Transcript().prompt("Fix it.")
    for number in range(3):
        transcript.edit("cart.py", new=str(number)).shell("pytest 2>&1 | tail", RED)

    assert [alert.line for alert in transcript.survey().view.alerts] == [transcript.lines]


def wander(work, calls, seed):
    """Every kind of step, with ever new names so that anything unbounded grows."""
    chance = random.Random(seed)
    while work.session.tool_calls < calls:
        name = f"{'long' * 20}{work.line}"
        step = chance.randrange(80)
        if step == 0:
            work.say(f"I'm not sure whether {name} or not. The cause is probably {name}.")
            work.tries(chance.randint(1, 7), f"./{name} test", f"Error: {name}").shell(f"./{name} test", GREEN)
        elif step == 1:
            work.call("shell", f"npm test {name}", outcome="running", job=name).call("poll", name, RED)
        elif step == 2:
            for _ in range(3):
                work.edit(name, "a", "b").edit(name, "b", "a")
        elif step == 3:
            work.shell(f"./{name}", f"Error: {name}", 1).call("other", "", name, "failed", name=name)
        else:
            work.busy(4)
    return work


def test_the_state_is_the_same_across_restarts():
    assert wander(Work(restarts=True), 600, 1).detectors == wander(Work(), 600, 1).detectors


def test_the_state_stays_bounded_over_100_000_calls():
    work = Work().only_detectors()

    sizes = [len(msgspec.msgpack.encode(wander(work, calls, calls).detectors)) for calls in range(0, 100_001, 5_000)]

    assert work.detectors.revision > 1_000
    assert max(sizes) < 40_000
