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


def test_losing_the_only_open_fact_is_a_small_loss():
    transcript = Transcript().turn(tokens=100_000).todos(Migrate_invoices="pending").compact("Nothing.").turn()

    assert costs(transcript) == {"compaction_quality": 3}


def test_it_takes_several_troubles_to_be_critical():
    transcript = stuck(Transcript().prompt("Fix it."))
    assert report(transcript).status == "healthy"

    for _ in range(4):
        transcript.edit("a.py", "x", "y").edit("a.py", "y", "x")
    made = report(transcript.overflow())

    assert made.status == "critical"
    assert made.health_score == 100 - sum(penalty.points for penalty in made.penalties) < 60
    assert len(made.recommendations) == len(made.penalties)
    assert report(transcript, Settings(health=Health(notify_below_score=20))).status == "warning"


def test_an_episode_that_was_given_up_costs_as_much_as_an_open_one():
    solved = stuck(Transcript().prompt("Fix it.")).shell("pytest", "1 passed")
    given_up = stuck(Transcript().prompt("Fix it.")).reply()
    for number in range(6):
        given_up.turn(f"Something else, number {number}.")

    (episode,) = report(given_up).stuck_episodes
    assert (episode.open, episode.ending) == (False, "moved on")
    assert [costs(one)["stuck"] for one in (solved, given_up)] == [3, 15]
