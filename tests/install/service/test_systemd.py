import os
import re
import subprocess

import pytest

from ctxwatchd.install.service.launch import Launch
from ctxwatchd.install.service.systemd import Systemd
from tests.support.programs import REPOSITORY, require


def verify(unit, home, **variables):
    """Reads a unit as systemd would, without a manager."""
    (home / "run").mkdir(mode=0o700, exist_ok=True)
    (home / "ctxwatchd.service").write_text(unit)
    return subprocess.run(
        [require("systemd-analyze"), "verify", "--user", "--recursive-errors=no", home / "ctxwatchd.service"],
        env={**os.environ, "XDG_RUNTIME_DIR": str(home / "run"), **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def program_in(folder):
    folder.mkdir(parents=True)
    (folder / "ctxwatchd").write_text('#!/bin/sh\necho "ran $*"\n')
    (folder / "ctxwatchd").chmod(0o755)
    return str(folder / "ctxwatchd")


def test_systemd_accepts_the_source_file_as_it_is_and_would_refuse_a_misspelt_one(home):
    program_in(home / ".local/bin")
    unit = (REPOSITORY / "systemd/ctxwatchd.service").read_text()

    accepted = verify(unit, home)

    assert accepted.returncode == 0, accepted.stdout
    assert verify(unit.replace("WatchdogSec", "WatchdogSeconds"), home).returncode


@pytest.mark.parametrize(
    "name", ["plain", "two words", "100%h", "é 店", "a;b #c", "it's", 'a"b\\n', "$HOME ${X}", "[*?]"]
)
def test_systemd_reads_back_the_paths_that_were_meant(home, name):
    program = program_in(home / name)
    unit = Systemd().render(Launch((program, "run"), {"CODEX_HOME": str(home / name)}))

    accepted = verify(unit, home)
    parsed = verify(unit, home, SYSTEMD_LOG_LEVEL="debug").stdout

    assert accepted.returncode == 0, accepted.stdout
    assert f"Environment: CODEX_HOME={home / name}\n" in parsed
    # The dump is quoted for a shell. systemd halves "$$" only when it starts the program.
    line = re.search(r"ExecStart:\s+Command Line: (.*)", parsed)[1].replace(r"\$\$", r"\$")
    assert subprocess.check_output(["sh", "-c", line], text=True) == "ran run\n"
