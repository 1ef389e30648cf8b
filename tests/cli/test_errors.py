import os

import pytest

from tests.support.claude import Transcript
from tests.support.programs import ctxwatchd


@pytest.mark.parametrize("command", ["status", "resume", "check", "report", "search größe"])
def test_a_latin_1_terminal_gets_what_it_can_show(command, project):
    Transcript(project).turn().prompt("Größe → 日本語 prüfen.").edit("/a.py")

    done = ctxwatchd(
        *command.split(), cwd=project, env={**os.environ, "PYTHONIOENCODING": "latin-1"}, encoding="latin-1"
    )

    assert ("##" if command == "check" else "Größe > ??? prüfen") in done.stdout


def test_a_system_error_has_words(home):
    (home / "file").touch()

    error = ctxwatchd("run", status=1, env={**os.environ, "XDG_STATE_HOME": str(home / "file")}).stderr

    assert error == f"ctxwatchd: cannot use {home}/file: something else has that name\n"
