import json

import pytest

from ctxwatchd.events import Change, Plan, Todo
from tests.support.codex import call, count, item, output, prompt, rollout, script
from tests.support.recordings import Reading

COMPLETED = "Script completed\nWall time 0.3 seconds\nOutput:\n"
FAILED = "Script failed\nWall time 0.3 seconds\nOutput:\n"
PATCH = json.dumps("*** Begin Patch\n*** Add File: a.py\n+x = 1\n*** End Patch")


def read(*records, mode="paginated"):
    return Reading(rollout(prompt("Go"), *records, history_mode=mode))


def ran(command, code, text="", item_id="exec-1"):
    return item(
        "CommandExecution", id=item_id, command=["/bin/bash", "-c", command], exit_code=code, aggregated_output=text
    )


def chunk(**fields):
    return json.dumps({"chunk_id": "f4f6", "wall_time_seconds": 0.1, **fields})


def test_a_command_shows_while_it_runs():
    reading = read(script('await tools.exec_command({cmd: "make test"})'))

    assert [(one.kind, one.target) for one in reading.session.open_calls.values()] == [("shell", "make test")]


def test_parallel_commands_get_their_own_results_in_any_order():
    both = 'await Promise.all([tools.exec_command({cmd: "lint"}), tools.exec_command({cmd: "test"})])'

    reading = read(script(both), ran("test", 1, "boom"), ran("lint", 0, item_id="exec-2"), output([COMPLETED]))

    assert reading.calls == [("shell", "lint"), ("shell", "test")]
    assert [(event.call_id, event.outcome) for event in reading.events[-2:]] == [("c1.1", "failed"), ("c1.0", "ok")]


def test_what_a_script_computes_is_known_from_its_items():
    text = "for (const f of files) { await tools.exec_command({cmd: `cat ${f}`}); await tools.apply_patch(make(f)) }"
    changed = item("FileChange", id="exec-2", status="completed", changes={"/a": {"type": "delete"}})

    reading = read(script(text), ran("cat a", 1, "no such file"), changed, output([COMPLETED]))

    assert reading.calls[1] == ("shell", "cat a")
    assert reading.results[0] == ("failed", 1, "no such file")
    assert reading.changes == [Change("/a", deletes=True)]
    assert not reading.session.open_calls


def test_without_items_the_printed_result_tells_the_outcome():
    records = script('text(await tools.exec_command({cmd: "x"}))'), output([COMPLETED, chunk(exit_code=2, output="no")])

    assert read(*records, mode="legacy").results == [("failed", 2, "no")]


def test_a_rejected_patch_fails_and_what_follows_it_never_ran():
    text = f'const patch = {PATCH};\nawait tools.apply_patch(patch);\nawait tools.exec_command({{cmd: "make"}});'

    reading = read(script(text), output([FAILED, "Script error:\napply_patch verification failed: no"]))

    assert reading.results == [("failed", None, "apply_patch verification failed: no"), ("refused", None, "")]


def test_a_plan_is_found_in_javascript_that_is_not_json():
    text = "await tools.update_plan({plan: [{step: 'Parse', status: 'completed'}, {step: `Test`, status: 'pending'},]})"

    assert read(script(text)).of(Plan) == [Plan((Todo("1", "Parse", "completed"), Todo("2", "Test", "pending")))]


def test_a_command_left_running_fails_once():
    reading = read(
        script('text(await tools.exec_command({cmd: "make"}))'),
        output([COMPLETED, chunk(session_id=7, output="")]),
        script("text(await tools.write_stdin({session_id: 7}))", "c2"),
        ran("make", 2, "boom"),
        output([COMPLETED, chunk(exit_code=2, output="boom")], "c2"),
    )

    assert [outcome for outcome, _, _ in reading.results] == ["running", "failed", "unknown"]
    assert [job.id for job in reading.session.failures.jobs.running()] == []


def test_a_script_left_running_is_answered_by_later_items():
    reading = read(
        script('await tools.exec_command({cmd: "build"}); await tools.exec_command({cmd: "test"})'),
        output(["Script running with cell ID 3\nWall time 10 seconds\nOutput:\n"]),
        call("wait", {"cell_id": "3"}, "c2"),
        ran("build", 0),
        ran("test", 1, "boom", "exec-2"),
        output([COMPLETED], "c2"),
    )

    assert [outcome for outcome, _, _ in reading.results] == ["running", "running", "ok", "failed", "unknown"]
    assert (reading.session.tool_calls, [job.id for job in reading.session.failures.jobs.running()]) == (3, [])


@pytest.mark.parametrize(("logged", "printed"), [(900_000, 100), (10, 32_000)])
def test_pending_tokens_follow_what_the_model_can_have_been_shown(logged, printed):
    records = script('await tools.exec_command({cmd: "x"})'), count(50_000), ran("x", 0, "a" * logged)

    assert 10_650 <= read(*records, output([COMPLETED, "b" * printed])).view.pending_tokens < 10_750
