import subprocess

import pytest

from ctxwatchd.agents.registry import AGENTS
from tests.support.codex import call, count, item, output, prompt, reply, rollout
from tests.support.programs import CTXWATCHD
from tests.support.recordings import Reading, append, install

CODEX = AGENTS["codex"]


def based_on(path, rollout_id):
    return {"thread_id": rollout_id, "end_byte_offset": path.stat().st_size}


@pytest.mark.parametrize("name", ["codex/0.101.0-fork", "codex/0.177.3-fork"])
def test_a_fork_has_its_own_id_and_its_parents_turns(name):
    path = install(name)

    reading = Reading(path)

    assert path.stem.endswith(reading.view.id)
    assert reading.prompts[0] == "Prompt 1."


def test_a_revert_keeps_the_id_and_leaves_out_the_abandoned_turn():
    path = install("codex/0.177.3-rewind")

    reading = Reading(path)

    assert f"{reading.view.id}_" in path.name
    assert reading.prompts == ["Prompt 1.", "Prompt 2.", "Prompt after rewind."]


def test_bases_chain_across_date_folders_and_the_archive(home):
    first = rollout(prompt("One"), day="2025/03/01")
    second = rollout(prompt("Two"), name="T1_R2", day="2025/07/09", history_base=based_on(first, "T1"))
    third = rollout(prompt("Three"), name="T3", history_base=based_on(second, "R2"))
    append(second, prompt("Abandoned"))
    (home / ".codex/archived_sessions").mkdir()
    first.rename(home / ".codex/archived_sessions" / first.name)

    reading = Reading(third)

    assert (reading.view.id, reading.prompts) == ("T3", ["One", "Two", "Three"])


@pytest.mark.parametrize("base", ["gone", "T1"])
def test_a_base_that_is_missing_or_the_file_itself_is_passed_over(base):
    path = rollout(prompt("One"), history_base={"thread_id": base, "end_byte_offset": 10_000})

    assert Reading(path).prompts == ["One"]


def test_a_resume_in_an_old_date_folder_is_found(home):
    old = rollout(prompt("One"), day="2025/03/01")

    assert [path for path, _ in CODEX.scan(home / ".codex/sessions")] == [str(old)]


def test_a_subagent_is_no_session_and_skips_the_history_it_inherited():
    parent = install("codex/0.177.3-subagent-codemode")
    session = Reading(parent).session

    [path] = CODEX.subagent_transcripts(parent, session.id)
    child = Reading(path)

    assert (session.is_subagent, child.session.is_subagent) == (False, True)
    assert child.session.id != session.id
    assert (child.calls, child.replies) == ([], ["Child done."])


def test_a_subagent_of_a_session_resumed_later_is_found_in_the_newest_folder():
    parent = rollout(prompt("Go"), day="2025/03/01")
    rollout(name="T2", source={"subagent": {"thread_spawn": {"parent_thread_id": "other"}}})
    child = rollout(item("AgentMessage"), name="T3", source={"subagent": {"thread_spawn": {"parent_thread_id": "T1"}}})

    assert CODEX.subagent_transcripts(parent, "T1") == [child]


@pytest.mark.parametrize(
    ("config", "limit", "source"),
    [
        ("model_auto_compact_token_limit = 120000", 120_000, "agent-setting"),
        ('profile = "p"\n[profiles.p]\nmodel_auto_compact_token_limit = 90000', 90_000, "agent-setting"),
        ("model_auto_compact_token_limit = 900000", 244_800, "agent-setting"),
        ("not toml [", 244_800, "transcript"),
    ],
)
def test_the_users_compaction_limit_can_only_lower_the_trigger(config, limit, source, home):
    path = rollout(prompt("Go"), reply("Done"), count(50_000))
    (home / ".codex/config.toml").write_text(config)

    view = Reading(path).view

    assert (view.limit, view.limit_source) == (limit, source)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_configured_window_serves_until_the_transcript_gives_one(home, encoding):
    path = rollout(prompt("Go"))
    (home / ".codex/config.toml").write_text("model_context_window = 500000", encoding)

    assert Reading(path).view.window == 475_000


def test_a_subagents_edit_reaches_the_parents_note_and_its_figure_does_not():
    parent = rollout(prompt("Go"), call("spawn_agent", {"task_name": "helper"}), count(20_000), output("started"))
    patch = "*** Begin Patch\n*** Add File: helper.py\n+x\n*** End Patch"
    work = call("apply_patch", {"input": patch}, "c9"), count(90_000), output("Success.", "c9")
    rollout(*work, name="T2", source={"subagent": {"thread_spawn": {"parent_thread_id": "T1"}}})

    note = subprocess.run([CTXWATCHD, "resume", parent], capture_output=True, text=True, check=True).stdout

    assert "helper.py" in note
    assert Reading(parent).view.tokens == 20_000
