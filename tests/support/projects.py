"""Small projects of many kinds, each with where our note belongs and the real command that shows whether it does."""

import json
import re
from typing import NamedTuple

from tests.support.programs import git

USUAL, HIDDEN, OUT = "memory/CRASH_CONTEXT.md", ".memory/CRASH_CONTEXT.md", ""


class Case(NamedTuple):
    files: dict[str, str]
    command: str  # builds into $OUT
    place: str
    remedy: str = ""
    in_git: bool = True

    def make(self, folder):
        write(folder, self.files)
        if self.in_git:
            git(folder, "init", "-q")
            git(folder, "add", "-A")
            git(folder, "commit", "-m", "Start")
        return folder


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def follow(remedy, project):
    """Does what a remedy says, as a user would."""
    for step in remedy.split(" and "):
        if found := re.fullmatch(r"(?:the line )?`(.+)` to (?:the end of )?(\S+)", step):
            line, name = found.groups()
        elif found := re.fullmatch(r'(".+") to exclude_patterns in conf.py', step):
            line, name = f"exclude_patterns += [{found[1]}]", "conf.py"
        else:
            item, table, name = re.fullmatch(r'(".+") to exclude under (\S+) in (\S+)', step).groups()
            text = (project / name).read_text()
            line = "" if "exclude = [" in text else f"{table}\n" * (table not in text) + f"exclude = [{item}]"
            (project / name).write_text(text.replace("exclude = [", f"exclude = [{item}, "))
        with (project / name).open("a") as file:
            file.write(f"{line}\n")


def python(backend, place, remedy="", *, tables="", name="shop", files=(), **options):
    manifest = f'[build-system]\nrequires = []\nbuild-backend = "{backend}"\n'
    manifest += f'[project]\nname = "{name}"\nversion = "1"\ndescription = "A shop"\n{tables}\n'
    steps = "b.build_sdist('$OUT')" + "; b.build_wheel('$OUT')" * (backend != SCIKIT)
    files = {"pyproject.toml": manifest, f"{name}/__init__.py": "", **dict(files)}
    return Case(files, f'python -c "import {backend} as b; {steps}"', place, remedy, **options)


def node(others=(), **fields):
    return {"package.json": json.dumps({"name": "shop", "version": "1.0.0", **fields}), "index.js": "", **dict(others)}


def line(text, file):
    return f"the line `{text}` to {file}"


HATCH, FLIT, SETUPTOOLS = "hatchling.build", "flit_core.buildapi", "setuptools.build_meta"
POETRY, PDM, UV, SCIKIT = "poetry.core.masonry.api", "pdm.backend", "uv_build", "scikit_build_core.build"
_LISTED = '[tool.setuptools]\npackages = ["shop"]'
_UV_FLAT = '[tool.uv.build-backend]\nmodule-root = ""\n'
_IN_GITIGNORE = line("/memory/", ".gitignore")
_HATCH_EXCLUDE = '"memory" to exclude under [tool.hatch.build] in pyproject.toml'
_PRUNE = "`prune memory` to the end of MANIFEST.in"
_CRATE = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/main.rs": "fn main() {}",
}
_MEMBER = {f"shop/{name}": text for name, text in _CRATE.items()}
_MATURIN = {**_CRATE, "pyproject.toml": python("maturin", OUT).files["pyproject.toml"]}
_CARGO_PACKAGE = "cargo package --offline --no-verify --allow-dirty && mv target/package/*.crate $OUT/shop.tgz"
_CARGO_METADATA = "cargo metadata --offline --no-deps --format-version 1"
_CARGO_EXCLUDE = '"memory" to exclude under [workspace] in Cargo.toml'
_THEIR_GITIGNORE = {"memory/.gitignore": "*.tmp\n"}
_BESIDE = line("/CRASH_CONTEXT.md", "memory/.gitignore")
_NPM, _PNPM, _YARN = "npm pack --pack-destination $OUT", "pnpm pack --pack-destination $OUT", "yarn pack -f $OUT/a.tgz"
_PAGE = {"index.md": "# Shop\n"}
_ELEVENTY, _IN_ELEVENTYIGNORE = "eleventy --output=$OUT", line("/memory/", ".eleventyignore")
_WORKSPACE = node({"a/package.json": '{"name": "a", "version": "1.0.0"}'}, private=True, workspaces=["*"])

CASES = {
    "hatchling": python(HATCH, OUT, _IN_GITIGNORE),
    "hatchling without git": python(HATCH, OUT, _IN_GITIGNORE, in_git=False),
    "hatchling, the user's memory/": python(HATCH, OUT, line(f"/{USUAL}", ".gitignore"), files={"memory/a.txt": "a"}),
    "hatchling, memory/ is the package": python(HATCH, OUT, line("/.memory/", ".gitignore"), name="memory"),
    "hatchling, ignored": python(HATCH, USUAL, files={".gitignore": "\ufeff# Ours\r\nCRASH_*.md\r\n"}),
    "hatchling, ignored and brought back": python(
        HATCH, OUT, line(f"/{USUAL}", ".gitignore"), files={".gitignore": "*.md\n!CRASH*\n"}
    ),
    "hatchling, a line matches the root": python(HATCH, OUT, _HATCH_EXCLUDE, files={".gitignore": "memory/\nhome/\n"}),
    "hatchling, ignore-vcs": python(HATCH, OUT, _HATCH_EXCLUDE, tables="[tool.hatch.build]\nignore-vcs = true"),
    "hatchling, only-include": python(HATCH, USUAL, tables='[tool.hatch.build.targets.sdist]\nonly-include = ["shop"]'),
    "hatchling, hatch.toml": python(HATCH, USUAL, files={"hatch.toml": '[build]\ninclude = ["/shop"]'}),
    "hatchling, include": python(HATCH, OUT, _IN_GITIGNORE, tables='[tool.hatch.build]\ninclude = ["shop", "*.md"]'),
    "hatchling, artifacts": python(
        HATCH, OUT, tables='[tool.hatch.build]\nartifacts = ["*.md"]', files={".gitignore": "memory/\n"}
    ),
    "flit": python(FLIT, USUAL),
    "flit, memory/ is the package": python(FLIT, HIDDEN, name="memory"),
    "flit, include": python(FLIT, HIDDEN, tables='[tool.flit.sdist]\ninclude = ["memory/"]'),
    "setuptools, flat": python(SETUPTOOLS, HIDDEN),
    "setuptools, setup.py": python(SETUPTOOLS, HIDDEN)._replace(
        files={"setup.py": "from setuptools import setup\nsetup(name='shop')", "shop/__init__.py": ""}
    ),
    "setuptools, mypy's packages": python(SETUPTOOLS, HIDDEN, tables='[tool.mypy]\npackages = ["shop"]'),
    "setuptools, src": python(SETUPTOOLS, USUAL, files={"src/cart/__init__.py": ""}),
    "setuptools, listed": python(SETUPTOOLS, USUAL, tables=_LISTED, files={"MANIFEST.in": "include *.md *\n"}),
    "setuptools, find some": python(SETUPTOOLS, USUAL, tables='[tool.setuptools.packages.find]\ninclude = ["shop*"]'),
    "setuptools, find all": python(
        SETUPTOOLS, HIDDEN, tables='[tool.setuptools.packages.find]\n[tool.setuptools.package-data]\n"*" = ["*.md"]'
    ),
    "setuptools, global-include": python(
        SETUPTOOLS, OUT, _PRUNE, tables=_LISTED, files={"MANIFEST.in": "global-include *.md\n"}
    ),
    "setuptools, recursive-include": python(
        SETUPTOOLS,
        OUT,
        "`global-exclude CRASH_CONTEXT.md` to the end of MANIFEST.in",
        tables=_LISTED,
        files={"MANIFEST.in": "recursive-include . *.txt *.md\nprune memory\n"},
    ),
    "setuptools, graft": python(SETUPTOOLS, OUT, _PRUNE, tables=_LISTED, files={"MANIFEST.in": "graft .\n"}),
    "poetry": python(POETRY, USUAL),
    "poetry, memory/ is the package": python(POETRY, HIDDEN, name="memory", in_git=False),
    "poetry, include": python(POETRY, OUT, tables='[tool.poetry]\ninclude = [{ path = "**/*.md" }]'),
    "pdm": python(PDM, USUAL),
    "pdm, memory/ is the package": python(PDM, HIDDEN, name="memory"),
    "uv": python(UV, USUAL, tables=_UV_FLAT),
    "uv, memory/ is the package": python(UV, HIDDEN, name="memory", tables=_UV_FLAT),
    "uv, include": python(UV, OUT, tables=_UV_FLAT + 'source-include = ["**/*.md"]'),
    "uv, workspace": Case(
        {
            "pyproject.toml": '[tool.uv.workspace]\nmembers = ["*"]',
            "a/pyproject.toml": '[project]\nname="a"\nversion="1"',
        },
        "uv lock --offline",
        HIDDEN,
        in_git=False,
    ),
    "scikit-build": python(SCIKIT, USUAL, files={"CMakeLists.txt": ""}),
    "maturin": Case(_MATURIN, "maturin sdist -o $OUT", USUAL),
    "maturin without git": Case(_MATURIN, "maturin sdist -o $OUT", HIDDEN, in_git=False),
    "cargo": Case(_CRATE, _CARGO_PACKAGE, USUAL),
    "cargo without git": Case(_CRATE, _CARGO_PACKAGE, HIDDEN, in_git=False),
    "cargo, include": Case(
        {**_CRATE, "Cargo.toml": _CRATE["Cargo.toml"] + 'include = ["src", "*.md"]'}, _CARGO_PACKAGE, OUT
    ),
    "cargo, workspace": Case(
        {**_MEMBER, "Cargo.toml": '[workspace]\nmembers = ["*"]\nexclude = [".git"]\n'},
        _CARGO_METADATA,
        OUT,
        _CARGO_EXCLUDE,
    ),
    "cargo, workspace without git": Case(
        {**_MEMBER, "Cargo.toml": '[workspace]\nmembers = ["*"]\n'}, _CARGO_METADATA, OUT, _CARGO_EXCLUDE, in_git=False
    ),
    "cargo, named members": Case({**_MEMBER, "Cargo.toml": '[workspace]\nmembers = ["sh*"]'}, _CARGO_METADATA, USUAL),
    "npm": Case(node({".npmignore": "test\n"}), _NPM, USUAL),
    "npm, the user's .gitignore": Case(node(_THEIR_GITIGNORE), _NPM, OUT, _BESIDE),
    "npm, the user's .npmignore": Case(
        node({"memory/.npmignore": "a\n"}), _NPM, OUT, line("/CRASH_CONTEXT.md", "memory/.npmignore")
    ),
    "npm, files": Case(node(_THEIR_GITIGNORE, files=["index.js"]), _NPM, USUAL),
    "npm, workspace": Case(_WORKSPACE, f"{_NPM} --workspaces", USUAL),
    "pnpm, the user's .gitignore": Case(node(_THEIR_GITIGNORE), _PNPM, OUT, _BESIDE),
    "pnpm, workspace": Case({**_WORKSPACE, "pnpm-workspace.yaml": "packages: ['*']"}, "pnpm ls -r", USUAL),
    "yarn": Case(node(), _YARN, USUAL),
    "yarn, the user's .gitignore": Case(node(_THEIR_GITIGNORE), _YARN, OUT, _BESIDE),
    "yarn, files": Case(node(files=["memory"]), _YARN, HIDDEN),
    "yarn, files at the top": Case(node(files=["*.md"]), _YARN, USUAL),
    "yarn, workspace": Case(_WORKSPACE, "yarn workspaces info", USUAL),
    "vsce": Case(
        node({".vscodeignore": "/memory/\n"}, publisher="shop", engines={"vscode": "^1.80.0"}),
        "vsce package --no-dependencies --allow-missing-repository --skip-license -o $OUT/shop.zip",
        OUT,
        line("memory", ".vscodeignore"),
    ),
    "helm": Case(
        {"Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n"},
        "helm package . -d $OUT",
        OUT,
        line("/memory/", ".helmignore"),
    ),
    "go": Case({"go.mod": "module shop\n", "main.go": "package main\nfunc main() {}"}, "go list ./...", USUAL),
    "eleventy": Case(node(_PAGE, devDependencies={"@11ty/eleventy": "3"}), _ELEVENTY, OUT, _IN_ELEVENTYIGNORE),
    "eleventy, by its templates": Case({"index.njk": "Shop"}, _ELEVENTY, OUT, _IN_ELEVENTYIGNORE),
    "eleventy, a name without its folder": Case(
        {**_PAGE, ".eleventyignore": "CRASH_CONTEXT.md\n"}, _ELEVENTY, OUT, _IN_ELEVENTYIGNORE
    ),
    "eleventy, ignored": Case({"index.njk": "Shop", ".gitignore": "memory\n"}, _ELEVENTY, USUAL),
    "eleventy, src": Case(
        {"src/index.md": "# Shop", ".eleventy.js": "module.exports = () => ({ dir: { input: 'src' } })"},
        _ELEVENTY,
        USUAL,
    ),
    "jekyll": Case({**_PAGE, "_config.yml": "title: Shop\n"}, "jekyll build -d $OUT", HIDDEN),
    "hugo": Case({"hugo.toml": "title = 'Shop'\n", "static/a.txt": "a"}, "hugo -d $OUT", USUAL),
    "vitepress": Case({**_PAGE, ".vitepress/.gitkeep": ""}, "vitepress build --outDir $OUT", HIDDEN),
    "mkdocs": Case({"mkdocs.yml": "site_name: Shop\n", "docs/index.md": "# Shop"}, "mkdocs build -s -d $OUT", USUAL),
    "mkdocs, memory/ is its source": Case(
        {"mkdocs.yml": "site_name: Shop\ndocs_dir: memory\n", "memory/index.md": "# Shop"},
        "mkdocs build -d $OUT",
        HIDDEN,
    ),
    "sphinx": Case(
        {**_PAGE, "conf.py": "extensions = ['myst_parser']\nexclude_patterns = ['_build']\n"},
        "sphinx-build -q . $OUT",
        OUT,
        '"memory" to exclude_patterns in conf.py',
    ),
    "prettier": Case({**_PAGE, ".prettierrc": "{}\n"}, "prettier --check .", USUAL),
    "markdownlint": Case(_PAGE, "markdownlint --dot .", USUAL),
    "markdownlint-cli2": Case(_PAGE, "markdownlint-cli2 '**/*.md'", USUAL),
}
