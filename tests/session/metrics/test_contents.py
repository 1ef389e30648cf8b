import msgspec
import pytest

from ctxwatchd import events as ev
from ctxwatchd.health.history import report_of
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Health, Privacy
from tests.support.claude import Transcript
from tests.support.health import NOW, folded, read_events, report, signs, source

FILES = ("cart", "stock", "price", "order")


def read_all(transcript, version=""):
    for name in FILES:
        transcript.read(f"/home/dev/shop/{name}.py", source(version + name, 100), tokens=transcript.tokens + 1_000)
    return transcript


def work(transcript, requests=25, text="Thinking it over."):
    for _ in range(requests):
        transcript.say(text, tokens=transcript.tokens + 400)
    return transcript


def test_lost_in_middle_fires_when_unchanged_files_are_fetched_again():
    transcript = work(read_all(Transcript().prompt("Go.")))
    first = transcript.lines + 1

    found = signs(read_all(transcript))["lost_in_middle"]

    assert (found.value, found.severity) == (50.0, "high")
    assert found.lines == (first, first + 2, first + 4, first + 6)


def test_reading_a_changed_file_again_is_not_lost_in_middle():
    assert not signs(read_all(work(read_all(Transcript().prompt("Go."))), version="new"))


def test_reading_again_after_a_compaction_is_not_lost_in_middle():
    assert not signs(read_all(work(work(read_all(Transcript().prompt("Go."))).compact())))


def test_reading_again_what_lies_at_the_end_of_the_context_is_not_lost_in_middle():
    assert not signs(read_all(read_all(Transcript(tokens=120_000).prompt("Go."))))


def big_reads(names=FILES):
    transcript = Transcript().prompt("Go.")
    for name in names:
        transcript.read(f"/home/dev/shop/{name}.py", source(name, 600), tokens=transcript.tokens + 6_000)
    return transcript


def test_distraction_fires_on_output_that_later_runs_replaced():
    transcript = Transcript().prompt("Go.")
    for run in range(5):
        transcript.shell("make build", source(f"run{run}", 600), tokens=20_000 + 6_000 * run)

    found = signs(transcript.reply(tokens=50_000))["distraction"]

    assert found.lines == (3, 5, 7, 9)
    assert found.value == pytest.approx(100 * 4 * 6_600 / 50_000, abs=1)


def test_distraction_fires_on_large_reads_that_nothing_mentions_again():
    assert signs(work(big_reads()))["distraction"].lines == (3, 5, 7, 9)


def test_large_reads_that_are_used_or_still_fresh_are_no_distraction():
    used = big_reads().edit("/home/dev/shop/cart.py").shell("python stock.py").say("price and order look right")

    assert not signs(work(used))
    assert not signs(work(big_reads(), requests=5))


def test_history_that_is_written_out_again_supersedes_nothing():
    once = [event for name in FILES for event in read_events(name, name, source(name, 600))]

    contents = folded(*once, *once).session.metrics.contents

    assert (contents.sizes.superseded, contents.reread, len(contents.large_reads)) == (0, [], 4)


def test_distraction_is_remembered_past_a_compaction():
    assert "distraction" in signs(work(big_reads()).compact().turn())


def test_without_stored_text_no_read_is_called_unused():
    assert not signs(work(big_reads()), Settings(privacy=Privacy(store_text=False)))


def test_the_thresholds_are_settings():
    assert not signs(work(big_reads()), Settings(health=Health(distraction_warn=60)))


def test_masking_counts_what_was_cleared_and_what_had_to_be_fetched_again():
    reads = [event for name in FILES for event in read_events(name, name, "x" * 2_910)]  # 1,000 tokens each
    found = folded(*reads, ev.Cleared(call_ids=FILES[:3]), *read_events("again", "cart", "x" * 2_910))

    masking = report_of(found, now=NOW).optimizations.masking

    assert (masking.cleared_results, masking.cleared_tokens, masking.savings) == (3, 3_000, 60.0)
    assert (masking.fetched_again, masking.retrieval_success) == (1, 66.7)
    assert found.session.metrics.contents.reread == []


def test_masking_is_null_where_nothing_is_known_to_be_cleared():
    masking = report(big_reads()).optimizations.masking

    assert (masking.savings, masking.retrieval_success, masking.potential_savings) == (None, None, 0.0)


def test_a_rewind_takes_the_abandoned_reads_out():
    kept, abandoned = read_events("1", "a.py", source("a")), read_events("2", "b.py", source("b"))
    before = folded(ev.Prompt("one"), *kept).session.metrics.contents

    after = folded(ev.Prompt("one"), *kept, ev.Prompt("two"), *abandoned, ev.Rewind(1)).session.metrics.contents

    assert (after.sizes, after.large_reads) == (before.sizes, before.large_reads)


def test_the_state_stays_bounded_on_a_long_session():
    events = []
    for number in range(1_500):
        path, key = f"/home/dev/shop/deep/module_{number}.py", str(number)
        events += (ev.Usage(20_000 + number, 20_000, 10_000), *read_events(key, path, "x" * 7_000))
        events += (ev.ToolCall(key, "edit", "edit", changes=(ev.Change(path, "a", key),)), ev.ToolResult(key))
        events += (ev.ToolCall(key, "read", "read", f"{path}x"), ev.ToolResult(key, "File not found", "failed"))

    assert len(msgspec.msgpack.encode(folded(*events).session.metrics)) < 30_000
