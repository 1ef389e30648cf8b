"""Each kind of project, built by its real tool with a live note in it. `make test-tools` runs these."""

import os
import pwd
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pytest

from ctxwatchd.notes.shelf import read_shelf
from tests.support.claude import Transcript
from tests.support.daemon import configure
from tests.support.programs import REPOSITORY, ctxwatchd, git
from tests.support.projects import CASES, USUAL, follow

pytestmark = pytest.mark.tools

TOOLS = REPOSITORY / ".cache/tools"
PATH = f"{TOOLS}/python/bin:{TOOLS}/node/node_modules/.bin:{os.environ['PATH']}"
PROMPT = (
    "Plan the zanzibar launch.\n\n* Mend `{% if %}` and {{ total in the *page*,\n*  then__stop: https://example.com"
)
MAPPED = """[files]
current = "task.md"
journal = "memory/{date}.md"
checkpoint = ".pilot-shell/state.json"
events = "docs/events.md"
decisions = "static/decisions.md"
"""


def harm(case, project, home):
    """Builds a copy, since a build leaves files behind. Empty if it works and gives nothing away."""
    program = case.command.split()[0]
    if not shutil.which(program, path=PATH) or (program == "maturin" and not shutil.which("cargo")):
        pytest.skip(f"{program} is not installed")
    work = Path(tempfile.mkdtemp(dir=home))
    shutil.copytree(project, work / "shop")
    (out := work / "out").mkdir()
    (work / "node_modules").symlink_to(TOOLS / "node/node_modules")
    environment = {
        "PATH": PATH,
        "HOME": str(home),
        "OUT": str(out),
        "LANG": "C.UTF-8",
        "npm_config_update_notifier": "false",
        "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", f"{pwd.getpwuid(os.getuid()).pw_dir}/.rustup"),
    }
    done = subprocess.run(
        case.command, shell=True, cwd=work / "shop", env=environment, input="", capture_output=True, text=True
    )
    if done.returncode:
        return f"failed: {done.stdout[-500:]}{done.stderr[-500:]}"
    return ", ".join(file.name for file in out.rglob("*") if file.is_file() and b"zanzibar" in unpacked(file).lower())


def unpacked(file):
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    if file.name.endswith((".tgz", ".tar.gz")):
        with tarfile.open(file) as archive:
            return b"".join(archive.extractfile(member).read() for member in archive if member.isfile())
    return file.read_bytes()


def save(project):
    ctxwatchd("save", "--full", "--note", "Zanzibar comes next.", cwd=project)
    return read_shelf(str(project)).published


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_it_builds_and_gives_nothing_away(case, home):
    project = case.make(home / "shop")
    Transcript(project).turn(PROMPT)

    if case.place != USUAL:  # which shows that the rule is needed, and that this test can fail
        configure(f'[files]\nnote = "{USUAL}"')
        assert save(project) == USUAL
        assert harm(case, project, home)

    configure(MAPPED)
    assert save(project) == case.place
    assert harm(case, project, home) == ""
    assert not case.in_git or git(project, "status", "--porcelain") == ""

    if case.remedy:
        follow(case.remedy, project)
        assert "zanzibar" in (project / save(project)).read_text()
        assert harm(case, project, home) == ""


@pytest.mark.parametrize("tool", ["prettier", "markdownlint"])
def test_without_the_comments_in_our_block_the_linters_would_fail(tool, home):
    project = CASES[tool].make(home / "shop")
    Transcript(project).turn(PROMPT)
    note = project / save(project)
    note.write_text("".join(line for line in note.read_text().splitlines(True) if tool not in line))

    assert "CRASH_CONTEXT.md" in harm(CASES[tool], project, home)
