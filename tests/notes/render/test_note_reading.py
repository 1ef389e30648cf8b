"""What makes a note good to read: no filler, no repeats, and nothing cut off from its meaning."""

import pytest

from ctxwatchd.notes.render.note import render_reminder
from tests.support.claude import Transcript
from tests.support.notes import REFUSED, busy, note_of, sections, started

GERMAN = (
    "Baue Rabattcodes in den Bestellvorgang ein.",
    "Die Datei schema.sql bleibt bei allen Arbeiten unverändert.",
    "Verstanden.",
    "Verschiebe jetzt den Handler {0} in den neuen Router {0}.",
    "Der Handler `handler_{0}` liegt jetzt in `router_{0}` und liest `grenze_{0}` aus `optionen_{0}.toml`.",
)
JAPANESE = (
    "チェックアウトに割引コードを追加してください。",
    "決済テーブルは現状のままにしておくこと。",
    "承知しました。",
    "ハンドラー{0}を新しいルーター{0}へ移動してください。",
    "`handler_{0}` を `router_{0}` へ移し、`limit_{0}` を `settings_{0}.toml` から読むようにしています。",
)


@pytest.mark.parametrize("mid_turn", [False, True])
@pytest.mark.parametrize("language", [GERMAN, JAPANESE])
def test_a_constraint_and_the_task_survive_compactions_without_cue_words(language, mid_turn):
    task, constraint, understood, request, report = language
    transcript = Transcript().prompt(task).read("/a.py")
    (transcript if mid_turn else transcript.reply(understood)).turn(constraint, understood)
    for number in range(240):
        transcript.prompt(request.format(number)).edit(f"/api/{number}.py").reply(report.format(number))
        if number % 80 == 79:
            transcript.compact("...")

    note, found = note_of(transcript), transcript.survey()

    assert sections(note)["Dropped by the Last Compaction"].startswith(f"- User: {constraint}\n")
    assert "Standing Instructions" not in note
    assert task in sections(note)["Earlier Work"]
    assert request.format(239) in sections(note)["Current Task"]
    assert constraint in render_reminder(found.session, found.view)


def test_many_trivial_turns_hide_neither_the_task_nor_the_open_work():
    transcript = started().todos(Write_form="in_progress").edit("/home/dev/shop/cart.py").reply()
    for number in range(300):
        transcript.turn(f"another small trivial step {number}", "Done.")

    note = sections(note_of(transcript.prompt("Now run the migration.").call("Bash", {"command": "alembic upgrade"})))

    assert "Now run the migration." in note["Current Task"]
    assert "possibly half done: `alembic upgrade`" in note["Unfinished"]
    assert "Add discount codes to the checkout." in note["Earlier Work"]
    assert "Still on its task list then: Write form" in note["Earlier Work"]
    assert "`cart.py`" in note["Files"]
    assert "Standing Instructions" not in note


def test_a_long_report_on_an_earlier_request_shrinks_to_its_verdict_and_what_it_left_open():
    rows = "".join(f"| metric_{number} | {number} | {number * 7} |\n" for number in range(12))
    pros = "".join(f"- Catches leak_{number} sooner than before\n" for number in range(8))
    report = (
        f"🎉 The scanner now runs in `strict_mode` on every commit.\n\n{rows}\nPros:\n{pros}\n"
        "The change to `scanner.toml` is not committed, as its allowlist still needs a review."
    )
    transcript = Transcript().turn("Make the secret scanner as strict as it goes.", report)

    earlier = sections(note_of(busy(transcript, 3)))["Earlier Work"]

    assert "Agent: The scanner now runs in `strict_mode` on every commit." in earlier
    assert "metric_" not in earlier
    assert "`scanner.toml` is not committed" in earlier


def test_a_report_that_the_next_request_takes_up_keeps_its_details():
    areas = [
        "cart",
        "tax",
        "coupon",
        "refund",
        "invoice",
        "stock",
        "search",
        "login",
        "export",
        "audit",
        "email",
        "price",
    ]
    findings = "".join(
        f"- `{area}_view` in `{area}_api.py` trusts `{area}_id` as the client sends it\n" for area in areas
    )
    transcript = started().reply(f"I reviewed the checkout. {'It is mostly sound. ' * 12}\n\nFindings:\n{findings}")

    note = note_of(transcript.prompt("Please work through everything that you listed, most urgent first").read("/a.py"))

    assert [area for area in areas if f"{area}_view" not in note] == []


def test_only_the_latest_finished_tasks_are_listed():
    note = note_of(started().todos(**{f"Finish_part_{number}": "completed" for number in range(17)}))

    assert note.count("Finish part") == 8
    assert "Finish part 16" in note


def test_a_short_numbered_list_is_quoted_whole():
    said = "Two issues:\n1. `cart_total` in `cart.py` is fixed at zero\n2. So is the tax"

    note = note_of(busy(started().reply(said), 2))

    assert "Two issues: 1) `cart_total` in `cart.py` is fixed at zero; 2) So is the tax" in note


def test_a_sentence_that_points_back_comes_with_the_one_before():
    said = "We looked. But `load_rates` in `tax_tables.py` never sees `REGION_EU`."

    assert f"Agent: {said}" in note_of(busy(started().reply(said), 2))


def test_a_cause_in_other_words_is_not_said_again():
    transcript = started().say("The root cause is that `upload_worker` calls `localhost:5001` from its container.")
    transcript.read("/a.py").say("So every request by `upload_worker` goes to `localhost:5001`, sadly.").read("/b.py")

    assert note_of(transcript.say("Restarting.")).count("localhost:5001") == 1


def test_an_old_diagnosis_on_which_nobody_acted_is_no_decision():
    transcript = started().reply("The root cause is that `index_lock` is taken twice by `stop_hook`.")
    transcript.turn("That cannot be it, the hook is disabled.", "The root cause is that `gc_prune` drops `tree_cache`.")

    note = sections(note_of(transcript.prompt("Then please make it keep them.").edit("/gc.py")))

    assert "gc_prune" in note["Progress"]
    assert "index_lock" in note["Earlier Work"]
    assert "index_lock" not in note["Key Decisions"]


def test_questions_and_remarks_are_no_standing_instructions():
    transcript = started().call("Bash", {"command": "git gc"}).result(REFUSED + "do we need that here?", error=True)
    for said in ("I've only recently seen this happen", "generate the report for the last week"):
        transcript.call("Bash", {"command": "make"}).prompt("[Request interrupted by user]").turn(said)

    assert "Standing Instructions" not in sections(note_of(busy(transcript, 2)))


def test_a_new_request_is_no_answer_to_the_question_before_it():
    transcript = started().reply("The codes work. Ready to commit the changes?")

    assert "In answer" not in note_of(
        transcript.prompt("Rewrite the history and purge every secret from this repository")
    )


def test_a_long_last_message_is_quoted_in_full_only_once():
    said = "Move the checkout to the new payment provider. " + "Its sandbox_account is described in our wiki page. " * 5
    said += "Refunds go through `refund_queue`."

    note = note_of(Transcript().prompt(said))

    assert said in sections(note)["Current Task"]
    assert sections(note)["User's Last Question"].strip() == "- See Current Task."
    assert note.count("refund_queue") == 1


def test_the_way_to_search_comes_last():
    transcript = started()

    assert f"`ctxwatchd search --session {transcript.id} WORDS`" in note_of(transcript).splitlines()[-1]
