import pytest

from tests.support.work import Work


@pytest.mark.parametrize(
    ("said", "alternatives"),
    [
        ("I'm not sure whether to use a queue or a cron job.", ("use a queue", "a cron job")),
        (
            "I’m not entirely sure which is meant:\n1. the net price\n2. the gross price",
            ("the net price", "the gross price"),
        ),
        ("My best guess is the cache. Alternatively, the clock is off.", ("the clock is off",)),
        ("I was wrong about the cause of this.", ()),
        ("That did not work. Let me try a different approach.", ()),
    ],
)
def test_doubt_is_logged_silently_with_its_alternatives(said, alternatives):
    work = Work().say(said).say(said)

    (episode,) = work.detectors.episodes
    assert (episode.kind, episode.alternatives) == ("uncertainty", alternatives)
    assert work.detectors.open_alerts() == []


@pytest.mark.parametrize(
    "said",
    [
        "Let me make sure that it works.",
        "Sure, either is fine.",
        "```\n# not sure if this is needed\n```",
        "> I'm not sure why",
    ],
)
def test_other_prose_is_no_doubt(said):
    assert Work().say(said).detectors.episodes == []


def test_the_hypothesis_is_the_latest_cause_that_the_agent_offered():
    work = Work().tries(1).say("The problem is the rounding of the tax.").tries(2)

    work.say("Still red. This is probably the discount being applied twice. Let me look.").say("Reading on.")

    assert work.detectors.open_alerts()[0].hypothesis == "This is probably the discount being applied twice."


def test_asking_whether_a_failure_is_old_does_not_set_it_aside():
    assert Work().tries(1).say("Let me check if this is pre-existing.").tries(2).alerts == ["three-strikes"]
