"""One task through several sessions, with the real daemon and the real hook."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ctxwatchd.notes.save import take_snapshot
from ctxwatchd.storage.paths import state_folder
from tests.support import codex
from tests.support.claude import Transcript
from tests.support.daemon import AgentProcess, backdate
from tests.support.handoffs import at_work, crash, note_of, start_hook
from tests.support.programs import CTXWATCHD, ctxwatchd, wait_for
from tests.support.recordings import append

TASK, RULE = "Move the orders table to Postgres.", "Never drop a column."


def limited(project, seconds=3 * 3600):
    session = Transcript(project).prompt(f"{TASK} {RULE}").edit(f"{project}/orders.py")
    return session.api_error(f"Claude AI usage limit reached|{int(time.time() + seconds)}")


def hook(agent, **payload):
    return ctxwatchd("hook", agent, input=json.dumps(payload)).stdout


def statuses():
    return {one["id"]: one for one in json.loads(ctxwatchd("status", "--json").stdout)["sessions"]}


def test_a_session_that_was_continued_stops_being_urgent_until_it_works_again(daemon, project):
    daemon.start()
    first = crash(daemon, at_work(project, TASK))

    second = Transcript(project).hooked(start_hook(project)).prompt("go on").read("/a.py")

    daemon.session(second, continues=first.id, task=TASK)
    daemon.session(first, continued_by=second.id)
    wait_for(lambda: second.id in note_of(project) and first.id[:13] not in note_of(project))
    assert "to carry on" not in ctxwatchd("status").stdout
    first.start = first.start.replace(year=first.start.year + 1)
    daemon.session(first.prompt("I am back."), continued_by=None)


@pytest.mark.skipif(sys.platform != "linux" and not hasattr(os.stat("/"), "st_birthtime"), reason="needs birth times")
def test_a_fork_continues_its_parent_without_the_daemon(project):
    parent = Transcript(project).turn(TASK)
    fork = Transcript(project)
    shutil.copy(parent.path, fork.path)
    fork.lines, fork.last = 1_000, parent.last
    fork.turn("Now the invoices.")
    codex.rollout(codex.prompt(TASK), name="T1")
    codex.rollout(codex.prompt(TASK), name="T2", forked_from_id="T1")

    found = statuses()

    assert (found[fork.id]["continues"], found[parent.id]["continued_by"]) == (parent.id, fork.id)
    assert (found["T2"]["continues"], found["T1"]["continued_by"], found["T1"]["continues"]) == ("T1", "T2", None)
    assert json.loads(ctxwatchd("check", parent.id, "--json").stdout)["continued_by"] == fork.id


def test_a_usage_limit_writes_the_note_only_if_there_is_work_to_lose(daemon, project):
    daemon.start().session(Transcript(project).prompt("Hello?").api_error(), needs="limit")
    daemon.settle()
    assert not (project / "memory").exists()

    limited(project)

    wait_for(lambda: TASK in note_of(project))
    assert "cut off by a usage limit" in note_of(project)


@pytest.mark.parametrize("watched", [True, False])
def test_the_hook_passes_a_limited_session_on_for_as_long_as_the_limit_lasts(daemon, project, watched):
    session = limited(project)
    agent = AgentProcess(session)
    backdate(session.path, 2 * 3600)
    if watched:
        daemon.start().session(session, needs="limit")

    answer = hook("claude-code", hook_event_name="SessionStart", cwd=str(project), transcript_path=f"{session.path}x")

    agent.kill()
    assert RULE in json.loads(answer)["hookSpecificOutput"]["additionalContext"]
    assert json.loads(answer)["systemMessage"].startswith("ctxwatchd passed on the note of a session that hit a usage")


def test_a_limit_that_is_over_is_not_passed_on(daemon, project):
    daemon.start().session(limited(project, seconds=-60), needs="limit")

    assert TASK not in start_hook(project)


def test_a_neighbours_clear_gets_one_line_and_the_replacement_the_note(daemon, project):
    daemon.start()
    crash(daemon, at_work(project, TASK))

    line = start_hook(project, source="clear", session_id="neighbour")

    assert (line.count("\n"), TASK in line, "`ctxwatchd resume`" in line) == (0, False, True)
    assert TASK in start_hook(project)


@pytest.mark.parametrize("watched", [True, False])
def test_a_note_that_its_receiver_had_no_use_for_goes_to_the_next(daemon, project, watched):
    overflowed = at_work(project, TASK).overflow()
    beside = {"transcript_path": f"{overflowed.path}x"}
    if watched:
        daemon.start().session(overflowed, state="crashed")

    other = Transcript(project).hooked(start_hook(project, **beside)).prompt("Write release notes in NEWS.md.")

    if watched:
        wait_for(lambda: other.id in next(state_folder().glob("projects/*/notes.json")).read_text())
    assert TASK in start_hook(project, **beside)
    assert TASK not in start_hook(project, **beside)


def test_resume_leaves_its_caller_out_and_means_the_note_that_the_hook_just_passed(project):
    limited(project)
    crashed = at_work(project, "Cache the price list.").overflow()
    note = ctxwatchd("resume", crashed.id, "--keep").stdout
    caller = Transcript(project).hooked(note).prompt("go on").call("Bash", {"command": "ctxwatchd resume"})

    done = ctxwatchd("resume", cwd=project)

    assert crashed.id in done.stdout
    assert "at a usage limit" in done.stderr
    assert caller.id[:13] not in done.stderr


def test_a_planned_handoff_opens_with_its_subject_and_points_at_the_account(project):
    session = Transcript(project).turn(TASK)
    ctxwatchd("save", session.id, "--note", "Next, backfill the totals.")

    shown, printed = note_of(project), ctxwatchd("resume", cwd=project).stdout

    assert shown.partition("\n")[2].lstrip().startswith("# Crash Context")
    assert printed.startswith(f"Carry on: {TASK}\n\n# Crash Context")
    assert "Take the next step from the account" in printed
    assert "Ask the user" not in printed
    assert "Carry on:" not in ctxwatchd("resume", Transcript().prompt(printed).path).stdout


def test_the_summariser_is_given_the_rules_and_the_open_work(project):
    session = Transcript(project).prompt(f"{TASK} {RULE}").todos(Backfill_totals="pending")
    call = {"hook_event_name": "PreCompact", "session_id": session.id, "transcript_path": str(session.path)}

    plain, wrapped = hook("claude-code", **call), json.loads(hook("qwen", **call))

    assert plain.startswith("From ctxwatchd")
    assert RULE in plain
    assert "Backfill totals" in plain
    assert wrapped["hookSpecificOutput"]["additionalContext"].strip() == plain.strip()


def test_qwen_continues_although_it_does_not_record_what_the_hook_said(daemon, project):
    daemon.start()
    first = crash(daemon, at_work(project, TASK))
    hook("qwen", hook_event_name="SessionStart", session_id="q1", cwd=str(project))
    message = {"role": "user", "parts": [{"text": "go on"}]}

    append(
        Path.home() / ".qwen/projects/shop/chats/q1.jsonl",
        {"type": "user", "uuid": "u1", "sessionId": "q1", "cwd": str(project), "message": message},
    )

    daemon.session("q1", continues=first.id, task=TASK)


def test_a_session_that_is_closed_before_any_prompt_does_not_use_the_note_up(daemon, project):
    daemon.start().session(limited(project), needs="limit")
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "unused", "cwd": str(project)})
    client = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])", CTXWATCHD, "hook"]

    assert TASK in subprocess.run(client, input=payload, capture_output=True, text=True).stdout
    assert TASK in start_hook(project)


def test_a_session_is_found_although_the_daemon_first_saw_it_before_it_named_its_folder(daemon, project):
    daemon.start()
    crash(daemon, at_work(project, TASK))
    second = Transcript(project).raw({"type": "api-request-route"})
    daemon.settle()

    second.hooked(start_hook(project, session_id=second.id)).turn("go on")

    daemon.session(second, turns=1)
    assert json.loads(ctxwatchd("check", "--json", cwd=project).stdout)["id"] == second.id
    assert TASK not in start_hook(project)


def test_a_snapshot_that_comes_late_takes_back_neither_newer_work_nor_the_handover(project):
    session = at_work(project, TASK)
    backdate(session.path, 10)
    late = session.survey()
    session.prompt(RULE).overflow()
    assert TASK in start_hook(project, transcript_path=f"{session.path}x")

    take_snapshot(late, {"note", "standing"}, time.time())

    assert RULE in ctxwatchd("show", "note", cwd=project).stdout
    assert TASK not in start_hook(project, transcript_path=f"{session.path}x")
