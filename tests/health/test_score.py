import pytest

from ctxwatchd.health.score import is_news
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Health
from tests.support.claude import Transcript
from tests.support.health import report, stuck

COLD = {"input_tokens": 30_000, "cache_read_input_tokens": 0}


def costs(transcript):
    return {penalty.cause: penalty.points for penalty in report(transcript).penalties}


def test_an_uneventful_session_scores_100():
    made = report(Transcript().turn().turn(tokens=90_000))

    assert (made.health_score, made.status, made.recommendations) == (100, "healthy", ())


def test_an_ordinary_automatic_compaction_stays_healthy():
    made = report(Transcript().turn(tokens=166_000).compact().turn())

    assert (made.health_score, made.status) == (95, "healthy")


def test_a_cold_cache_costs_nothing_until_the_session_is_long_enough():
    transcript = Transcript()
    for _ in range(9):
        transcript.turn(usage=COLD)
    assert costs(transcript) == {}

    assert costs(transcript.turn(usage=COLD)) == {"cache": 10}


def test_a_compaction_that_frees_little_costs_points():
    assert costs(Transcript().turn(tokens=100_000).compact().turn(tokens=70_000)) == {"compaction_savings": 5}


def test_no_share_is_made_of_one_or_two_facts():
    transcript = Transcript().turn(tokens=100_000).todos(Migrate_invoices="pending", Add_coupons="pending")

    made = report(transcript.compact("Nothing.").turn())

    assert (made.optimizations.compaction.quality, made.penalties) == (None, ())


@pytest.mark.parametrize(
    ("cause", "trouble"),
    [
        ("stuck", lambda begun: stuck(begun).shell("pytest", "1 passed")),
        ("overflow", lambda begun: begun.overflow()),
        ("rules_lost", lambda begun: begun.turn("Never touch the billing schema.").compact("Nothing.").turn()),
        ("compactions", lambda begun: begun.compact().turn().compact().turn().compact().turn()),
    ],
)
def test_each_setback_takes_the_score_under_80_by_itself(cause, trouble):
    transcript = trouble(Transcript().prompt("Fix it."))

    assert costs(transcript)[cause] > 20
    assert report(transcript).status == "warning"


def test_it_takes_several_troubles_to_be_critical_and_those_already_told_are_no_news():
    transcript = stuck(Transcript().prompt("Fix it.")).overflow()

    made = report(transcript)

    assert made.status == "critical"
    assert made.health_score == 100 - sum(penalty.points for penalty in made.penalties) < 60
    assert len(made.recommendations) == len(made.penalties)
    assert not is_news(made, Health())
    assert report(transcript, Settings(health=Health(notify_below_score=20))).status == "warning"


def test_a_critical_score_for_what_was_never_told_is_news():
    transcript = Transcript().turn("Never touch the billing schema.")
    for _ in range(3):
        transcript.compact("Nothing.").turn()

    assert is_news(report(transcript), Health())


def test_an_episode_that_was_given_up_costs_as_much_as_an_open_one():
    solved = stuck(Transcript().prompt("Fix it.")).shell("pytest", "1 passed")
    given_up = stuck(Transcript().prompt("Fix it.")).reply()
    for number in range(6):
        given_up.turn(f"Something else, number {number}.")

    (episode,) = report(given_up).stuck_episodes
    assert (episode.open, episode.ending) == (False, "moved on")
    assert [costs(one)["stuck"] for one in (solved, given_up)] == [21, 26]
