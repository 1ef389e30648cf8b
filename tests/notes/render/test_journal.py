from ctxwatchd.notes.render.companions import render_journal_entry
from tests.support.claude import Transcript


def test_an_entry_says_when_why_and_what_was_achieved():
    transcript = Transcript().prompt("Add discount codes.").todos(Add_table="completed")
    session, view, *_ = transcript.shell("git commit -am x", "[main 1a2b3c4] Add coupons\n").survey()

    entry = render_journal_entry(session, view, time="10:05", reason="context at 80%")

    assert entry.startswith("## 10:05 — context at 80%\n\n- Task: Add discount codes.\n")
    assert entry.endswith("- Done: Add table\n- Committed: 1a2b3c4 Add coupons\n")
