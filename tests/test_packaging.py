"""The wheel, as built from the sdist, holds all that the commands need."""

import ast
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions

from tests.support.claude import Transcript
from tests.support.programs import REPOSITORY, missing

PACKAGE = REPOSITORY / "ctxwatchd"
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
_ZSTD = ("compression", "backports")  # which of them exists depends on the Python
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, input="", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built_wheel(folder):
    """The back end is fetched once for both steps, where `build` alone would make two environments."""
    options = ["--no-compile", "--retries=1", "--timeout=20", "--target", folder / "backend"]
    if subprocess.run(
        [*PIP, "install", *options, *PROJECT["build-system"]["requires"]], capture_output=True
    ).returncode:
        missing("the package index cannot be reached")
    environment = {**os.environ, "PYTHONPATH": str(folder / "backend")}
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", REPOSITORY, env=environment)
    return next((folder / "dist").glob("*.whl"))


def installed(wheel, folder):
    """Only the dependencies are borrowed. A folder named in a .pth file does not bring the editable install along."""
    venv.create(folder, symlinks=True)
    run(*PIP, "--python", folder / "bin/python", "install", "--no-deps", "--no-index", "--no-compile", wheel)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/ctxwatchd"


def test_the_wheel_works_away_from_the_checkout(tmp_path, home, project):
    wheel = built_wheel(tmp_path)
    sources = {str(path.relative_to(REPOSITORY)) for path in PACKAGE.rglob("[!.]*") if path.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    assert {name for name in sources if "__pycache__" not in name} <= packed
    assert all(name.startswith("ctxwatchd") for name in packed)

    program = installed(wheel, tmp_path / "fresh")
    paths = run(
        program.with_name("python"), "-c", "import ctxwatchd, sys; print(ctxwatchd.__file__, *sys.path)"
    ).split()
    assert paths[0].startswith(str(tmp_path / "fresh"))
    assert str(REPOSITORY) not in paths

    for manager in ("systemd", "launchd"):
        assert str(program) in run(program, "service", "install", "--print", "--manager", manager)
    assert "CTXWATCHD_PROMPT" in run(program, "init", "fish")
    run(program, "hooks", "install", "claude-code")
    assert str(program) in (home / ".claude/skills/handoff/SKILL.md").read_text()
    assert "<svg" in run(program, "report", Transcript(project).turn().turn(tokens=50_000).path, "--html", "-")
    assert "# Crash Context" in run(program, "demo", "--fast")  # the daemon, and the model table


def test_every_library_that_is_imported_is_declared():
    imported = set()
    for node in (node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            imported |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module.partition(".")[0])
    requirements = [*PROJECT["project"]["dependencies"], *PROJECT["project"]["optional-dependencies"]["push"]]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    providers = packages_distributions()

    needed = {providers.get(name, [name])[0] for name in imported - sys.stdlib_module_names - {"ctxwatchd", *_ZSTD}}

    assert "click" in needed
    assert {name.lower().replace("_", "-") for name in needed} <= declared
