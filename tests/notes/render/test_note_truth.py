"""A heading is a claim: what stands under it still holds."""

import json

import pytest

from tests.support.claude import Transcript
from tests.support.notes import note_of, sections, started

FAILING = "FAILED tests/test_cart.py::test_total - AssertionError: assert 41 == 42\n1 failed, 7 passed in 0.2s"
NEXT = "Upgrade the Postgres driver to psycopg3."
LIVE = ("Current Task", "Standing Instructions", "Unfinished", "Blockers", "Key Decisions", "Suggested Next Steps")
COMMIT = ("git commit -am codes", "[main 1a2b3c4] Add discount codes\n")


def under(transcript, heading):
    return sections(note_of(transcript)).get(heading, "").strip()


def live(transcript):
    found = sections(note_of(transcript))
    return "".join(found.get(heading, "") for heading in LIVE).partition("- For anything else")[0]


def test_an_earlier_task_is_one_line_with_its_outcome_and_takes_its_facts_along():
    transcript = started().say("I'll keep `code_table` in Redis instead of Postgres.").edit("/home/dev/shop/cart.py")
    transcript.shell("pytest", FAILING, code=1).shell(*COMMIT).reply("Discount codes now work in `cart.py`.")

    transcript.prompt(NEXT).read("/db.py")

    assert under(transcript, "Current Task") == f"- User, now: {NEXT}"
    assert under(transcript, "Earlier Work") == (
        "- User: Add discount codes to the checkout. → Agent: Discount codes now work in `cart.py`."
        " → Committed: Add discount codes"
    )
    assert not any(word in live(transcript) for word in ("iscount", "Redis", "test_total"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Baue Rabattcodes in den Bestellvorgang ein.", "Aktualisiere den Datenbanktreiber auf psycopg3."),
        ("给结账页面添加折扣码功能", "把数据库驱动升级到最新版本"),
    ],
)
def test_a_change_of_subject_is_seen_in_any_language(first, second):
    transcript = Transcript().prompt(first).edit("/cart.py").reply("`DiscountCode` ✓ `apply_code` ✓").prompt(second)

    assert under(transcript, "Current Task") == f"- User, now: {second}"
    assert first in under(transcript, "Earlier Work")


def test_a_question_begins_a_task_only_if_it_leads_to_other_files():
    def asked():
        transcript = started().read("/a.py").prompt("Leave the wording as it is.").edit("/cart.py").reply()
        return transcript.prompt("Could the nightly backup skip thumbnails?")

    assert "Leave the wording" in under(asked().edit("/cart.py"), "Standing Instructions")
    assert under(asked().edit("/backup.sh"), "Standing Instructions") == ""


def test_a_slash_command_is_the_request_through_the_approvals_that_it_asks_for():
    transcript = started().edit("/cart.py").reply().prompt("/release patch").edit("/CHANGELOG.md")

    task = under(transcript.reply("Does this changelog look right?").prompt("approved"), "Current Task")

    assert task.startswith("- User, first: /release patch\n- User, now: approved\n")


def test_a_request_of_fifteen_changes_stays_whole():
    changes = [f"Change number {number}: rename `field_{number}` in the {'long ' * 30}form" for number in range(15)]
    transcript = started()
    for number in range(30):
        transcript.say(f"The root cause is that `part_{number}` drops `row_{number}`.").edit(f"/{number}.py")
    transcript.reply().prompt("Please do these:\n" + "".join(f"- {change}\n" for change in changes))

    assert [change for change in changes if f"  - {change}" not in under(transcript, "Current Task")] == []


def test_a_request_that_cannot_fit_says_how_much_is_missing_and_where():
    transcript = Transcript().prompt("Do these:\n" + "".join(f"- Item {n} {'word ' * 20}\n" for n in range(80)))

    task = under(transcript, "Current Task")

    assert task.endswith(f"({80 - task.count('- Item')} more items, at line 1 of the transcript)")


def test_commentary_does_not_complete_a_turn():
    transcript = Transcript().turn("Hello there.").prompt(NEXT).edit("/db.py").say("Now I will update the lock file.")

    assert under(transcript, "Unfinished") == "- Agent, last: Now I will update the lock file."
    assert under(transcript, "Suggested Next Steps").startswith("- The turn was cut off.")
    assert "The last turn was completed" in under(transcript.reply(), "Suggested Next Steps")


def test_where_a_client_marks_no_ends_of_turns_the_note_does_not_guess():
    assert "does not show whether" in under(started().edit("/a.py").say("The table is in."), "Suggested Next Steps")


def test_an_intention_comes_with_what_has_been_done_about_it():
    transcript = started().say("Let me add the debug output.").edit("/home/dev/shop/cart.py")

    assert under(transcript, "Unfinished").endswith("debug output. → Since then: Edit `cart.py` (done)")


def test_remaining_work_in_prose_is_unfinished_however_short_its_items():
    transcript = started().edit("/cart.py").reply("The model is in.\n\nRemaining:\n- form\n- docs\n- tests")

    assert under(transcript, "Unfinished") == "- Agent, still to do:\n  - form\n  - docs\n  - tests"


def test_a_summarys_finished_items_are_not_the_task():
    summary = "1. Primary Request and Intent:\n   - Set up the `legacy_import` job (completed)\n   - Add discount codes"

    assert "legacy_import" not in live(started().read("/a.py").compact(summary))


def test_a_claimed_fix_that_is_followed_by_a_complaint_is_something_tried():
    transcript = started().edit("/cart.py").reply("I fixed it. The root cause was that `round_total` truncates cents.")

    transcript.prompt("The total is still wrong.")

    assert "round_total" not in live(transcript)
    assert "Tried, and the user says that it did not help: I fixed it." in under(transcript, "Progress")


def test_a_diagnosis_that_the_agent_gives_up_is_no_decision():
    transcript = started().say("The root cause is that `round_total` truncates cents.").read("/a.py")

    transcript.say("Actually that was wrong, as the figures are whole numbers.").read("/b.py")

    assert "round_total" not in note_of(transcript)


def test_a_fault_that_was_found_says_that_edits_followed():
    transcript = started().say("It fails because `cleanup_job` passes `legacy_name` to `drop_branch`.")

    assert under(transcript.edit("/a.py").say("On we go.").read("/b.py"), "Progress").endswith("made 1 edit since.)")


def test_a_newer_plan_retires_older_answers():
    transcript = started().call("AskUserQuestion", {}).result("ok", toolUseResult={"answers": {"Where?": "In Redis"}})

    transcript.call("ExitPlanMode", {"plan": "# Coupons in SQL"}).result("User has approved your plan.")

    assert "Redis" not in live(transcript)
    assert "Where? → In Redis" in under(transcript, "Earlier Work")


def test_a_job_that_was_killed_is_not_open():
    def running():
        return started().call("Bash", {"command": "npm run dev"}).result("Command running in background with ID: b1")

    assert "npm run dev" in live(running())
    assert "npm run dev" not in live(running().call("KillShell", {"shell_id": "b1"}).result("Killed shell b1"))
    assert "npm run dev" not in live(running().shell("pkill -f vite"))


def test_the_branch_and_the_plan_mode_are_those_of_now():
    transcript = Transcript().prompt("Plan the coupons.", permissionMode="plan")
    assert "branch main, in plan mode" in under(transcript, "Current Role")

    transcript.call("ExitPlanMode", {"plan": "# Coupons"}).result("User has approved your plan.")
    transcript.shell("git checkout -b coupons", "Switched to a new branch 'coupons'").read("/a.py")

    assert "branch coupons;" in under(transcript, "Current Role")


def test_a_stash_is_unfinished_until_it_is_popped_whatever_the_task():
    transcript = started().shell("git stash", "Saved working directory").reply().prompt(NEXT)
    assert "git stash" in under(transcript, "Unfinished")

    assert "Stashed" not in under(transcript.shell("git stash pop", "Dropped refs/stash@{0}"), "Unfinished")


def test_a_way_round_the_machine_outlasts_its_task():
    transcript = started().shell("pytest -q", "bash: pytest: command not found", code=127)
    transcript.shell("uv run pytest -q", "8 passed in 0.2s").edit("/a.py").reply().prompt(NEXT)

    assert under(transcript, "Ways Round This Machine") == (
        "- Works: `uv run pytest -q`, where `pytest -q` failed with `bash: pytest: command not found`"
    )


def test_a_command_that_works_once_something_is_installed_needs_no_way_round():
    transcript = started().shell("pytest", "bash: pytest: command not found", code=127).shell("pip install pytest")

    assert under(transcript.shell("pytest", "8 passed in 0.2s"), "Ways Round This Machine") == ""


def test_what_the_machine_forbids_is_kept_though_no_way_round_was_found():
    transcript = started().shell("sudo apt install jq", "sudo: a password is required", code=1).reply().prompt(NEXT)

    assert under(transcript, "Ways Round This Machine").startswith("- No way found: `sudo apt install jq`")


@pytest.mark.parametrize(
    ("output", "code"), [("No tests found, exiting with code 0", 0), ("jest: command not found", 127)]
)
def test_tests_that_never_started_have_neither_passed_nor_failed(output, code):
    assert "Last checks" not in note_of(started().shell("npx jest", output, code=code))


@pytest.mark.parametrize("command", ["rm old.py", "git mv old.py new.py", "git restore ./old.py"])
def test_a_file_that_was_removed_or_restored_is_not_listed_as_edited(command):
    transcript = started().edit("/home/dev/shop/old.py").edit("/home/dev/shop/bold.py").shell(command)

    assert under(transcript, "Files") == "- Edited, with no commit seen since: `bold.py`"


def test_a_commit_in_a_scratch_repository_and_a_throwaway_probe_do_not_count():
    transcript = started().edit("/home/dev/shop/cart.py").shell("bash /tmp/test-api.sh", "Error: bad request", code=1)
    transcript.shell("cd /tmp && git init x && cd x && git commit -m init", "[main (root-commit) 1a2b3c4] init")

    note = note_of(transcript.read("/a.py").read("/b.py").say("On we go."))

    assert "no commit seen since: `cart.py`" in note
    assert not any(word in note for word in ("1a2b3c4", "test-api.sh"))


def test_a_failure_that_the_agent_disowns_says_so():
    transcript = started().shell("pytest", FAILING, code=1).say("That failure is pre-existing.").read("/a.py")

    assert under(transcript, "Blockers").endswith("(The agent calls it pre-existing or unrelated.)")


def test_a_request_that_only_says_all_takes_no_list():
    transcript = started().reply("Changed:\n- the `cart_total` rounding\n- the `tax_rate` cache")

    assert "list" not in under(transcript.prompt("Remove all unused imports from the billing package"), "Current Task")


def test_a_message_stands_under_one_heading():
    note = note_of(started().reply().prompt("Never touch the billing schema while you add the coupon form."))

    assert note.count("billing schema") == 1


def test_a_replay_of_the_session_under_new_ids_changes_nothing():
    transcript = started().edit("/cart.py").reply("Codes work.").turn(NEXT, "The driver is upgraded.")
    before = note_of(transcript)
    first = json.loads(transcript.path.read_text().partition("\n")[0])

    assert note_of(transcript.raw(first | {"uuid": "again"})) == before


def test_a_terse_request_begins_a_task_and_an_open_list_retires_with_the_last():
    transcript = started().todos(Write_form="in_progress").edit("/cart.py").reply().prompt("Add gift cards.")

    assert under(transcript, "Current Task") == "- User, now: Add gift cards."
    assert "Write form" not in live(transcript)
    assert under(transcript, "Earlier Work").endswith("Still on its task list then: Write form")
