import pytest

from ctxwatchd.events import Compaction
from ctxwatchd.session.advice import is_worn_out
from ctxwatchd.settings.sections import StuckSettings
from tests.support.work import Work


@pytest.mark.parametrize(
    ("rules", "step"),
    [
        (StuckSettings(), lambda work: work.apply(Compaction())),
        (StuckSettings(worn_turns=4), lambda work: work.prompt("Go on.")),
        (StuckSettings(worn_calls=3), lambda work: work.busy(1)),
    ],
)
def test_repeated_compactions_or_great_length_wear_a_session_out(rules, step):
    work = step(step(Work()))
    assert not is_worn_out(work.session, rules)

    assert is_worn_out(step(work).session, rules)
