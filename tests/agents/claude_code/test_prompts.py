import pytest

from tests.support.claude import Transcript
from tests.support.recordings import Reading

GOAL = "Move the totals to integer cents"


def goal_status(session, *, met=False):
    return session.record("attachment", attachment={"type": "goal_status", "met": met, "condition": GOAL})


def test_a_goal_is_one_request_however_often_it_is_restated():
    session = goal_status(Transcript()).command("goal", GOAL, f"Goal set: {GOAL}").reply()
    goal_status(session.compact()).reply()

    assert (Reading(session.path).prompts, session.survey().view.task) == ([GOAL], GOAL)

    goal_status(session, met=True).command("goal", "clear", f"Goal cleared: {GOAL}").command("goal", "", "No goal set")
    assert Reading(session.path).prompts == [GOAL]
    assert Reading(goal_status(session).path).prompts == [GOAL, GOAL]


@pytest.mark.parametrize("as_system", [False, True])
@pytest.mark.parametrize(("name", "prompts"), [("goal", [GOAL]), ("plan", [GOAL]), ("rename", [])])
def test_a_built_in_command_that_sends_its_words_to_the_model_is_a_request(name, prompts, as_system):
    assert Reading(Transcript().command(name, GOAL, "", as_system=as_system).reply().path).prompts == prompts


@pytest.mark.parametrize(
    "text",
    [
        'Another Claude session sent a message:\n<teammate-message teammate_id="qa">Idle.</teammate-message>',
        "Another Claude session sent a message while you were working:\n<agent-message>Stop.</agent-message>",
        'A peer session sent a message while you were working:\n<cross-session-message from="a">Hi',
        '<system-reminder>From a peer.</system-reminder>\n<teammate-message teammate_id="qa">Go</teammate-message>',
        "[SYSTEM NOTIFICATION - NOT USER INPUT]\nAn event.\n<task-notification></task-notification>",
        '<scheduled-task name="nightly">Look at the build.</scheduled-task>',
    ],
)
def test_what_a_machine_sends_is_no_prompt_even_in_mid_turn(text):
    session = (
        Transcript().turn(GOAL).turn(text).raw({"type": "queue-operation", "operation": "enqueue", "content": text})
    )
    session.record("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": text})
    reading = Reading(session.path)

    assert (reading.prompts, reading.view.task) == ([GOAL], GOAL)
    assert not any(type(event).__name__ == "Queued" for event in reading.events)


def test_a_person_may_speak_of_such_messages():
    text = 'Why does it print "Another Claude session sent a message:" and <teammate-message>?'

    assert Reading(Transcript().turn(text).path).prompts == [text]


def test_a_scheduled_run_has_its_text_for_a_request():
    assert Transcript().turn(f'<scheduled-task name="nightly">\n{GOAL}\n</scheduled-task>').survey().view.task == GOAL
