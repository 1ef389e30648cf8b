import json
import re

import pytest

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.events import Change, TurnEnd
from tests.support.recordings import Reading, append, install

NAME = "cursor/written-two-turns"
ENDED = {"type": "turn_ended", "status": "success"}


def said(role, text):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}]}}


def transcript_of(folder, home):
    name = re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    return append(home / ".cursor/projects" / name / "agent-transcripts/s1/s1.jsonl", said("user", "Go"))


def test_the_size_is_a_labelled_estimate_and_no_call_is_left_in_flight():
    reading = Reading(install(NAME))

    assert (reading.view.tokens_source, reading.view.usage_missing, reading.view.phase) == (
        "estimated",
        False,
        "waiting",
    )
    assert reading.prompts == ["Fix the cart", "Add a test"]
    assert reading.replies == ["Running tests.", "Fixed the total.", "Added it."]
    assert {outcome for outcome, _, _ in reading.results} == {"unknown"}
    assert reading.changes[0] == Change("/home/dev/shop/cart.py", "+ 1", "")


@pytest.mark.parametrize("newline", ["\n", ""])
def test_a_new_turn_overwrites_the_closing_line_and_nothing_is_read_twice(newline, home):
    path, records = home / "s1.jsonl", []

    def write(*last):
        path.write_text("\n".join(map(json.dumps, [*records, *last])) + newline)

    records += said("user", "One"), said("assistant", "First")
    write(ENDED)
    reading = Reading(path)
    assert (reading.view.phase, len(reading.again().of(TurnEnd))) == ("waiting", 1)

    records.append(said("user", "Two"))
    write()
    assert reading.again().view.phase == "working"

    records.append(said("assistant", "Second"))
    write(ENDED)

    assert (reading.again().prompts, reading.view.phase) == (["One", "Two"], "waiting")
    assert not reading.reader.rewritten
    assert not any(reading.view.skipped.values())


def test_the_project_is_decoded_against_the_folders_that_exist(home):
    folder = home / "my-work/.shop api_v2.1"
    folder.mkdir(parents=True)
    (home / "my").mkdir()

    assert Reading(transcript_of(folder, home)).view.project == str(folder)


def test_two_folders_that_fit_give_no_project_unless_a_call_decides(home):
    for name in ("a-b", "a/b"):
        (home / name).mkdir(parents=True)
    path = transcript_of(home / "a-b", home)
    assert Reading(path).view.project is None

    call = {"type": "tool_use", "name": "Read", "input": {"path": str(home / "a/b/x.py")}}
    append(path, {"role": "assistant", "message": {"content": [call]}})

    assert Reading(path).view.project == str(home / "a/b")


def test_flat_files_are_found_and_subagents_are_not(home):
    path, cursor = install(NAME), AGENTS["cursor"]
    flat = append(path.parents[1] / "old.jsonl", said("user", "Go"))
    child = append(path.parent / "subagents/child.jsonl", said("user", "Look"))

    assert sorted(found for found, _ in cursor.scan(home / ".cursor/projects")) == [str(path), str(flat)]
    assert cursor.subagent_transcripts(path, path.stem) == [child]
    assert Reading(child).session.is_subagent


def test_the_trust_marker_names_the_project(home):
    path = transcript_of("/not/on/this-disk", home)
    (path.parents[2] / ".workspace-trusted").write_text(json.dumps({"workspacePath": "/not/on/this-disk"}))

    assert Reading(path).view.project == "/not/on/this-disk"


def test_an_older_text_transcript_is_found_and_followed(home):
    path = home / ".cursor/projects/shop/agent-transcripts/s1.txt"
    path.parent.mkdir(parents=True)
    first = (
        "user:\n<user_query>\nFix the cart\n</user_query>\n\nassistant:\n[Thinking] Hm.\n\nRunning tests.\n"
        "[Tool call] Shell\n  command: make test\n  description: Test\n\n[Tool result] Shell\n\n"
    )
    path.write_text(first)
    reading = Reading(path)

    path.write_text(first + "assistant:\nFixed.\n\nuser:\n<user_query>Thanks</user_query>\n")

    assert (reading.again().prompts, reading.replies) == (["Fix the cart", "Thanks"], ["Running tests.", "Fixed."])
    assert reading.calls == [("shell", "make test")]
    assert [found for found, _ in AGENTS["cursor"].scan(home / ".cursor/projects")] == [str(path)]


def test_a_repeated_command_raises_no_alert_since_its_results_are_unknown(home):
    call = {
        "role": "assistant",
        "message": {"content": [{"type": "tool_use", "name": "Shell", "input": {"command": "make test"}}]},
    }

    reading = Reading(append(home / "s1.jsonl", said("user", "Go"), *[call] * 12))

    assert (reading.view.tool_calls, reading.view.alerts) == (12, ())


def used(name, **given):
    return {"role": "assistant", "message": {"content": [{"type": "tool_use", "name": name, "input": given}]}}


EDIT = used("StrReplace", path="/shop/cart.py", old_string="a", new_string="b")
UNDO = used("StrReplace", path="/shop/cart.py", old_string="b", new_string="a")
WRITE_A, WRITE_B = (used("Write", path="/shop/cart.py", contents=text) for text in "ab")
READ, TEST = used("Read", path="/shop/cart.py"), used("Shell", command="pytest")


def alerts_after(calls, home):
    path = append(home / "s1.jsonl", said("user", "Go"), *calls, ENDED)
    return [alert.summary for alert in Reading(path).session.detectors.alerts()]


@pytest.mark.parametrize("calls", [[EDIT, TEST, UNDO] * 2 + [EDIT], [WRITE_A, WRITE_B] * 2 + [WRITE_A]])
def test_an_edit_applied_a_third_time_after_being_undone_alerts(calls, home):
    assert alerts_after(calls, home) == ["The same edit to `cart.py` was applied 3 times"]


@pytest.mark.parametrize(
    "calls",
    [
        [EDIT, TEST, UNDO, EDIT],
        [EDIT, READ] * 5,
        [EDIT, UNDO] + [EDIT, READ] * 4,
        [WRITE_A, TEST] * 5,
        [READ, TEST] * 9,
    ],
)
def test_calls_that_may_be_retries_do_not_alert(calls, home):
    assert alerts_after(calls, home) == []


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("<user_query>Briefly inform the user about the task result and perform any follow-up.</user_query>", []),
        ("<timestamp>Monday</timestamp>\n<user_query>Perform any necessary follow-up actions in response to it.", []),
        ("<system_notification>Ended.</system_notification><user_query>Report the subagent result.</user_query>", []),
        ("<timestamp>Monday</timestamp>\n<dynamic_tools>None.</dynamic_tools>\n", []),
        ("<system_notification>Ended.</system_notification><user_query>Now add tax.</user_query>", ["Now add tax."]),
        ("<div>a</div> is not centred", ["<div>a</div> is not centred"]),
    ],
)
def test_a_wake_up_is_no_prompt(text, typed, home):
    assert Reading(append(home / "s1.jsonl", said("user", text))).prompts == typed
