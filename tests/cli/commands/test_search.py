import re
import shutil

import pytest

from tests.support import codex
from tests.support.claude import Transcript
from tests.support.notes import note_of
from tests.support.programs import ctxwatchd


def search(project, *words, status=0):
    return ctxwatchd("search", *words, cwd=project, status=status)


def headings(output):
    return [line.rstrip(":") for line in output.splitlines()[:-1:2]]


def test_dialogue_commands_and_errors_are_found_with_their_place_and_nothing_is_stored(project, home):
    session = Transcript(project).turn("Why do Refunds round down?", "Because `refunds` uses floor.")
    session.shell("pytest -k refunds | tail", "FAILED tests/test_refunds.py::test_half - assert 4 == 5\n1 failed")
    session.read("/refunds.txt", "refunds are described here")
    codex.rollout(codex.prompt("refunds elsewhere"), cwd="/home/dev/other")
    own = session.id[:13]

    assert headings(search(project, "refunds").stdout) == [
        f"{own}, line 1, user",
        f"{own}, line 4, error",
        f"{own}, line 2, agent",
        f"{own}, line 5, command",
        f"{own}, line 3, command",
    ]
    assert not (home / ".local").exists()


def test_this_thread_comes_first_and_a_search_does_not_find_itself(project):
    first = Transcript(project).turn("Keep the ledger in cents.", "The rounding_mode is half-even.")
    caller = Transcript(project).prompt(note_of(first)).call("Bash", {"command": "ctxwatchd search rounding_mode"})
    neighbour = Transcript(project).turn("Set rounding_mode in the report.")

    found = headings(search(project, "rounding_mode").stdout)

    assert [line[:13] for line in found] == [first.id[:13], neighbour.id[:13]]
    assert caller.id[:13] not in str(found)


@pytest.mark.parametrize("words", ['a.*b "quoted" C:\\temp', "ÜBERWEISUNG", "请求超时", "$((1+1))", "[^"])
def test_words_are_text_in_any_script(project, words):
    Transcript(project).turn("aXb quoted temp").turn(f"Look at {words.lower()} please")

    assert headings(search(project, words).stdout)[0].endswith("line 3, user")


def test_secrets_are_neither_shown_nor_found(project):
    secret = "ghp_" + "aB3dE6gH9" * 4
    Transcript(project).turn(f"Deploy with {secret} tonight")

    assert secret not in search(project, "deploy").stdout + search(project, "--line", "1").stdout
    assert "no message holds" in search(project, secret[4:20], status=1).stderr


def test_a_password_that_the_user_gave_on_request_is_not_shown_where_the_agent_repeats_it(project):
    session = Transcript(project).prompt("Set up staging.").reply("What is the database password?").prompt("tr0ub4dor")
    for number in range(20):
        session.turn(f"Step {number}")
    session.prompt("Go on.").reply("I connected to the replica with tr0ub4dor and it works.")

    found = search(project, "replica").stdout
    whole = search(project, "--line", re.search(r"line (\d+)", found)[1]).stdout

    assert "replica" in whole
    assert "tr0ub4dor" not in found + whole
    assert "no message holds" in search(project, "tr0ub4dor", status=1).stderr


def test_the_output_is_bounded_and_a_line_is_printed_whole(project):
    session = Transcript(project)
    for number in range(40):
        session.turn(f"{'start ' * 500} invoice {number} {'end ' * 500}finish")

    found = search(project, "invoice").stdout

    assert len(found) <= 3_000
    assert "invoice 39" in found
    assert "more found" in found
    assert search(project, "--session", session.id[:8], "--line", "3").stdout.count("start") == 500


def test_what_is_missing_gets_one_line(project):
    assert search(project, "x", status=1).stderr == f"ctxwatchd: no transcript found for {project}\n"
    session = Transcript(project).turn()

    for arguments in (["zebra"], ["--line", "99"], ["--session", "nobody", "x"], ["--session", "/no/file.jsonl", "x"]):
        assert search(project, *arguments, status=1).stderr.count("\n") == 1
    search(project, status=64)
    shutil.rmtree(project)
    assert "Go on." in ctxwatchd("search", "--session", session.id, "go").stdout


def test_the_users_words_in_the_thread_are_not_crowded_out_by_repeats_or_hidden_by_a_note(project):
    first = Transcript(project).turn("Rounding must be half-even.")
    second = Transcript(project).prompt(f"{note_of(first)}\nNever commit with --no-verify.")
    for number in range(40):
        second.shell(f"grep rounding part_{number // 4}.py")

    assert headings(search(project, "rounding").stdout)[0] == f"{first.id[:13]}, line 1, user"
    assert headings(search(project, "--", "--no-verify").stdout) == [f"{second.id[:13]}, line 1, user"]
