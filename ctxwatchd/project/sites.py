"""Which files the generators of web sites take. `hazards` has the table."""

import re

from ctxwatchd.project.tree import Spot

_ELEVENTY_SETTINGS = (".eleventy.*js", "eleventy.config.*")
_ELEVENTY_INPUT = re.compile(
    r"""(?:\bdir["']?\s{0,9}:\s{0,9}\{[^}]{0,500}?\binput["']?\s{0,9}:|setInputDirectory\()\s{0,9}["'`]([^"'`$]{1,200})["'`]"""
)
_NAMES_ELEVENTY = re.compile(r"eleventy(?!-(?:fetch|img))")  # these two libraries serve other tools too
_INPUT_OPTION = re.compile(r"--input[= ]([\w./-]{1,200})")
_DOCS_DIR = re.compile(r"""(?m)^docs_dir: {0,9}["']?([\w./-]{1,200})""")
_SPHINX_EXCLUDES = re.compile(r"(?m)^exclude_patterns {0,9}\+?= {0,9}\[([^\]]{0,5000})")
_FRAMEWORKS = ("hugo.*", "book.toml", *(f"{name}.config.*" for name in ("docusaurus", "astro", "vite", "next", "nuxt")))
_PUBLISHED_FOLDERS = ("content", "static", "public", "docs", "blog", "src")


def eleventy_takes(spot: Spot) -> bool:
    """It can run with no settings and without being installed, so its templates count as a sign too."""
    settings, manifest = spot.has(*_ELEVENTY_SETTINGS), spot.text("package.json")
    if not (settings or _NAMES_ELEVENTY.search(manifest) or spot.has(".eleventyignore", "*.njk", "*.11ty.*js")):
        return False
    source = _INPUT_OPTION.search(manifest) or _ELEVENTY_INPUT.search(spot.text(*settings))
    if not spot.is_below([source[1] if source else "."]):
        return False
    return "setUseGitIgnore" in spot.text(*settings) or not spot.is_matched(spot.lines(".gitignore"), anchored=True)


def mkdocs_takes(spot: Spot) -> bool:
    if spot.is_hidden or not (settings := spot.has("mkdocs.yml", "mkdocs.yaml")):
        return False
    return spot.is_below([found[1] if (found := _DOCS_DIR.search(spot.text(*settings))) else "docs"])


def sphinx_takes(spot: Spot) -> bool:
    if not re.search("myst_|recommonmark|m2r", settings := spot.text("conf.py")):
        return False
    excluded = re.findall(r"""["']([^"'\n]{1,200})["']""", "".join(_SPHINX_EXCLUDES.findall(settings)))
    return not spot.is_matched(excluded, anchored=True)


def is_in_published_folder(spot: Spot) -> bool:
    return spot.top in _PUBLISHED_FOLDERS and bool(spot.has(*_FRAMEWORKS))
