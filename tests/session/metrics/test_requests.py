from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd import events as ev
from ctxwatchd.health.history import report_of
from ctxwatchd.session.metrics.requests import Curve
from tests.support.claude import Transcript
from tests.support.health import NOW, folded, report


def usage(fresh, written, read, output=0):
    return {
        "input_tokens": fresh,
        "cache_creation_input_tokens": written,
        "cache_read_input_tokens": read,
        "output_tokens": output,
    }


def test_peak_average_and_cache_rate_match_the_arithmetic():
    transcript = Transcript().prompt("Go.")
    transcript.say("a", usage=usage(1_000, 19_000, 0, 100))  # 20,000
    transcript.say("b", usage=usage(500, 29_500, 20_000, 200))  # 50,000, on the whole prefix
    transcript.say("c", usage=usage(0, 73_500, 10_000, 300))  # 83,500, on a broken one
    transcript.say("d", usage=usage(0, 0, 46_500, 400))  # 46,500

    made = report(transcript)

    assert (made.usage.limit, made.usage.total_tokens, made.usage.peak_utilization) == (167_000, 83_500, 50.0)
    assert made.usage.average_utilization == 29.9  # 50,000 of 167,000
    assert (made.usage.input_tokens, made.usage.output_tokens) == (200_000, 1_000)
    assert made.optimizations.cache.hit_rate == 38.2  # 76,500 of 200,000
    assert made.optimizations.cache.stability_score == 66.7


def test_a_restated_request_counts_once_with_its_last_figures():
    found = folded(
        ev.Usage(10_000, 10_000, 0, 1),
        ev.Usage(20_000, 20_000, 0, 1),
        ev.Usage(30_000, 30_000, 10_000, 50, repeat=True),
    )

    made = report_of(found, now=NOW)

    assert made.curve == ((1, 10_000), (2, 30_000))
    assert (made.usage.input_tokens, made.usage.output_tokens) == (40_000, 51)
    assert (made.optimizations.cache.hit_rate, made.optimizations.cache.stability_score) == (25.0, 100.0)


def test_a_cache_that_is_not_reported_is_null_and_not_zero():
    cache = report_of(folded(ev.Usage(10_000, 10_000), ev.Usage(20_000, 20_000)), now=NOW).optimizations.cache

    assert (cache.hit_rate, cache.stability_score) == (None, None)


def test_savings_compare_reported_sizes_and_a_compaction_does_not_count_against_the_cache():
    transcript = Transcript().turn(tokens=160_000).compact(before=160_000, after=4_000)
    assert report(transcript).optimizations.compaction.savings is None

    transcript.prompt("Go on.").say("a", usage=usage(0, 40_000, 0)).say("b", usage=usage(0, 1_000, 40_000))
    done = report(transcript).optimizations

    assert (done.compaction.count, done.compaction.savings) == (1, 75.0)
    assert done.cache.stability_score == 100.0


def test_without_figures_the_curve_is_estimated():
    made = report_of(folded(ev.Prompt("x" * 3_000), ev.Reply("y" * 3_000), ev.Reply("z" * 3_000)), now=NOW)

    assert made.usage.source == "estimated"
    assert made.curve == ((1, 2_060), (2, 3_090))
    assert made.usage.input_tokens is None


@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=30), st.integers(1, 80))
def test_a_long_curve_stays_small_and_keeps_its_peak(sizes, repeats):
    curve, readings = Curve(), [size for size in sizes for _ in range(repeats)]
    for line, tokens in enumerate(readings, 1):
        curve.add(tokens, line)

    assert len(curve.points) <= 240
    assert max(point.tokens for point in curve.points) == curve.peak == max(sizes)
    assert all(readings[point.step - 1] == point.tokens for point in curve.points)
    assert (curve.steps, curve.sum) == (len(readings), sum(readings))
