"""Which files the tools that build packages take, and which folders they trip over. `hazards` has the table."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from ctxwatchd.project import git
from ctxwatchd.project.folders import RefusedError
from ctxwatchd.project.ours import is_our_folder, may_hold_our_gitignore
from ctxwatchd.project.tree import Spot, strings, verdict

_PYPROJECT, _CARGO, _NPM = "pyproject.toml", "Cargo.toml", "package.json"
# These take what they are told to, or what git does not ignore. Any other is assumed to do as hatchling does.
_CAREFUL_BACKENDS = ("setuptools", "flit", "poetry", "pdm", "uv_build", "maturin", "scikit_build_core", "mesonpy")
_NAMES_BACKEND = re.compile(r"""(?m)^build-backend ?= ?["']([\w.]{1,80})""")
_LISTS_PACKAGES = re.compile(r"""(?<![\w-])(?:packages|py[_-]modules|package[_-]dir)["']?\s{0,9}=""")
_FINDS_EVERY_FOLDER = re.compile(r"find_namespace(?:_packages\(\s{0,9}\)|:(?![\s\S]{0,2000}\[options\.packages\.find))")
# Lists of further files to pack: the manifest, the keys, and whether `*.md` means the top folder alone.
_INCLUDE_LISTS = (
    (_PYPROJECT, "tool.poetry.include", True),
    (_PYPROJECT, "tool.poetry.packages", True),
    (_PYPROJECT, "tool.flit.sdist.include", True),
    (_PYPROJECT, "tool.pdm.build.includes", True),
    (_PYPROJECT, "tool.pdm.build.source-includes", True),
    (_PYPROJECT, "tool.uv.build-backend.source-include", True),
    (_PYPROJECT, "tool.maturin.include", True),
    (_PYPROJECT, "tool.scikit-build.sdist.include", False),
    (_CARGO, "package.include", False),
    (_NPM, "files", True),
)


def _backend(spot: Spot) -> str:
    """Empty where nothing is built."""
    if spot.has(_PYPROJECT) and spot.value(_PYPROJECT) is None:  # half edited, or in a merge conflict
        return found[1] if (found := _NAMES_BACKEND.search(spot.text(_PYPROJECT))) else "unknown"
    if isinstance(named := spot.value(_PYPROJECT, "build-system", "build-backend"), str):
        return named
    tables = (spot.value(_PYPROJECT, name) for name in ("project", "build-system"))
    return "setuptools" if spot.has("setup.py") or any(table is not None for table in tables) else ""


def backend_name(spot: Spot) -> str:
    """Never a word from the project's own files."""
    return "hatchling" if _backend(spot).startswith("hatchling") else "the Python build"


def is_in_python_package(spot: Spot) -> bool:
    if not (spot.top and (_backend(spot) or spot.value(_PYPROJECT, "tool", "poetry"))):
        return False
    name = spot.value(_PYPROJECT, "project", "name") or spot.value(_PYPROJECT, "tool", "poetry", "name")
    if spot.top == re.sub(r"[-.]", "_", str(name).lower()) and not is_our_folder(spot.tree, spot.inner().folder):
        return True
    while spot.top:
        if (spot := spot.inner()).has("__init__.py"):
            return True
    return False


def setuptools_discovers(spot: Spot) -> bool:
    if not (spot.top.isidentifier() and _backend(spot).startswith("setuptools")):
        return False
    tool, scripts = spot.value(_PYPROJECT, "tool", "setuptools"), spot.text("setup.py", "setup.cfg")
    find = spot.value(_PYPROJECT, "tool", "setuptools", "packages", "find")
    if isinstance(find, dict):
        wanted, unwanted = strings(find.get("include", ["*"])), strings(find.get("exclude"))
        takes = [any(fnmatchcase(spot.top, pattern) for pattern in patterns) for patterns in (wanted, unwanted)]
        discovers = takes == [True, False] and find.get("namespaces", True) and "." in strings(find.get("where", "."))
    else:
        is_told = isinstance(tool, dict) and bool(tool.keys() & {"packages", "py-modules", "package-dir"})
        is_flat = not (is_told or _LISTS_PACKAGES.search(scripts) or spot.has("src"))
        discovers = is_flat or _FINDS_EVERY_FOLDER.search(scripts)
    return bool(discovers) and is_our_folder(spot.tree, spot.inner().folder)


def manifest_in_takes(spot: Spot) -> bool:
    verdicts = [command.endswith(("include", "graft")) for command, _ in _manifest_in_commands(spot)]
    return verdicts[-1:] == [True] and not manifest_in_takes_by_dot(spot)


def manifest_in_takes_by_dot(spot: Spot) -> bool:
    """`recursive-include . *.md` lists it as ./memory/x, which `prune memory` does not match."""
    taken = False
    for command, first in _manifest_in_commands(spot):
        is_dotted = command.endswith("include") and f"{first}/".startswith("./")
        taken = is_dotted or (taken and command != "global-exclude")
    return taken


def _manifest_in_commands(spot: Spot) -> Iterator[tuple[str, str]]:
    """Those that speak of the file, each with its first word."""
    for command, *words in filter(None, (line.partition("#")[0].split() for line in spot.lines("MANIFEST.in"))):
        if command.startswith("recursive-"):
            patterns = [f"{words[0]}/**/{word}" for word in words[1:]]
        elif command.startswith("global-"):
            patterns = [f"**/{word}" for word in words]
        elif command in ("graft", "prune"):
            patterns = [f"{word}/**" for word in words]
        else:  # `include` names files, and not the folders that hold them
            depth = len(spot.path.parts)
            patterns = [word for word in words if "**" in word or len(PurePosixPath(word).parts) == depth]
        if spot.is_matched(map(os.path.normpath, patterns), anchored=True):
            yield command, words[0]


def is_on_include_list(spot: Spot) -> bool:
    return any(
        spot.is_matched(strings(spot.value(manifest, *keys.split("."))), anchored=anchored)
        for manifest, keys, anchored in _INCLUDE_LISTS
    ) or any(
        spot.is_matched(strings(_hatch_option(spot, target, "artifacts")))
        or spot.is_below(strings(_hatch_option(spot, target, "force-include")))
        for target in ("sdist", "wheel")
    )


def hatchling_takes(spot: Spot) -> bool:
    """Of all that git ignores, it knows only the .gitignore beside pyproject.toml."""
    return any(_hatchling_selects(spot, target) and _reads_gitignore(spot, target) for target in ("sdist", "wheel"))


def hatchling_takes_regardless(spot: Spot) -> bool:
    return any(_hatchling_selects(spot, target) and not _reads_gitignore(spot, target) for target in ("sdist", "wheel"))


def _hatchling_selects(spot: Spot, target: str) -> bool:
    if not (backend := _backend(spot)) or backend.startswith(_CAREFUL_BACKENDS):
        return False
    if spot.is_matched(strings(_hatch_option(spot, target, "exclude"))):
        return False
    if only := strings(_hatch_option(spot, target, "only-include") or _hatch_option(spot, target, "packages")):
        return spot.is_below(only)
    include = strings(_hatch_option(spot, target, "include"))
    return spot.is_matched(include) if include else target == "sdist"


def _reads_gitignore(spot: Spot, target: str) -> bool:
    """It drops the whole file if a line matches the project's own path, as `var/` does in /var/www."""
    return not (_hatch_option(spot, target, "ignore-vcs") or verdict(spot.lines(".gitignore"), spot.folder))


def _hatch_option(spot: Spot, target: str, key: str) -> object:
    table = ("hatch.toml", "build") if spot.value("hatch.toml", "build") else (_PYPROJECT, "tool", "hatch", "build")
    own = spot.value(*table, "targets", target, key)
    return spot.value(*table, key) if own is None else own


def cargo_takes(spot: Spot) -> bool:
    """It goes by git only once git tracks the manifest. Until then it takes all that is not hidden."""
    if spot.is_hidden or not spot.value(_CARGO, "package") or spot.value(_CARGO, "package", "include"):
        return False
    if spot.is_matched(strings(spot.value(_CARGO, "package", "exclude"))):
        return False
    try:
        return _CARGO not in (git.tracked(spot.folder, PurePosixPath(_CARGO)) or ())
    except RefusedError:
        return True


def is_cargo_member(spot: Spot) -> bool:
    return _is_member(spot, _CARGO, "workspace")


def is_uv_member(spot: Spot) -> bool:
    """Inside git, it passes over a folder of ignored files; older releases do not."""
    return not spot.is_hidden and _is_member(spot, _PYPROJECT, "tool", "uv", "workspace")


def _is_member(spot: Spot, manifest: str, *table: str) -> bool:
    """Whether a folder that we would make is matched by a workspace's pattern, and so needs a manifest."""
    members, excluded = (strings(spot.value(manifest, *table, key)) for key in ("members", "exclude"))
    return not spot.is_matched(excluded, anchored=True) and any(
        len(folder.parts) == len(member.parts)
        and folder.match(str(member))
        and is_our_folder(spot.tree, os.path.join(spot.folder, folder))
        for member in map(PurePosixPath, members)
        for folder in spot.path.parents[:-1]
    )


def vsce_takes(spot: Spot) -> bool:
    """In its ignore file, a pattern that starts with a slash or a dot and a slash matches nothing."""
    ignored = (line for line in spot.lines(".vscodeignore") if not line.startswith(("/", "./")))
    return bool(spot.value(_NPM, "engines", "vscode")) and not spot.is_matched(ignored, anchored=True)


def npm_takes(spot: Spot) -> bool:
    """npm, pnpm and yarn read an ignore file in every folder, and never git's info/exclude."""
    if not spot.has(_NPM) or spot.value(_NPM, "files") is not None:
        return False
    if spot.value(_NPM) is not None and not spot.value(_NPM, "name"):
        return False
    ignored = False
    while True:
        name = ".npmignore" if spot.has(".npmignore") else ".gitignore"
        said = verdict(spot.lines(name), str(spot.path))
        ignored = ignored if said is None else said
        if not spot.top:
            return not (ignored or (name == ".gitignore" and may_hold_our_gitignore(spot)))
        spot = spot.inner()
