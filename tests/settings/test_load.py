import subprocess
import sys
import tomllib

import pytest

from ctxwatchd.errors import UserError
from ctxwatchd.settings.example import as_toml
from ctxwatchd.settings.load import load_settings
from ctxwatchd.settings.model import DEFAULTS, Settings
from ctxwatchd.storage.paths import config_file
from tests.support.daemon import configure
from tests.support.programs import REPOSITORY, ctxwatchd


def test_the_example_file_holds_every_setting_at_its_default():
    example = (REPOSITORY / "config.example.toml").read_text()
    configure(example)

    assert example == as_toml(Settings()), "run: ctxwatchd config example > config.example.toml"
    assert load_settings().model_dump() == DEFAULTS.model_dump()
    assert {name: set(keys) for name, keys in tomllib.loads(example.replace("# note = ", "note = ")).items()} == {
        name: set(keys) for name, keys in DEFAULTS.model_dump().items() if name != "projects"
    }


@pytest.mark.parametrize(("comment", "is_chosen"), [("# The recovery note.", False), ("# Mine.", True)])
def test_a_copy_of_the_first_releases_example_chooses_no_place_for_the_note(comment, is_chosen):
    configure(f'[files]\n{comment}\nnote = "memory/CRASH_CONTEXT.md"\n')

    assert ("note" in load_settings().files.model_fields_set) == is_chosen


def test_variables_beat_aliases_which_beat_the_file(monkeypatch):
    configure("[thresholds]\ncaution = 10\nfull_save = 11\nadvise = 12\n")
    monkeypatch.setenv("CTX_SKIP_THRESHOLD", "20")
    monkeypatch.setenv("CTX_QUICK_THRESHOLD", "21")
    monkeypatch.setenv("CTXWATCHD_THRESHOLDS__CAUTION", "30")
    monkeypatch.setenv("CTXWATCHD_LOG", "debug")  # no table, so no setting
    monkeypatch.setenv("CTXWATCHD_PROMPT", "ctx 62%")  # the shell's, and no setting
    steps = load_settings().thresholds

    assert (steps.caution, steps.full_save, steps.advise, steps.danger) == (30, 21, 12, 80)


def test_a_project_table_overrides_only_its_keys_in_its_projects(home):
    configure('[thresholds]\nadvise = 55\n[projects."~/work/*".thresholds]\ndanger = 70\n')
    settings = load_settings()
    inside, outside = (settings.for_project(f"{home}/{name}/shop").thresholds for name in ("work", "play"))

    assert (inside.advise, inside.danger, outside.danger) == (55, 70, 80)


def test_the_settings_shown_can_be_read_back():
    configure('[gauge.models]\n"glm-*" = { window = 128000 }\n[projects."/a b".files]\nnote = ""\n')
    before = load_settings()
    configure(ctxwatchd("config").stdout)

    assert load_settings().model_dump() == before.model_dump()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[thresholds]\ndanger = 180", ["thresholds.danger", "100"]),
        ("[thresholds]\ndangr = 80", ["thresholds.dangr", "allowed", "danger"]),
        ("[thresholds]\ndanger = 40", ["thresholds.caution", "at most"]),
        ("[thresholds]\ndanger = true", ["thresholds.danger", "number"]),
        ("[treshold]\na = 1", ["treshold", "thresholds"]),
        ("thresholds = 3", ["thresholds", "table"]),
        ('[gauge]\nbasis = "half"', ["gauge.basis", "'limit' or 'window'"]),
        ('[files]\nnote = "../note.md"', ["files.note", "inside the project"]),
        ('[notifications]\ncommand = "page me"', ["notifications.command", "list"]),
        ('[projects."/a".notes]\nevery_turns = 0', ['projects."/a".notes.every_turns', "1"]),
        ('[projects."/a".watch]\npoll = true', ["watch", "not allowed"]),
        ('[projects."/a".notes]\nevery_turns = true', ['projects."/a".notes.every_turns', "number"]),
        ('[projects."/a".notes]\nturns = 1', ['projects."/a".notes.turns', "every_turns"]),
        ('[projects."/a".thresholds]\ndanger = 40', ['projects."/a".thresholds.caution', "at most"]),
        ('[projects."/a".files]\nnote = "/etc/x"', ['projects."/a".files.note', "inside the project"]),
        ("[gauge.models]\nglm = { size = 1 }", ["gauge.models.glm.size", "window, limit"]),
        ("projects = 3", ["projects", "table"]),
        ('_env_file = "x"', ["_env_file", "no such section"]),
        ("[thresholds", ["not valid TOML"]),
    ],
)
def test_a_wrong_setting_is_one_line_naming_the_file_the_key_and_what_is_allowed(text, words):
    configure(text)

    with pytest.raises(UserError) as raised:
        load_settings()
    assert all(word in str(raised.value) for word in [str(config_file()), *words]), raised.value
    assert "\n" not in str(raised.value)


def test_edit_starts_the_file_in_a_new_home_and_checks_the_result(monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i.old 's/^# danger = 80/danger = 85/'")
    assert "valid" in ctxwatchd("config", "edit").stderr
    assert load_settings().thresholds.danger == 85

    monkeypatch.setenv("VISUAL", "sed -i.old 's/= 85/= 850/'")
    assert "thresholds.danger" in ctxwatchd("config", "edit", status=1).stderr


def test_a_wrong_variable_stops_the_start_and_is_named(monkeypatch):
    monkeypatch.setenv("CTXWATCHD_NOTES__EVERY_TURNS", "often")

    assert ctxwatchd("run", status=1).stderr.startswith("ctxwatchd: CTXWATCHD_NOTES__EVERY_TURNS: notes.every_turns")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_the_file_reads_the_same_however_it_was_saved(encoding, newline):
    configure("")
    config_file().write_bytes(f"# café{newline}[thresholds]{newline}danger = 85".encode(encoding))

    assert load_settings().thresholds.danger == 85


@pytest.mark.parametrize("text", [None, "[thresholds]\nadvise = 60"])
def test_a_variable_for_a_whole_section_counts_with_or_without_a_file(monkeypatch, text):
    if text:
        configure(text)
    monkeypatch.setenv("CTXWATCHD_THRESHOLDS", '{"danger":85}')

    assert load_settings().thresholds.danger == 85


def test_lists_and_tables_in_variables_are_json_and_text_is_text(monkeypatch, home):
    monkeypatch.setenv("CTXWATCHD_GAUGE__MODELS", '{"GLM-*": {"window": 128000}}')
    monkeypatch.setenv("CTXWATCHD_WATCH__EXCLUDE", '["~/scratch"]')
    monkeypatch.setenv("CTXWATCHD_FILES__JOURNAL", "{date}.md")
    settings = load_settings()

    assert settings.gauge.models["GLM-*"].window == 128_000
    assert (settings.watch.exclude, settings.files.journal) == ((f"{home}/scratch",), "{date}.md")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CTXWATCHD_THRESHOLDS", "{danger"),
        ("CTXWATCHD_THRESHOLDS", '{"danger": 850}'),
        ("CTXWATCHD_THRESHOLDS__DANGER", "5"),
        ("CTXWATCHD_WATCH__EXCLUDE", "~/scratch"),
        ("CTX_WINDOW_SIZE", "large"),
    ],
)
def test_a_fault_in_a_variable_names_that_variable(monkeypatch, name, value):
    monkeypatch.setenv(name, value)

    with pytest.raises(UserError, match=f"^{name}: "):
        load_settings()


@pytest.mark.parametrize(("variable", "loaded"), [("CTXWATCHD_PROMPT", False), ("CTXWATCHD_NOTES__EVERY_TURNS", True)])
def test_the_daemon_pays_for_the_library_that_reads_variables_only_when_one_is_set(variable, loaded, monkeypatch):
    monkeypatch.setenv(variable, "5")
    script = """import sys, ctxwatchd.daemon.loop, ctxwatchd.settings.load as load
print(load.load_settings().notes.every_turns == 5, "pydantic_settings" in sys.modules)"""

    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout

    assert said.split() == [str(loaded)] * 2
