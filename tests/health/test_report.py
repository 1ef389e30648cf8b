import jsonschema
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxwatchd import events as ev
from ctxwatchd.health.check import build_check
from ctxwatchd.health.history import report_of
from ctxwatchd.health.render.pages import report_page
from ctxwatchd.health.schema import report_schema
from ctxwatchd.reading.survey import survey_file
from ctxwatchd.settings.model import Settings
from tests.support import recordings
from tests.support.claude import Transcript
from tests.support.health import NOW, SCHEMA, SCHEMA_TEXT, folded, report, source, stuck

VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def as_json(made):
    return msgspec.json.decode(msgspec.json.encode(made))


def test_the_published_schema_is_that_of_the_types():
    assert report_schema() == SCHEMA_TEXT
    VALIDATOR.check_schema(SCHEMA)


@pytest.mark.parametrize("name", recordings.NAMES)
def test_every_recorded_session_gives_a_valid_report_without_its_prompts(name):
    path = recordings.install(name)

    made = report_of(survey_file(path, Settings()), now=NOW)

    VALIDATOR.validate(as_json(made))
    text = msgspec.json.encode(made).decode()
    assert not [prompt for prompt in recordings.Reading(path).prompts if " " in prompt.strip() and prompt in text]


def test_the_schema_refuses_a_share_as_text_or_over_100():
    made = as_json(report(Transcript().turn()))
    for wrong in ("82%", 101):
        assert not VALIDATOR.is_valid(made | {"usage": made["usage"] | {"peak_utilization": wrong}})


def test_a_report_and_its_page_hold_no_transcript_text():
    word = "zanzibar"
    transcript = Transcript().prompt(f"Never touch {word}.").todos(**{word: "pending"})
    transcript.read(f"/home/dev/shop/{word}.py", source(word)).edit(word, "a", word).edit(word, word, "a")
    for _ in range(4):
        transcript.shell(word, f"bash: {word}: command not found", code=127)
    made = report(stuck(transcript).compact("Nothing.").turn(word, word))

    assert {pattern.type for pattern in made.degradation_patterns} == {"poisoning"}
    assert made.stuck_episodes
    assert word not in msgspec.json.encode(made).decode() + report_page(made)
    VALIDATOR.validate(as_json(made))


def test_quality_is_the_share_of_open_facts_that_the_summary_mentions():
    todos = dict.fromkeys(("Migrate_invoices", "Upgrade_postgres", "Add_coupons", "Rename_cart"), "pending")
    transcript = Transcript().turn().compact("Nothing yet.").todos(**todos)

    compaction = report(transcript.compact("Still to do: Migrate invoices.").turn()).optimizations.compaction

    assert [(event.facts, event.facts_kept) for event in compaction.events] == [(0, 0), (4, 1)]
    assert (compaction.quality, compaction.events[0].quality) == (25.0, None)


def test_the_overhead_is_split_only_where_the_transcript_shows_how():
    sized = folded(ev.SessionInfo(system_prompt_bytes=1_000, tool_definition_bytes=3_000), ev.Usage(20_000))

    assert report_of(sized, now=NOW).usage.components.tool_definitions == 15_000
    assert report_of(folded(ev.Usage(20_000)), now=NOW).usage.components.tool_definitions is None


def test_without_tool_results_what_depends_on_them_is_null():
    found = folded(ev.Prompt("Go."), ev.ToolCall("1", "read", "read", "a.py"), ev.ToolResult("1", outcome="unknown"))

    made = report_of(found, now=NOW)

    assert (made.usage.components.tool_outputs, made.optimizations.masking.potential_savings) == (None, None)
    assert "poisoning" in made.unobservable


def test_a_damaged_transcript_gives_a_report_of_the_rest():
    transcript = Transcript().turn(tokens=50_000).raw(b'{"type": "assis').turn(tokens=60_000)

    assert report(transcript).usage.total_tokens == 60_000


sizes, ids = st.integers(0, 300_000), st.sampled_from("abc")
texts = st.sampled_from(["", "ok", "a: command not found", "x\n" * 5_000])
events = st.one_of(
    st.builds(ev.Prompt, texts),
    st.builds(ev.Reply, texts, st.booleans()),
    st.builds(
        ev.Usage, st.none() | sizes, sizes, st.none() | sizes, sizes, st.booleans(), st.booleans(), st.booleans()
    ),
    st.builds(ev.ToolCall, ids, ids, st.sampled_from(["read", "shell", "fetch"]), ids),
    st.builds(ev.ToolResult, ids, texts, st.sampled_from(["ok", "failed", "unknown"])),
    st.builds(ev.Compaction, st.booleans(), st.none() | sizes, st.none() | sizes, st.booleans()),
    st.builds(ev.Summary, texts),
    st.builds(ev.Cleared, sizes, st.tuples(ids) | st.just(())),
    st.builds(ev.Rewind, st.integers(0, 3)),
    st.builds(ev.Overflow),
)


@given(st.lists(events, max_size=50))
def test_any_events_give_a_valid_report_and_parts_that_add_up(sequence):
    found = folded(*sequence)
    made, check = report_of(found, now=NOW), build_check(found.session, found.view, found.settings)

    metrics = found.session.metrics
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(metrics), type=type(metrics)) == metrics
    VALIDATOR.validate(as_json(made))
    assert report_page(made)
    assert sum(filter(None, msgspec.structs.astuple(made.usage.components))) == made.usage.total_tokens
    parts = msgspec.structs.astuple(check.parts)
    assert sum(parts) == found.view.total
    assert min(parts) >= 0


def test_the_peak_is_no_lower_than_a_compaction_began():
    made = report(Transcript().turn(tokens=150_210).compact(before=176_700).turn())

    assert made.usage.total_tokens == 176_700


def test_it_says_what_was_achieved_and_where_the_time_went():
    transcript = Transcript().began(5_000).prompt("Add coupons to the cart.").began(4_700).edit("/shop/cart.py")
    transcript.shell("pytest", "3 passed").shell("git commit -am Coupons", "[main 1a2b3c4] Coupons").reply()
    transcript.began(2_700).prompt("Go on.").edit("/shop/tax.py").api_error().began(700).turn()

    made = report(transcript)

    assert as_json(made)["achieved"] == {
        "tasks": 1,
        "commits": 1,
        "edits": 2,
        "checks": [{"kind": "tests", "passed": True, "edits_since": 1}],
    }
    spent = made.time_spent
    assert (spent.working, spent.waiting, spent.limited, spent.stuck) == pytest.approx((300, 2_000, 2_000, 0), abs=5)
