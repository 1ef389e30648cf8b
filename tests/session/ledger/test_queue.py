"""Older clients record a message that is typed in mid-turn only as it passes through their queue."""

from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import Privacy
from tests.support.notes import ledger_of, note_of, sections, started

RULE = "Never touch the billing schema."


def queue(transcript, operation, **fields):
    return transcript.raw({"type": "queue-operation", "operation": operation, **fields})


def typed():
    return queue(started().read("/a.py"), "enqueue", content=RULE)


def said(transcript):
    return [message.text for message in ledger_of(transcript).messages.kept][1:]


def test_a_message_that_the_agent_read_in_mid_turn_is_heard_and_is_no_turn():
    transcript = queue(typed(), "remove").read("/b.py")

    assert sections(note_of(transcript))["Standing Instructions"].strip() == f"- User: {RULE}"
    assert transcript.survey().view.turns == 1


def test_one_that_still_waits_is_shown_as_unread():
    assert f"not yet read by the agent: {RULE}" in sections(note_of(typed()))["Current Task"]


def test_one_that_the_client_also_records_as_a_prompt_is_heard_once():
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": RULE}

    assert said(queue(typed(), "remove").record("attachment", attachment=attachment)) == [RULE]
    assert said(queue(queue(typed().reply(), "dequeue").prompt(RULE).read("/b.py"), "remove")) == [RULE]


def test_one_that_was_taken_back_and_a_jobs_report_are_not_heard():
    transcript = queue(queue(typed(), "popAll"), "enqueue", content="<task-notification>done</task-notification>")

    assert said(queue(transcript, "remove")) == []


def test_nothing_is_kept_when_no_text_may_be_stored():
    assert typed().survey(Settings(privacy=Privacy(store_text=False))).session.ledger.queue.waiting == []
