from tests.support.claude import Transcript
from tests.support.notes import ledger_of, note_of, sections

RED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed"


def open_in(transcript):
    ledger = ledger_of(transcript)
    return ledger.problems.open(ledger.step)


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
