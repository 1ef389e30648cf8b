import pytest
from msgspec.structs import replace

from ctxwatchd import events as ev
from ctxwatchd.health.history import report_of
from ctxwatchd.health.model import Stuck
from ctxwatchd.health.render.curve import draw_curve
from ctxwatchd.settings.sections import Thresholds
from tests.support.health import NOW, folded


def drawn(made, width):
    return [line.plain.rstrip() for line in draw_curve(made, Thresholds(), width)]


def test_the_curve_shows_the_sizes_with_compactions_and_alerts_marked():
    found = folded(ev.Usage(25_000), ev.Usage(56_250), ev.Usage(100_000), ev.Compaction(), ev.Usage(12_500))
    made = replace(report_of(found, now=NOW), stuck_episodes=(Stuck("loop", 2, 2, True),))

    assert drawn(made, 14) == [
        "100% ┤    ██",
        "     │    ██",
        "     │    ██",
        "     │  ▄▄██",
        " 50% ┤  ████",
        "     │  ████",
        "     │██████",
        "     │████████",
        "   0 └──!───▲─",
        "      4 requests   ▲ compaction   ! stuck",
    ]


@pytest.mark.parametrize("width", [7, 40, 80])
def test_a_short_spike_in_a_long_session_stays_visible(width):
    found = folded(*(ev.Usage(100_000 if step == 777 else 10_000) for step in range(2_000)))

    lines = drawn(report_of(found, now=NOW), width)

    assert lines[0].count("█") == 1
    assert max(map(len, lines[:-1])) == width
