"""Where a file may go. `test_real_tools.py` holds the same cases against the tools themselves."""

import pytest

from ctxwatchd.project.hazards import DOUBTS, RULES, hazards_of, place, place_note
from ctxwatchd.project.tree import Tree
from ctxwatchd.project.writer import put
from ctxwatchd.settings.sections import Files
from tests.support.projects import CASES, HATCH, HIDDEN, OUT, USUAL, follow, python, write


def note_in(project, **files):
    return place_note(str(project), Files(**files), Tree())


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_kind_of_project_has_its_place_and_the_remedy_brings_the_note_back(case, home):
    project = case.make(home / "shop")
    found = note_in(project)
    assert (found.path, found.remedy, bool(found.why)) == (case.place, case.remedy, case.place != USUAL)

    if case.remedy:
        follow(case.remedy, project)
        found = note_in(project)
        assert found.path
    if found.path:
        put(str(project), found.path, "text")
        assert note_in(project) == found  # our own file changes nothing


OTHERS = [
    ({}, USUAL, OUT),
    ({"pyproject.toml": "[tool.ruff]"}, USUAL, USUAL),
    ({"pyproject.toml": "[project"}, USUAL, OUT),
    ({"pyproject.toml": '[build-system]\nbuild-backend = "new.backend"'}, USUAL, OUT),
    ({"pyproject.toml": "[project]", "memory/notes.md": "Mine"}, USUAL, USUAL),
    ({"pyproject.toml": '<<<<<<< HEAD\n[build-system]\nbuild-backend = "poetry.core.masonry.api"'}, USUAL, USUAL),
    ({"pyproject.toml": '<<<<<<< HEAD\n[build-system]\nbuild-backend = "hatchling.build"'}, USUAL, OUT),
    ({"package.json": '{"dependencies": {"@11ty/eleventy-fetch": "5"}}'}, USUAL, USUAL),
    ({"package.json": '{"scripts": {"build": "npx eleventy"}}'}, USUAL, OUT),
    ({"setup.py": "setup(packages=find_packages())"}, USUAL, USUAL),
    ({"setup.py": "setup(packages=find_namespace_packages())"}, USUAL, HIDDEN),
    ({"setup.py": "setup(packages=find_namespace_packages())", "memory/.DS_Store": ""}, USUAL, HIDDEN),
    ({"memory/__init__.py": ""}, USUAL, USUAL),
    ({"_quarto.yml": ""}, USUAL, HIDDEN),
    *(({name: "tests\n"}, USUAL, OUT) for name in (".vercelignore", ".gcloudignore", ".cfignore", ".ebignore")),
    ({".funcignore": "memory\n"}, USUAL, USUAL),
    ({".funcignore": "tests\n"}, USUAL, OUT),
    ({"package.json": '{"name": "shop"}'}, "task.md", OUT),
    ({"package.json": '{"name": "shop"}', ".gitignore": "task.md"}, "task.md", "task.md"),
    ({"package.json": "{}"}, "task.md", "task.md"),
    ({"docusaurus.config.ts": ""}, "docs/task.md", ".docs/task.md"),
    ({"site/hugo.toml": ""}, "site/static/task.md", ".site/static/task.md"),
    ({".prettierrc": ""}, ".state/a.json", OUT),
]


@pytest.mark.parametrize(("files", "wanted", "expected"), OTHERS)
def test_other_projects_and_other_documents(home, files, wanted, expected):
    (project := home / "shop").mkdir()
    write(project, files)

    assert place(str(project), wanted, Tree()).path == expected


def test_every_rule_has_a_case(home):
    projects = [(case._replace(in_git=False).make(home / name.replace("/", "")), USUAL) for name, case in CASES.items()]
    for number, (files, wanted, _) in enumerate(OTHERS):
        (project := home / str(number)).mkdir()
        write(project, files)
        projects.append((project, wanted))

    for rule in RULES:
        assert any(hazards_of(str(project), wanted, Tree(), (rule,)) for project, wanted in projects), rule.harm


def test_a_place_in_the_settings_always_wins(home):
    project = CASES["hatchling"].make(home / "shop")

    assert note_in(project, note=USUAL).path == USUAL


def test_a_package_around_the_project_counts(home):
    outer = python(HATCH, OUT, files={"vendor/lib/a.c": ""}, in_git=False).make(home / "shop")

    assert note_in(outer / "vendor/lib").remedy == "the line `/vendor/lib/memory/` to ../../.gitignore"
    assert note_in(outer / "shop") == (OUT, "it would lie inside a Python package", "")


def test_a_manifest_in_the_home_folder_is_nobody_s_package(home, project):
    write(home, CASES["hatchling"].files)

    assert note_in(project).path == USUAL


def test_two_tools_need_two_lines(home):
    project = python(HATCH, OUT, files={"Chart.yaml": ""}).make(home / "shop")

    assert note_in(project).remedy == "the line `/memory/` to .gitignore and the line `/memory/` to .helmignore"


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "project = 3\ntool = []\nbuild-system = 'x'"},
        {"pyproject.toml": "[project]\n[tool.setuptools.packages.find]\ninclude = 3\nwhere = {}"},
        {"Cargo.toml": "[workspace]\nmembers = ['', '.', '/', '[', 3]\nexclude = ['!', '\\']"},
        {"package.json": "[" * 100_000},
        {"package.json": '{"files": [null, {"path": 1}, "[z-a]", "\\u0000"], "engines": []}'},
        {"MANIFEST.in": "graft\nrecursive-include\ninclude [\n\0"},
        {"mkdocs.yml": "docs_dir:"},
        {"pyproject.toml/a": "", "Chart.yaml": "", ".helmignore/a": ""},
    ],
)
def test_an_odd_build_file_is_no_fault(project, files):
    write(project, files)

    assert note_in(project).path in (USUAL, HIDDEN, OUT)


def test_a_faulty_line_does_not_spoil_the_rest_of_an_ignore_file(project):
    write(project, {"Chart.yaml": "", ".helmignore": "a\\\n!\nmemory\n"})

    assert note_in(project).path == USUAL


@pytest.mark.parametrize(("ignored", "doubted"), [("", True), ("CRASH_CONTEXT.md", True), ("**/*.md", False)])
def test_docker_is_doubted_and_moves_nothing(project, ignored, doubted):
    write(project, {"Dockerfile": "COPY . .", ".dockerignore": ignored})

    assert note_in(project).path == USUAL
    assert bool(hazards_of(str(project), USUAL, Tree(), DOUBTS)) == doubted
