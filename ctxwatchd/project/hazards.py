"""The tools that would publish a file of ours or trip over it, although git ignores it; and so, where it may go."""

import os
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from ctxwatchd.project import packaging, sites
from ctxwatchd.project.block import has_other_text
from ctxwatchd.project.ours import is_empty_but_for_us, is_our_folder
from ctxwatchd.project.tree import Spot, Tree
from ctxwatchd.settings.sections import Files
from ctxwatchd.storage.projects import is_home_or_above


class Rule(NamedTuple):
    harm: str
    applies: Callable[[Spot], object]
    ignore_file: str = ""  # a line there ends the harm
    anchored: bool = False  # in that file, a pattern without a slash means the top folder alone
    other_remedy: str = ""  # for a tool that has no such file


def _takes_all_but_hidden(*signs: str) -> Callable[[Spot], object]:
    return lambda spot: not spot.is_hidden and spot.has(*signs)


def _takes_all(*signs: str) -> Callable[[Spot], object]:
    return lambda spot: spot.has(*signs)


_NEAREST = "the nearest"  # as `ignore_file`: the one beside our file
_UPLOADERS = (".vercelignore", ".gcloudignore", ".cfignore", ".ebignore", ".funcignore")
_HATCH_EXCLUDE = '"{glob}" to exclude under [tool.hatch.build] in pyproject.toml'

RULES = (
    Rule("`git clone` and project generators need the folder empty", is_empty_but_for_us),
    Rule("it would lie inside a Python package", packaging.is_in_python_package),
    Rule("setuptools would take its folder for a package", packaging.setuptools_discovers),
    Rule("uv would take its folder for a member of the workspace", packaging.is_uv_member),
    Rule(
        "Cargo would take its folder for a member of the workspace",
        packaging.is_cargo_member,
        other_remedy='"{glob}" to exclude under [workspace] in Cargo.toml',
    ),
    Rule("Cargo would pack it until git tracks Cargo.toml", packaging.cargo_takes),
    Rule("{backend} would pack it", packaging.hatchling_takes, ".gitignore"),
    Rule("{backend} would pack it", packaging.hatchling_takes_regardless, other_remedy=_HATCH_EXCLUDE),
    Rule(
        "MANIFEST.in would pack it", packaging.manifest_in_takes, other_remedy="`{command}` to the end of MANIFEST.in"
    ),
    Rule(
        "MANIFEST.in would pack it",
        packaging.manifest_in_takes_by_dot,
        other_remedy="`global-exclude {name}` to the end of MANIFEST.in",
    ),
    Rule("the project's list of files to pack covers it", packaging.is_on_include_list),
    Rule("npm would pack it", packaging.npm_takes, _NEAREST),
    Rule("vsce would pack it", packaging.vsce_takes, other_remedy="the line `{glob}` to .vscodeignore"),
    Rule("Helm would pack it", _takes_all("Chart.yaml"), ".helmignore"),
    Rule("Eleventy would publish it", sites.eleventy_takes, ".eleventyignore", True),
    Rule("Jekyll would publish it", _takes_all_but_hidden("_config.yml", "_config.yaml")),
    Rule("VitePress would publish it", _takes_all_but_hidden(".vitepress")),
    Rule("Quarto would publish it", _takes_all_but_hidden("_quarto.yml")),
    Rule("MkDocs would publish it", sites.mkdocs_takes),
    Rule("Sphinx would publish it", sites.sphinx_takes, other_remedy='"{glob}" to exclude_patterns in conf.py'),
    Rule("it would lie among the site's own files", sites.is_in_published_folder),
    *(Rule("a deployment would upload it", _takes_all(name), name) for name in _UPLOADERS),
    # Markdown is spared by comments in our block.
    Rule(
        "prettier would find fault with it",
        lambda spot: (
            spot.path.suffix == ".json"
            and (spot.has(".prettierrc*", "prettier.config.*") or "prettier" in spot.text("package.json"))
            and not spot.is_matched(spot.lines(".gitignore"))
        ),
        ".prettierignore",
    ),
)
# Only `doctor` tells of these: most builds copy what they need, and the image is the user's to look into.
DOUBTS = (
    Rule(
        "it lies in a Docker build context",
        _takes_all("Dockerfile", "Dockerfile.*", "*.Dockerfile", "Containerfile", ".dockerignore"),
        ".dockerignore",
        True,
    ),
)


class Hazard(NamedTuple):
    harm: str
    remedy: str = ""  # what to add where


class Placement(NamedTuple):
    path: str  # in the project; empty if the file stays out of it
    why: str = ""  # it is not where it was wanted
    remedy: str = ""  # what to add where, to bring it back

    @property
    def explanation(self) -> str:
        return self.why + f"; adding {self.remedy} brings it back" * bool(self.remedy)


def place_note(project: str, files: Files, tree: Tree) -> Placement:
    """A place that the settings name is taken as it is."""
    if "note" in files.model_fields_set or not files.note:
        return Placement(files.note and str(PurePosixPath(files.note)))
    return place(project, files.note, tree, alone=True)


def place(project: str, relative: str, tree: Tree, *, alone: bool = False) -> Placement:
    """Where one line would mend the matter, the file waits for that line. Otherwise a hidden folder is tried.

    With `alone`, a file that holds the user's text is in the way too.
    """
    why = ""
    for path in candidates(relative):
        found = hazards_of(project, path, tree)
        if alone and _holds_their_text(project, path, tree):
            found.insert(0, Hazard(f"{path} holds text of yours"))
        if not found:
            return Placement(path, why)
        if all(hazard.remedy for hazard in found):
            return Placement("", found[0].harm, " and ".join(dict.fromkeys(hazard.remedy for hazard in found)))
        why = why or next(hazard.harm for hazard in found if not hazard.remedy)
    return Placement("", why)


def candidates(relative: str) -> list[str]:
    """`memory/x`, then `.memory/x`."""
    path = PurePosixPath(relative)
    return [str(path), f".{path}"] if len(path.parts) > 1 and not str(path).startswith(".") else [str(path)]


def hazards_of(project: str, relative: str, tree: Tree, rules: tuple[Rule, ...] = RULES) -> list[Hazard]:
    return [
        Hazard(rule.harm.format(backend=packaging.backend_name(spot)), _remedy(rule, spot))
        for spot in _spots(project, relative, tree)
        for rule in rules
        if rule.applies(spot)
        and not (rule.ignore_file and spot.is_matched(spot.lines(rule.ignore_file), anchored=rule.anchored))
    ]


def _spots(project: str, relative: str, tree: Tree) -> Iterator[Spot]:
    """A package can also lie around the project, as around a submodule, or a folder in which an agent was started."""
    file = PurePosixPath(project, relative)
    for folder in map(str, file.parents):
        if len(folder) < len(project) and (is_home_or_above(folder) or not _is_the_user_s(folder)):
            return
        if tree.names(folder) or folder == project:
            yield Spot(tree, project, folder, file.relative_to(folder))


def _is_the_user_s(folder: str) -> bool:
    """Not one such as /tmp."""
    found = os.stat(folder)
    return found.st_uid == os.geteuid() and not found.st_mode & 0o002


def _holds_their_text(project: str, relative: str, tree: Tree) -> bool:
    file = os.path.join(project, relative)
    return not os.path.islink(file) and has_other_text(tree.content(file))


def _remedy(rule: Rule, spot: Spot) -> str:
    name = rule.ignore_file
    if name == _NEAREST:
        while spot.top:
            spot = spot.inner()
        name = ".npmignore" if spot.has(".npmignore") else ".gitignore"
    if not (name or rule.other_remedy):
        return ""
    folders = reversed(spot.path.parents[:-1])
    folder = next((one for one in folders if is_our_folder(spot.tree, os.path.join(spot.folder, one))), None)
    if name:
        is_enough = folder and spot.is_matched([*spot.lines(name), f"/{folder}/"])  # some tools let `!*.md` outrank it
        line = f"/{folder}/" if is_enough else f"/{spot.path}"
        return f"the line `{line}` to {os.path.relpath(os.path.join(spot.folder, name), spot.project)}"
    remedy = rule.other_remedy.format(
        glob=folder or spot.path, name=spot.path.name, command=f"prune {folder}" if folder else f"exclude {spot.path}"
    )
    return remedy + f" in {os.path.relpath(spot.folder, spot.project)}/" * (spot.folder != spot.project)
