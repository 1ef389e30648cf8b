from ctxwatchd.notes.render.companions import render_finished_tasks, render_tasks
from tests.support.claude import Transcript


def test_open_tasks_carry_markers_and_finished_ones_go_to_the_archive():
    transcript = Transcript().prompt("Go.").todos(Old_work="completed")
    session, view, *_ = transcript.todos(
        Add_table="completed", Update_docs="pending", Write_form="in_progress"
    ).survey()

    text = render_tasks(session, view)

    assert "1 of 3 tasks done" in text
    assert text.endswith("- [>] Write form (in progress)\n- [ ] Update docs\n")
    assert render_finished_tasks(session) == ["- [x] Old work", "- [x] Add table"]


def test_without_a_list_the_open_request_is_the_task():
    session, view, *_ = Transcript().prompt("Add discount codes.").call("Bash", {"command": "make"}).survey()

    assert render_tasks(session, view).endswith("- [>] Add discount codes. (in progress)\n  - In flight: `make`\n")


def test_a_long_list_stays_within_3_kb_and_counts_the_rest():
    session, view, *_ = Transcript().prompt("Go.").todos(**{f"{n}{'任务' * 50}": "pending" for n in range(40)}).survey()

    text = render_tasks(session, view)

    assert len(text.encode()) <= 3_000
    assert text.endswith(f"- … and {40 - text.count('- [ ]')} more\n")
