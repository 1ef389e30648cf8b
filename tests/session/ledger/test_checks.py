import pytest

from ctxwatchd.shell.commands import read_command
from tests.support.claude import Transcript
from tests.support.notes import ledger_of


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd api && uv run pytest -q 2>&1 | tail -5", {"tests": "uv run pytest -q"}),
        (
            "ruff format . && ruff check . && mypy",
            {"format": "ruff format .", "lint": "ruff check .", "typecheck": "mypy"},
        ),
        ("pnpm --filter web test:unit", {"tests": "pnpm --filter web test:unit"}),
        ("cargo check", {"typecheck": "cargo check"}),
        ("grep -r pytest .", {}),
        ("pip install pytest", {}),
        ('git commit -m "make test; npm run lint"', {}),
        ("test -f a.py", {}),
    ],
)
def test_commands_are_sorted_into_kinds_of_check(command, expected):
    assert read_command(command).checks == expected


def test_a_failure_among_several_checks_is_blamed_on_none():
    last = ledger_of(Transcript().prompt("Go.").shell("make lint && make typecheck", "Error 1", code=2)).checks.last

    assert [run.passed for run in last.values()] == [None, None]


def test_a_pipe_does_not_turn_errors_into_a_pass():
    transcript = Transcript().prompt("Go.").shell("make lint | tail -1", "gave up after errors in two files")

    assert ledger_of(transcript).checks.last["lint"].passed is not True
    assert ledger_of(transcript.shell("make lint | tail -1", "0 errors, 0 failed")).checks.last["lint"].passed is True
