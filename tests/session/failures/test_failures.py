import pytest

from ctxwatchd.settings.model import Settings
from tests.support.claude import Transcript
from tests.support.notes import note_of, sections
from tests.support.work import Work

RED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed"


def open_in(transcript):
    return transcript.survey().session.failures.open()


def test_a_narrower_run_casts_doubt_on_a_failure_and_the_same_run_settles_it():
    transcript = Transcript().prompt("Go.").shell("pytest", RED, code=1).shell("pytest tests/test_tax.py", "1 passed")

    assert [problem.doubtful for problem in open_in(transcript)] == [True]
    assert open_in(transcript.shell("pytest -q", "9 passed")) == []


def test_a_failed_edit_is_settled_by_one_that_works():
    transcript = Transcript().prompt("Go.").edit("/a.py", error="String to replace not found in file.").edit("/b.py")

    assert len(open_in(transcript)) == 1
    assert open_in(transcript.edit("/a.py")) == []


def test_a_search_that_finds_nothing_is_no_problem():
    assert open_in(Transcript().prompt("Go.").shell("ls build", "ls: build: No such file or directory", code=2)) == []


def test_an_approach_that_was_given_up_is_history_and_no_blocker():
    transcript = Transcript().prompt("Go.")
    for _ in range(2):
        transcript.shell("docker compose up db", "Error: cannot connect to the Docker daemon", code=1)
    for number in range(12):
        transcript.read(f"/{number}.py")

    note = sections(note_of(transcript))

    assert "Tried: `docker compose up db` failed 2 times" in note["Progress"]
    assert "Blockers" not in note


@pytest.mark.parametrize("output", [RED, "ImportError: cannot import name 'total'", "FAIL"])
def test_what_solves_an_alert_takes_the_blocker_out_of_the_note(output):
    transcript = Transcript().prompt("Go.")
    for attempt in range(4):
        transcript.edit("/cart.py", f"v{attempt}", f"v{attempt + 1}").shell("./run_tests.sh", output, code=1)
    assert "Stuck: `./run_tests.sh`" in sections(note_of(transcript))["Blockers"]

    note = note_of(transcript.edit("/cart.py").shell("pytest", "9 passed"))

    assert [alert.ending for alert in transcript.survey().session.detectors.alerts()] == ["solved"]
    assert ("tests passed" in note, "Blockers" in note) == (True, False)


def test_tests_behind_a_launcher_that_time_out_raise_an_alert():
    work = Work()
    for _ in range(4):
        work.edit().call("shell", "uv run --extra dev pytest", "", "timeout")

    assert work.alerts == ["three-strikes"]


def test_failures_are_listed_with_the_detectors_off():
    found = Transcript().prompt("Go.").shell("pytest", RED, code=1).survey(Settings(stuck={"enabled": False}))

    assert len(found.session.failures.open()) == 1


def test_a_job_ends_although_no_text_is_stored():
    work = Work(Settings(privacy={"store_text": False})).call("shell", "make", "", "running", job="7")

    assert work.call("poll", "7", "done").session.failures.jobs.running() == []


# Project memory knows a failure again by its signature. These were made by release 8245ddd.
@pytest.mark.parametrize(
    ("command", "output", "code", "signature"),
    [
        ("pytest", "FAILED tests/test_cart.py::test_total - assert 1 == 2", 1, "fb15f12fb3fb9c95"),
        ("go build ./...", "cart.go:3:1: undefined: total", 1, "1cdcbb1803a404a4"),
        ("python a.py", "KeyError: 'sku' at 0x7f in /tmp/x/a.py", 1, "7e1d2ff0616efcfc"),
        ("./deploy --env 'a b'", "", 3, "55ef39b76c7c18e8"),
        ("make -j4 all | tail", "FAIL", 0, "987153393ebddff0"),
        ("./deploy", "the cluster said no, and why is unclear", 1, "a8009f94ebab5da5"),
        ("npm run test", "", 124, "2be0d03fc4bc9c03"),
        ("curl -s -w '%{http_code}' localhost/a", "502", 0, "1ea0f76c56901f0a"),
    ],
)
def test_signatures_stay_as_they_were_stored(command, output, code, signature):
    (known,) = Work().shell(command, output, code).session.failures.known

    assert known.signature == signature


def test_a_bare_verdict_behind_a_pipe_is_the_failure_that_was_seen_in_full():
    work = Work().shell("pytest", RED, 1).edit().shell("pytest | tail -1", "1 failed in 0.1s")

    assert [known.times for known in work.session.failures.known] == [2]


def test_hangs_of_one_program_count_together():
    work = Work()
    for goal in ("test", "vet", "build", "run"):
        work.edit().call("shell", f"go {goal} ./...", "", "timeout")

    assert work.alerts == ["three-strikes"]


@pytest.mark.parametrize(
    ("failing", "error", "passing", "is_solved"),
    [
        ("ssh box 'uptime'", "ssh: connect to host box port 22: Connection refused", "ssh box 'make'", True),
        ("go build ./cart", "cart.go:3:1: undefined: total", "go build ./...  ./tax", True),
        ("python -c 'import a'", "KeyError: 'sku'", "python -c 'print(1)'", False),
        ("./ci.sh", RED, "pytest", True),
        ("make lint", "cart.py:3:1: F401 os is unused", "ruff check .", True),
        ("flake8 .", "cart.py:3:1: x is unused", "ruff check .", False),
    ],
)
def test_what_covers_a_command_that_failed(failing, error, passing, is_solved):
    work = Work().tries(3, failing, error).edit().shell(passing, "fine")

    assert [alert.ending == "solved" for alert in work.detectors.alerts()] == [is_solved]


def test_a_failure_that_was_set_aside_counts_again_once_its_test_is_run_by_name():
    work = Work().shell("pytest", RED, 1).say("That failure is pre-existing.")

    assert work.tries(3, "pytest", RED).alerts == []
    assert work.tries(2, "pytest tests/test_cart.py::test_total", RED).alerts == ["three-strikes"]


def test_a_long_episode_keeps_its_first_and_latest_tries_with_the_fullest_error():
    work = Work().tries(9, "pytest", RED).shell("pytest -vv", RED.replace("1 == 2", "1 == 2, where 1 is the total"), 1)

    (alert,) = work.detectors.alerts()
    assert (alert.count, len(alert.attempts), alert.attempts[0].line) == (9, 5, 3)
    assert alert.attempts[-1].result.endswith("is the total")


def test_the_note_drops_a_failure_once_the_same_tool_has_worked_another_way():
    transcript = Transcript().prompt("Go.").shell("gh api -X PUT repos/a/b", "gh: Conflict (HTTP 409)", code=1)

    assert open_in(transcript.shell("gh api -X POST repos/a/pulls", "{}")) == []
