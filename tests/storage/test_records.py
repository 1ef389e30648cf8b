"""What happens to a stored file that is older, newer or damaged."""

import json
import os
import shutil
import subprocess
import sys
from itertools import permutations

import msgspec
import pytest

from ctxwatchd.agents.base import Process
from ctxwatchd.doctor.stored import FORMATS
from ctxwatchd.policy import Told, Written
from ctxwatchd.storage.paths import project_folder, state_folder
from ctxwatchd.storage.records import Format, NewerFormatError
from tests.support.claude import Transcript
from tests.support.programs import REPOSITORY, ctxwatchd

SHAPES = REPOSITORY / "tests/fixtures/stored-shapes.json"


class Pet(msgspec.Struct):
    name: str
    legs: int = 4


class Pets(msgspec.Struct):
    version: int = 2
    pets: list[Pet] = msgspec.field(default_factory=list)
    owner: str = ""


PETS = Format(Pets, migrations=(lambda plain: plain.update(pets=[{"name": name} for name in plain.pop("names")]),))


def listing():
    return {path: path.read_bytes() for path in state_folder().rglob("*") if path.is_file()}


def shape(kind):
    """Names, order, types and whether each field is required. Descriptions and defaults may change."""

    def plain(value):
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items() if key not in ("description", "default", "title")}
        return [plain(item) for item in value] if isinstance(value, list) else value

    return plain(msgspec.json.schema(kind))


def test_no_stored_shape_changes_without_a_new_version():
    shapes = {f"{name} {form.version}": shape(form.kind) for name, form in FORMATS.items()}
    shapes |= {f"record {kind.__name__}": shape(kind) for kind in (Told, Written, Process)}
    pinned = json.loads(SHAPES.read_text()) if SHAPES.exists() else {}
    if os.environ.get("PIN_SHAPES"):  # after adding a migration, or a field that has a default to a record
        SHAPES.write_text(json.dumps(pinned := pinned | shapes, separators=(",", ":")).replace('},"p', '},\n"p') + "\n")

    assert {name: pinned.get(name) for name in shapes} == shapes


def test_each_format_starts_at_its_own_version():
    for form in FORMATS.values():
        (field,) = (field for field in msgspec.structs.fields(form.kind) if field.name == "version")
        assert msgspec.convert(form.version, field.type) == (form.version if field.required else field.default)


def test_an_older_file_is_migrated_and_its_original_kept(home):
    (path := home / "pets.json").write_text(original := '{"version": 1, "names": ["Rex"]}')

    assert PETS.read(path).value == Pets(2, [Pet("Rex")])
    assert sorted(home.glob("pets*")) == [path]
    PETS.write(path, PETS.read(path).value)
    assert (PETS.read(path).condition, (home / "pets.json.v1").read_text()) == ("whole", original)


def test_a_newer_file_is_read_and_never_written(home):
    (path := home / "pets.json").write_text(original := '{"version": 3, "pets": [{"name": "Rex"}], "vet": "Ann"}')

    assert PETS.read(path).value.pets == [Pet("Rex")]
    with pytest.raises(NewerFormatError):
        PETS.write(path, Pets())
    assert path.read_text() == original


@pytest.mark.parametrize(
    ("text", "names", "owner"),
    [
        ('{"version": 2, "pets": [{"name": "A"}, {"name": 7}, {"name": "B"}], "owner": "Jo"}', "AB", "Jo"),
        ('{"version": 2, "pets": [{"name": "A", "legs": "many"}], "owner": 7}', "A", ""),
        ('{"version": 2, "pets": [{"name": "A"}, {"name": "B"},], "owner": "Jo"}', "AB", "Jo"),
        ('{"version": 2, "pets": [{"name": "A"}, {"name": "B', "A", ""),
        ('{"version": "two", "pets": [{"name": "A"}]}', "A", ""),
        ('{"version": 1, "owner": "Jo"}', "", "Jo"),
        ("\0\0\0", "", ""),
    ],
)
def test_a_damaged_file_gives_what_decodes_and_is_kept_whole(home, text, names, owner):
    (path := home / "pets.json").write_text(text)
    stored = PETS.read(path)

    assert (stored.condition, stored.value) == ("damaged", Pets(2, [Pet(name) for name in names], owner))
    PETS.write(path, stored.value, stored)
    assert [kept.read_text() for kept in home.glob("pets.json.damaged*")] == [text]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_is_whole(home, encoding):
    (path := home / "pets.json").write_text('{"version": 2,\r\n"owner": "Zoë"}', encoding)

    assert (PETS.read(path).condition, PETS.read(path).value.owner) == ("whole", "Zoë")


def test_an_unknown_incident_costs_no_lesson_and_each_fault_is_kept_and_told(project):
    path = project_folder(str(project)) / "memory/memory.json"
    ctxwatchd("remember", "Money is kept in cents", cwd=project)
    for number in (1, 2):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"incidents": [{"kind": f"new {number}"}]}))
        before = listing()

        assert "Money is kept in cents" in ctxwatchd("remember", "--list", cwd=project).stdout
        assert "memory.json is damaged" in ctxwatchd("doctor", status=1).stdout
        assert "is damaged" in " ".join(ctxwatchd("status").stdout.split())
        assert listing() == before
        ctxwatchd("remember", f"Lesson {number}", cwd=project)

    assert len(json.loads(path.read_text())["lessons"]) == 3
    assert len(list(path.parent.glob("memory.json.damaged*"))) == 2
    assert [problem["topic"] for problem in json.loads(ctxwatchd("status", "--json").stdout)["problems"]] == [
        "stored"
    ] * 2
    assert project.name not in ctxwatchd("doctor", status=1).stdout


@pytest.mark.parametrize("name", ["notes.json", "memory/memory.json"])
def test_no_command_and_no_daemon_writes_a_newer_file(daemon, project, name):
    session = Transcript(project).turn("Move the orders table.")
    ctxwatchd("save", cwd=project)
    path = project_folder(str(project)) / name
    path.write_text(newer := json.dumps(json.loads(path.read_text()) | {"version": 99, "later": True}))

    refused = ["save"] if name == "notes.json" else ["remember", "A lesson"]
    assert "newer ctxwatchd" in ctxwatchd(*refused, cwd=project, status=1).stderr
    assert "Move the orders table." in ctxwatchd("resume", cwd=project).stdout
    daemon.start().session(session.turn(tokens=150_000), turns=2)
    daemon.settle()
    daemon.stop()

    assert path.read_text() == newer
    assert "newer ctxwatchd" in " ".join(ctxwatchd("status").stdout.split())
    assert "newer ctxwatchd" in ctxwatchd("doctor", "--json", status=1).stdout


def test_a_newer_report_is_not_replaced(project):
    session = Transcript(project).turn()
    ctxwatchd("report", session.id)
    path = state_folder() / f"health-reports/{session.id}.json"
    path.write_text(newer := json.dumps(json.loads(path.read_text()) | {"version": 2}))

    assert "not stored" in ctxwatchd("report", session.id).stderr
    ctxwatchd("import", "--again")
    assert path.read_text() == newer


def test_state_saved_by_other_code_is_not_trusted(daemon, project, tmp_path):
    session = Transcript(project).prompt("Go.").edit(f"{project}/a.py").call("Bash", {"command": "make migrate"})
    daemon.start().session(session, tool_calls=2)
    daemon.stop()
    changed = shutil.copytree(REPOSITORY / "ctxwatchd", tmp_path / "changed/ctxwatchd")
    (source,) = (
        path for path in changed.rglob("*.py") if "\nclass Call(" in path.read_text() and "session" in path.parts
    )
    fields, swapped = (f"    {a}: str\n    kind: ToolKind\n    {b}: str\n" for a, b in permutations(("name", "target")))
    assert fields in source.read_text()
    source.write_text(source.read_text().replace(fields, swapped))

    command = [sys.executable, "-m", "ctxwatchd", "resume", session.id, "--keep"]
    note = subprocess.run(command, cwd=changed.parent, capture_output=True, text=True, check=True).stdout

    assert "In flight, possibly half done: `make migrate`" in note


def test_lessons_under_a_misspelt_key_are_kept_in_the_copy(project):
    path = project_folder(str(project)) / "memory/memory.json"
    ctxwatchd("remember", "Money is kept in cents", cwd=project)
    path.write_text(path.read_text().replace('"lessons"', '"lesons"'))

    ctxwatchd("remember", "Dates are UTC", cwd=project)

    assert ["Money is kept" in kept.read_text() for kept in path.parent.glob("memory.json.damaged*")] == [True]
