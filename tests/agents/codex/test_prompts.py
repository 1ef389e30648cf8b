import pytest

from ctxwatchd.events import Compaction
from tests.support.codex import call, count, event, output, prompt, record, reply, rollout, seen
from tests.support.recordings import Reading

GOAL = 'Keep "a < b" true'
UPDATED = event("thread_goal_updated", goal={"objective": GOAL, "status": "active"})


def told(text, role="user"):
    return seen("message", role=role, content=[{"type": "input_text", "text": text}])


STATEMENTS = [
    UPDATED,
    told('<codex_internal_context source="user_goal">\nUser set the goal: "Keep \\"a < b\\" true"\n</codex_intern'),
    told('<codex_internal_context source="goal">\nGo on.\n<objective>\nKeep "a &lt; b" true\n</objective>'),
    told('<goal_context>\n<objective>\nKeep "a &lt; b" true\n</objective>\n</goal_context>'),
    told(
        f"Continue working toward the active thread goal.\n<untrusted_objective>{GOAL}</untrusted_objective>",
        "developer",
    ),
    prompt(f"/goal {GOAL}"),
]


@pytest.mark.parametrize("first", STATEMENTS)
def test_a_goal_is_one_request_however_it_is_stated(first):
    assert Reading(rollout(first, name="T1")).prompts == [GOAL]
    assert Reading(rollout(first, reply("On it."), *STATEMENTS, name="T2")).prompts == [GOAL]


def test_a_goal_that_the_model_sets_is_not_the_user_s():
    reading = Reading(rollout(prompt("Set a goal."), call("create_goal", {}), UPDATED, output("ok"), STATEMENTS[2]))

    assert reading.prompts == ["Set a goal."]


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("<heartbeat>\n  <automation_id>ci</automation_id>\n</heartbeat>\n", []),
        ("\n<codex_delegation>\n<input>Report back.</input>\n</codex_delegation>", []),
        ("# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nMatch it.", ["Match it."]),
        ("\n# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it.", ["Fix it."]),
        (
            "\n<in-app-browser-context>\n# In app browser:\n</in-app-browser-context>\n\n## My request:\nLog in.",
            ["Log in."],
        ),
        ("# Diff comments:\nRename this.\n\n## My request for Codex:\n", ["# Diff comments:\nRename this."]),
        ("Add this heading:\n## My request:\nto the form", ["Add this heading:\n## My request:\nto the form"]),
    ],
)
def test_only_what_was_typed_is_the_prompt(text, typed):
    assert Reading(rollout(prompt(text))).prompts == typed


@pytest.mark.parametrize(
    ("before", "automatic"),
    [
        ([reply("Done."), event("task_complete"), event("task_started")], None),
        ([reply("Done.")], None),  # the oldest versions record no end of a turn
        ([call("exec_command", {"cmd": "ls"}), event("task_started")], None),  # it was killed, and resumed
        ([reply("I will look."), call("exec_command", {"cmd": "ls"}), output("a")], True),
    ],
)
def test_only_a_compaction_in_mid_turn_teaches_a_limit(before, automatic):
    rounds = [one for size in (120_000, 121_000) for one in (prompt("Go"), count(size), *before, record("compacted"))]
    reading = Reading(rollout(*rounds))

    assert [compaction.automatic for compaction in reading.of(Compaction)] == [automatic] * 2
    assert reading.view.limit == (120_000 if automatic else 244_800)


def test_a_heartbeat_is_known_by_its_mark_whatever_it_says():
    marked = told("Look at the build.")
    marked["payload"]["internal_chat_message_metadata_passthrough"] = {"content_item_kinds": ["user.heartbeat"]}

    assert Reading(rollout(marked, prompt("Look at the build."), prompt("Add tax."))).prompts == ["Add tax."]


def test_a_turn_in_another_folder_moves_the_session():
    path = rollout(prompt("One"), record("turn_context", cwd="/home/dev/billing"), prompt("Two"))

    assert Reading(path).view.project == "/home/dev/billing"


def test_a_run_through_the_sdk_is_scripted():
    assert Reading(rollout(prompt("Sum it up."), originator="codex_sdk_ts")).view.helper
