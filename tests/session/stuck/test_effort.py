"""Effort without progress, where no one error comes three times after a change."""

import pytest

from tests.session.stuck.test_problems import alerting_try
from tests.support.claude import Transcript
from tests.support.work import GREEN, PROJECT, RED, Work


def alerts_of(transcript):
    return transcript.survey().session.detectors.alerts()


@pytest.mark.parametrize(
    "refusal",
    ["This command requires approval", "Claude requested permissions to use Bash, but you haven't granted it yet."],
)
def test_a_call_that_a_rule_refuses_again_and_again_is_stuck(refusal):
    transcript = Transcript().prompt("Build it.")
    for command in ("swift build", "swift build 2>&1 | tail", "swift build -v", "swift build -q", "swift build"):
        assert alerts_of(transcript) == []
        transcript.call("Bash", {"command": command}).result(refusal, error=True)

    (alert,) = alerts_of(transcript)
    assert "was refused 5 times" in alert.summary


def test_a_person_may_refuse_as_often_as_they_like():
    transcript = Transcript().prompt("Build it.")
    for _ in range(6):
        transcript.call("Bash", {"command": "swift build"})
        transcript.result("The user doesn't want to proceed with this tool use.", error=True)

    assert alerts_of(transcript) == []


def test_a_refused_check_has_not_failed():
    transcript = Transcript().prompt("Test it.").call("Bash", {"command": "pytest"})

    (known,) = transcript.result("This command requires approval", error=True).survey().session.failures.known

    assert (known.barred, known.checks) == (True, {})


ERRORS = ("cannot borrow `cart`", "mismatched types", "no method `sum`", "use of moved value", "missing lifetime")


def test_a_build_that_fails_five_times_in_changing_ways_is_stuck_until_it_passes():
    work = Work(restarts=True)
    for number, error in enumerate(ERRORS):
        assert work.alerts == []
        work.tries(1, "cargo build", f"src/m{number % 2}.rs:3:1: error: {error}")
    (alert,) = work.detectors.open_alerts()
    assert "failed 5 times, in changing ways" in alert.summary

    assert work.edit().shell("cargo build", "Finished").detectors.open_alerts() == []


@pytest.mark.parametrize(
    ("command", "error", "remedy"),
    [
        ("npm run build", "Error: Cannot find module '{}'", "npm install {}"),
        ("make", "main.c:1:10: fatal error: {}.h: No such file or directory", "apt-get install lib{}-dev"),
        ("./deploy.sh", "./deploy.sh: line 3: {}: command not found", "brew install {}"),
    ],
)
@pytest.mark.parametrize("is_supplied", [True, False])
def test_one_missing_thing_after_another_is_progress_if_each_was_supplied(command, error, remedy, is_supplied):
    work = Work(restarts=True)
    for name in ("yaml", "redis", "chalk", "curl", "zstd", "sodium"):
        work.shell(command, error.format(name), 1)
        work.shell(remedy.format(name), "done") if is_supplied else work.edit()

    assert work.alerts == ([] if is_supplied else ["three-strikes"])


def test_a_build_that_passes_in_between_is_not():
    work = Work()
    for error in ERRORS * 2:
        work.tries(1, "cargo build", f"src/a.rs:3:1: error: {error}").edit().shell("cargo build", "Finished")

    assert work.alerts == []


def test_the_same_error_five_times_with_no_edit_is_stuck_however_it_is_looked_at():
    pipes = ("tail -5", "tail -50", "head -40", "grep -A9 FAILED", "tail -90", "cat")

    assert alerting_try(lambda work, index: work.shell(f"pytest | {pipes[index]}", RED), len(pipes)) == 5


def test_a_failure_that_was_there_before_counts_once_it_is_worked_on():
    def disowned():
        return Work().tries(1).say("That failure is pre-existing and unrelated to my change.")

    elsewhere, there = disowned(), disowned()
    for _ in range(4):
        elsewhere.edit(f"{PROJECT}/footer.py").shell("pytest", RED, 1)
        there.edit(f"{PROJECT}/tests/test_cart.py").shell("pytest", RED, 1)

    assert (elsewhere.alerts, there.alerts) == ([], ["three-strikes"])


def test_an_edit_that_something_else_keeps_undoing_is_a_loop_across_turns():
    work = Work()
    for _ in range(3):
        assert work.alerts == []
        work.read(f"{PROJECT}/cart.py").edit(old="debug = True", new="debug = False").say("Set.").prompt("Go on.")

    assert work.alerts == ["loop"]


def test_edits_that_miss_and_are_then_made_by_a_script_raise_nothing():
    work = Work()
    for _ in range(4):
        work.edit(error="String to replace not found in file.")
    work.shell("sed -i s/a/b/ cart.py")

    assert (work.alerts, work.session.failures.open()) == ([], [])


def test_a_fix_by_script_ends_the_alert():
    work = Work()
    for _ in range(3):
        work.edit(old="a", new="b", error="String to replace not found in file.")
    assert work.detectors.open_alerts()

    assert work.shell("sed -i s/a/b/ cart.py").detectors.open_alerts() == []


def test_tests_without_names_are_not_one_test():
    def run(work, index):
        work.tries(1, f"npx jest part{index}", "  ● <unnamed>\nTests: 1 failed")

    assert alerting_try(run) is None


def test_a_time_out_whose_output_shows_that_it_finished_is_no_hang():
    def run(output):
        return alerting_try(lambda work, _: work.edit().call("shell", "pytest", output, "timeout"))

    assert (run(GREEN), run("collecting ...")) == (None, 3)
