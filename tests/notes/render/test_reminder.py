from ctxwatchd.notes.render.note import Account, render_reminder
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Privacy
from tests.support.claude import Transcript
from tests.support.notes import busy, sections


def reminder_of(transcript, **options):
    found = transcript.survey()
    return render_reminder(found.session, found.view, **options)


def mid_work():
    transcript = Transcript().turn("Never touch the billing schema.").prompt("Always run mypy before a commit.")
    return transcript.todos(Write_form="pending").shell("pytest", "FAILED tests/t.py::test_total - KeyError", code=1)


def test_dropped_facts_come_before_instructions_open_work_and_failures():
    found = sections(
        reminder_of(mid_work().compact("Always run mypy before a commit. Write form. tests/t.py::test_total"))
    )

    assert list(found) == ["Dropped by the Last Compaction", "Standing Instructions", "Unfinished", "Blockers"]
    assert "billing schema" in found["Dropped by the Last Compaction"]


def test_it_is_complete_before_the_summary_is_on_disk():
    found = sections(reminder_of(mid_work(), accounts=[Account("10:00", "Ask Kim about tax.")]))

    assert list(found) == ["Standing Instructions", "Unfinished", "Blockers"]
    assert "billing schema" in found["Standing Instructions"]
    assert "Ask Kim about tax." in found["Unfinished"]


def test_an_earlier_compactions_losses_are_not_blamed_on_this_one():
    found = sections(reminder_of(busy(mid_work().compact("Work went on."), 3)))

    assert "Dropped by the Last Compaction" not in found
    assert "billing schema" in found["Standing Instructions"]


def test_it_is_empty_when_nothing_is_open():
    assert reminder_of(Transcript().turn("What does this repository do?").compact()) == ""


def test_it_is_empty_when_no_text_is_stored():
    found = mid_work().call("Bash", {"command": "make"}).survey(Settings(privacy=Privacy(store_text=False)))

    assert render_reminder(found.session, found.view) == ""


def test_it_keeps_to_its_budget():
    assert 0 < len(reminder_of(mid_work(), budget=300)) <= 300
    assert reminder_of(mid_work(), budget=10) == ""
