import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from ctxwatchd.agents.base import Process
from ctxwatchd.agents.common.processes import IS_LINUX
from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.events import Compaction, Rewind, Summary, ToolResult
from tests.support.programs import wait_for
from tests.support.recordings import Reading, append, install, records_in

ANTIGRAVITY, WRITTEN = AGENTS["antigravity"], "antigravity/written-two-turns"
HOLDER = "import fcntl, sys; fcntl.flock(lock := open(sys.argv[1], 'w'), fcntl.LOCK_EX); print(flush=True); input()"


@pytest.fixture
def folder(home):
    return home / ".gemini/antigravity-cli"


def step(kind, source="MODEL", index=100, **more):
    return {"step_index": index, "source": source, "type": kind, "status": "DONE", **more}


def prompt(text, index=100):
    return step("USER_INPUT", "USER_EXPLICIT", index, content=f"<USER_REQUEST>\n{text}\n</USER_REQUEST>")


def call(name, **arguments):
    return step("PLANNER_RESPONSE", tool_calls=[{"name": name, "args": arguments}])


def conversation(folder, name, *steps):
    return append(folder / "brain" / name / ".system_generated/logs/transcript_full.jsonl", *steps)


def summarise(folder, name, workspace, parent=""):
    with closing(sqlite3.connect(folder / "conversation_summaries.db")) as database, database:
        columns = "conversation_id, title, workspace_uris, parent_conversation_id"
        database.execute(f"CREATE TABLE IF NOT EXISTS conversation_summaries ({columns})")
        row = name, json.dumps([workspace.as_uri()]), parent
        database.execute("INSERT INTO conversation_summaries VALUES (?, '', ?, ?)", row)


def test_calls_are_paired_with_their_results_and_a_missing_result_is_unknown():
    reading = Reading(install(WRITTEN))

    assert [kind for kind, _ in reading.calls] == ["shell", "plan", "edit", "read", "shell"]
    assert reading.results[0] == ("failed", 1, "FAILED tests/test_cart.py::test_tax - assert 19 == 20")
    assert reading.results[3:] == [
        ("unknown", None, ""),
        ("running", None, ""),
        ("failed", 1, "FAILED tests/test_cart.py::test_total - NameError: RATE"),
    ]
    assert [(change.old, change.new) for change in reading.changes] == [("int(tax)", "round(tax)"), ("0.19", "RATE")]
    assert (reading.session.title, reading.session.failures.jobs.running()) == ("Tax rounding", [])


def test_the_short_transcript_reads_alike_and_gives_way_to_the_full_one(folder):
    full = install(WRITTEN)
    want, steps = Reading(full), records_in(full)
    for one in (one for step in steps for one in step.get("tool_calls", ())):
        one["args"] = {key: json.dumps(value) for key, value in one["args"].items()}
    short = append(full.with_name("transcript.jsonl"), *steps)

    got = Reading(short)

    assert (got.calls, got.changes, got.view.id) == (want.calls, want.changes, want.view.id)
    assert [path for path, _ in ANTIGRAVITY.scan(folder / "brain")] == [str(full)]
    assert ANTIGRAVITY.transcripts_changed_by(folder / "brain", str(short)) == [str(full)]
    full.unlink()
    assert [path for path, _ in ANTIGRAVITY.scan(folder / "brain")] == [str(short)]


def test_a_command_that_begins_with_a_quote_is_not_decoded_again(folder):
    path = conversation(folder, "c", prompt("Go"), call("run_command", CommandLine='"$PY" x.py', toolAction="Run"))

    assert Reading(path).calls == [("shell", '"$PY" x.py')]


def test_a_reply_with_figures_ends_the_estimate():
    figures = {"input_tokens": 2_000, "cache_read_tokens": 40_000, "output_tokens": 10, "model": "claude-opus-4-6"}

    view = Reading(append(install(WRITTEN), step("PLANNER_RESPONSE", content="Done.", **figures))).view

    assert (view.tokens, view.tokens_source, view.model) == (42_000, "reported", "claude-opus-4-6")


def test_only_a_later_checkpoint_is_a_compaction():
    checkpoint = step("CHECKPOINT", "SYSTEM", content="{{ CHECKPOINT 1 }}\n **Cut. **\n\n# Summary")

    reading = Reading(append(install(WRITTEN), checkpoint))

    assert (reading.of(Compaction), reading.of(Summary)) == ([Compaction(True)], [Summary("# Summary")])


def test_a_prompt_that_takes_an_earlier_number_is_a_rewind():
    assert Reading(append(install(WRITTEN), prompt("Only the cart's tests.", 11))).of(Rewind) == [Rewind(1)]


def test_a_quota_error_stops_it_until_it_replies_again_and_another_error_does_not():
    path = append(install(WRITTEN), prompt("Go on."), step("ERROR_MESSAGE", "SYSTEM", error="503, trying again"))
    reading = Reading(path)
    assert (reading.view.needs, reading.view.phase) == (None, "working")

    append(path, step("ERROR_MESSAGE", "SYSTEM", error="RESOURCE_EXHAUSTED (code 429): Individual quota reached."))
    assert reading.again().view.needs == "limit"

    append(path, step("PLANNER_RESPONSE", content="Done."))
    assert not reading.again().view.cut_short


@pytest.mark.parametrize(
    ("name", "result", "wanted"),
    [
        ("view_file", step("ERROR_MESSAGE", "SYSTEM", content="Error invalid tool call: x"), ("failed", "")),
        ("edit_file", step("GENERIC", content="No such text", status="ERROR"), ("failed", "")),
        ("run_command", step("GENERIC", content="User denied permission to run it", status="ERROR"), ("refused", "")),
        ("view_file", step("GENERIC", content="The command exited with code 1."), ("ok", "")),
        ("ask_question", step("ASK_QUESTION", content="A1: Postgres"), ("ok", "Postgres")),
    ],
)
def test_other_results(name, result, wanted, folder):
    [got] = Reading(conversation(folder, "c", prompt("Go"), call(name), result)).of(ToolResult)

    assert (got.outcome, got.user_text) == wanted


@pytest.mark.parametrize("source", ["summary", "cache", "history", "command"])
def test_the_project_comes_from_whatever_names_it_however_late(source, folder, home):
    project = home / "my shop"
    reading = Reading(path := conversation(folder, "c", prompt("Go"), call("run_command", Cwd=f"{folder}/scratch")))
    assert reading.view.project is None

    if source == "summary":
        summarise(folder, "c", project)
    elif source == "cache":
        append(folder / "cache/last_conversations.json", {"/other": "d", str(project): "c"})
    elif source == "history":
        append(folder / "history.jsonl", {"conversationId": "c", "workspace": str(project)})
    append(path, call("run_command", Cwd=str(project) if source == "command" else "."))

    assert reading.again().view.project == str(project)


def test_a_subagent_is_no_session_and_its_edits_reach_its_parent(folder, project):
    started = step("INVOKE_SUBAGENT", content='Created the following subagents:\n{"conversationId":  "sub-1"}')
    parent = conversation(folder, "c", prompt("Go"), call("invoke_subagent"), started)
    child = conversation(folder, "sub-1", prompt("Do"), call("write_to_file", TargetFile="b.py"), step("CODE_ACTION"))
    summarise(folder, "sub-1", project, parent="c")

    session = Reading(parent).session

    assert session.ledger.work.files["b.py"].by_subagent
    assert [job.id for job in session.failures.jobs.running()] == ["sub-1"]
    assert Reading(child).session.is_subagent


@pytest.mark.skipif(not IS_LINUX, reason="only Linux lists the holders of locks")
@pytest.mark.parametrize(("last", "fate"), [(step("PLANNER_RESPONSE"), "exited"), (call("list_dir"), "unknown")])
def test_the_holder_of_its_lock_is_its_client_and_no_end_is_called_a_crash(last, fate, folder, project):
    path = conversation(folder, "c", prompt("Go"), last)
    command = [sys.executable, "-c", HOLDER, append(folder / "presence/c.lock")]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        client.stdout.readline()
        seen = ANTIGRAVITY.process(path, "c", Process())
        assert (seen.running_pid, Reading(path).view.project) == (client.pid, str(project))
        client.kill()

    assert ANTIGRAVITY.process(path, "c", seen).state == fate


def test_the_daemon_follows_it_to_a_usage_limit(daemon, folder, project, home):
    steps = records_in(install(WRITTEN, home / "apart"))
    daemon.start()
    path = conversation(folder, "c", steps[0])
    daemon.session("c", agent="antigravity", turns=1, project=None, tokens_source="estimated")

    summarise(folder, "c", project)
    append(path, *steps[1:], prompt("Fix that."), step("ERROR_MESSAGE", "SYSTEM", error="Individual quota reached."))

    daemon.session("c", turns=3, tool_calls=5, project=str(project), needs="limit")
    note = project / "memory/CRASH_CONTEXT.md"
    assert wait_for(lambda: all(fact in note.read_text() for fact in ("vendor/", "test_total", "usage limit")))
