import pytest

from ctxwatchd.health.check import build_check, exit_status, with_tokens
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import GaugeSettings, Privacy
from tests.support.claude import Transcript
from tests.support.health import source, stuck

SETTINGS = Settings(gauge=GaugeSettings(limit=100_000))
CORRECTION = "No, don't use npm here. Always use pnpm in this repository."


def check(transcript, settings=SETTINGS):
    found = transcript.survey(settings)
    return build_check(found.session, found.view, found.settings)


def test_large_reads_are_named_with_their_lines_and_small_ones_are_not():
    transcript = Transcript().prompt("Go.").read("/shop/big.py", source("big", 600)).read("/shop/small.py")
    made = check(transcript.shell("sed -n 1,300p lib/other.py", source("other")).reply(tokens=29_500))

    assert [(file.path, file.lines) for file in made.large_files] == [("/shop/big.py", 600), ("lib/other.py", 300)]
    assert made.parts.large_reads == sum(file.tokens for file in made.large_files) == pytest.approx(9_300, abs=300)
    assert made.parts.system_overhead == pytest.approx(20_000, abs=50)


def test_reads_that_a_compaction_removed_are_not_listed():
    assert check(Transcript().prompt("Go.").read("big.py", source("big")).compact()).large_files == ()


def test_without_stored_text_reads_are_sized_but_not_named():
    transcript = Transcript().prompt("Go.").read("big.py", source("big"))

    (file,) = check(transcript, Settings(privacy=Privacy(store_text=False))).large_files

    assert (file.path, file.lines) == (None, 300)


@pytest.mark.parametrize(
    ("tokens", "level", "action"),
    [
        (30_000, "healthy", "continue"),
        (55_000, "caution", "continue"),
        (65_000, "caution", "compact"),
        (85_000, "danger", "compact"),
    ],
)
def test_the_advice_follows_the_ladder(tokens, level, action):
    advice = check(Transcript().turn(tokens=tokens)).advice

    assert (advice.level, advice.action) == (level, action)


def test_nearly_finished_work_is_finished_first():
    transcript = Transcript(tokens=65_000).prompt("Go.").todos(A="completed", B="completed", C="in_progress")

    assert check(transcript).advice.action == "finish"


def test_a_worn_out_session_is_handed_off_instead_of_compacted():
    transcript = Transcript().turn()
    for _ in range(5):
        transcript.compact(trigger="manual").turn()

    assert check(transcript.turn(tokens=85_000)).advice.action == "hand-off"


def test_an_open_stuck_alert_is_a_danger_in_an_empty_context_until_it_is_solved():
    transcript = stuck(Transcript().prompt("Fix it."))
    assert check(transcript).advice.level == "danger"

    assert check(transcript.shell("pytest", "1 passed")).advice.level == "healthy"


def test_a_repeated_correction_is_mentioned_while_it_is_recent_and_leaves_the_level():
    transcript = Transcript().turn().prompt(CORRECTION).shell("npm test").reply().turn("Add a footer.").turn(CORRECTION)
    assert check(transcript).advice.level == "healthy"
    assert "repeat a correction" in check(transcript).advice.text

    for _ in range(25):
        transcript.say("Working.")
    assert check(transcript).advice.text == "Carry on."


def test_an_overflow_leaves_no_room():
    made = check(Transcript().turn().prompt("More.").overflow())

    assert (made.remaining, made.large_reads_left, made.advice.action) == (0, 0, "hand-off")


def test_an_estimate_and_skipped_lines_are_owned_up_to():
    assert check(Transcript().turn()).caveats == ()

    estimate, skipped = check(Transcript().turn().raw(b"{oops").compact()).caveats

    assert "estimate, counted from the length" in estimate
    assert "since it compacted" in estimate
    assert skipped == "Lines skipped: 1 malformed."


def test_a_routine_prompt_typed_twice_is_no_correction():
    routine = "Run the tests. Don't commit yet."

    assert check(Transcript().turn().prompt(routine).shell("pytest").reply().turn(routine)).advice.text == "Carry on."


@pytest.mark.parametrize(("again", "start", "level"), [(3, 40_000, "caution"), (6, 10_000, "healthy")])
def test_reading_again_never_overrides_the_level(again, start, level):
    transcript = Transcript(tokens=start).prompt("Go.")
    for number in (*range(9), *range(1, 1 + again)):
        transcript.read(f"/shop/{number}.py", source(f"file{number}", 150), tokens=transcript.tokens + 1_600)

    assert check(transcript.reply()).advice.level == level


@pytest.mark.parametrize(("tokens", "status"), [(49_960, 2), (50_000, 3), (75_000, 3), (75_030, 4)])
def test_the_exit_status_goes_by_the_exact_share(tokens, status):
    found = Transcript().turn().survey(SETTINGS)

    assert exit_status(with_tokens(found.session, found.view, SETTINGS, tokens), SETTINGS) == status


def test_only_the_rule_that_a_summary_lost_is_named():
    transcript = Transcript().turn("Add VAT. Never edit the generated client. Always use Decimal for money.")

    made = check(transcript.compact("The user wants VAT, and always Decimal for money."))

    assert made.dropped_facts == ("instruction: Never edit the generated client.",)


def test_a_file_read_twice_is_no_longer_for_it_but_two_ranges_add_up():
    transcript = Transcript().prompt("Go.").read("a.py", source("a")).read("a.py", source("a"))
    transcript.shell("sed -n 1,300p b.py", source("b")).shell("sed -n 301,600p b.py", source("c"))

    files = check(transcript.reply(tokens=33_000)).large_files

    assert {file.path: (file.lines, file.reads) for file in files} == {"a.py": (300, 2), "b.py": (600, 2)}
