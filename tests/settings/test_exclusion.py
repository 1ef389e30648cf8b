"""An excluded folder is excluded by any name, and for the daemon and every command."""

import json
import sys

import pytest

from ctxwatchd.quick import exclusion as quick
from ctxwatchd.settings.exclusion import is_excluded
from ctxwatchd.settings.load import load_settings
from ctxwatchd.storage.paths import config_file, state_folder
from tests.support.claude import Transcript
from tests.support.daemon import configure
from tests.support.handoffs import at_work, earn_note, start_hook
from tests.support.programs import ctxwatchd, git

TASK = "Plan the zanzibar launch."
# The pattern, and the folder in which the session starts.
WAYS = {
    "plain": ("~/shop", "shop"),
    "variable": ("$HOME/shop", "shop"),
    "variable in braces": ("${HOME}/sh*/", "shop"),
    "untidy": ("~//other/../shop/.", "shop"),
    "pattern through a link": ("~/link", "shop"),
    "wildcard after a link": ("~/link/cl*", "shop/client"),
    "wildcard over a link": ("~/scratch/*", "shop"),
    "session through a link": ("~/shop", "link"),
    "subfolder": ("~/shop/client", "shop/client"),
    "worktree": ("~/shop", "tree"),
    "subfolder of a worktree": ("~/shop/client", "tree/client"),
    "by name alone": ("*/client", "shop/client"),
    "brackets in a name": ("~/[old] shop", "[old] shop"),
}


@pytest.fixture(autouse=True)
def folders(home, project):
    git(project, "commit", "--allow-empty", "-m", "Start")
    git(project, "worktree", "add", home / "tree")
    for name in ("shop/client", "tree/client", "scratch", "other/src", "[old] shop/src"):
        (home / name).mkdir(parents=True)
    for name in ("link", "scratch/link"):
        (home / name).symlink_to(project)


def exclude(*patterns):
    configure(f"[watch]\nexclude = {json.dumps(patterns)}\n")


def stored():
    return [path for path in state_folder().rglob("*") if path.is_file() and path != config_file()]


@pytest.mark.parametrize(("pattern", "folder"), WAYS.values(), ids=WAYS)
def test_a_folder_is_excluded_by_any_of_its_names_and_its_neighbour_is_not(home, pattern, folder):
    exclude(pattern)
    patterns = load_settings().watch.exclude

    assert is_excluded(patterns, str(home / folder))
    assert quick.is_excluded(str(home / folder))
    assert not is_excluded(patterns, str(home / "other"))
    assert not quick.is_excluded(str(home / "other"))


def test_excluding_a_part_leaves_the_rest_of_the_repository(home):
    patterns = [f"{home}/shop/client", f"{home}/tree"]

    assert not is_excluded(patterns, f"{home}/shop", f"{home}/shop/clients")


def test_on_macos_the_letter_case_does_not_matter(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")

    assert is_excluded([f"{home}/Shop"], f"{home}/shop")


@pytest.mark.parametrize(
    ("name", "value"), [("CTXWATCHD_WATCH__EXCLUDE", '["~/other"]'), ("CTXWATCHD_WATCH", '{"exclude": ["~/other"]}')]
)
def test_the_quick_commands_let_a_variable_win_as_the_others_do(home, monkeypatch, name, value):
    exclude("~/shop")
    monkeypatch.setenv(name, value)

    assert load_settings().watch.exclude == (f"{home}/other",)
    assert (quick.is_excluded(f"{home}/other"), quick.is_excluded(f"{home}/shop")) == (True, False)


def test_a_project_s_table_is_found_through_a_link_and_a_variable(project):
    configure('[projects."$HOME/link".thresholds]\ndanger = 70\n')

    assert load_settings().for_project(str(project)).thresholds.danger == 70


@pytest.mark.parametrize("ways", [("wildcard over a link", "worktree"), ("subfolder", "subfolder of a worktree")])
def test_the_daemon_stores_nothing_of_it(daemon, home, ways):
    exclude(WAYS[ways[0]][0])
    sessions = [earn_note(Transcript(home / WAYS[way][1]).turn(TASK)) for way in ways]
    daemon.start().settle()
    daemon.stop()

    words = [b"zanzibar", *(session.id.encode() for session in sessions)]
    assert not [path for path in stored() if any(word in path.read_bytes() for word in words)]
    assert not list(home.glob("*/memory"))


def test_a_worktree_that_the_daemon_saw_stays_excluded_once_it_is_deleted(daemon, home, project):
    exclude("~/other", "~/shop")
    session = Transcript(home / "tree").turn(TASK)
    daemon.start().settle()
    daemon.stop()
    git(project, "worktree", "remove", home / "tree")

    assert "excluded by watch.exclude" in ctxwatchd("resume", session.id, status=1).stderr
    exclude("~/other")
    assert "zanzibar" in ctxwatchd("resume", session.id).stdout


@pytest.mark.parametrize(
    "command",
    [
        *("resume", "resume ID", "resume PATH", "report", "report ID", "save", "save ID", "check", "check ID"),
        *("search zanzibar", "search --session ID zanzibar", "search --session PATH --line 1"),
        *("remember Cents", "show note"),
    ],
)
def test_a_command_refuses_it_and_stores_nothing(home, command):
    exclude("~/link/client")
    session = at_work(folder := home / "tree/client", TASK)
    words = [{"ID": session.id, "PATH": session.path}.get(word, word) for word in command.split()]

    done = ctxwatchd(*words, cwd=home if words != command.split() else folder, status=1)

    assert "excluded by watch.exclude" in done.stderr
    assert (done.stdout, stored()) == ("", [])


def test_lists_imports_and_hooks_pass_it_over(home):
    exclude("~/shop")
    session = at_work(home / "tree", TASK)
    told = json.dumps({"session_id": session.id, "cwd": session.cwd, "context_window": {"context_window_size": 9_000}})

    ctxwatchd("statusline", input=told)
    assert start_hook(home / "tree", "compact", session.id, transcript_path=str(session.path)) == ""
    assert json.loads(ctxwatchd("status", "--json").stdout)["sessions"] == []
    assert stored() == []
    assert "1 excluded" in ctxwatchd("import").stdout


def test_the_rest_of_the_project_does_not_show_what_an_excluded_subfolder_held(project):
    secret = at_work(project / "client", TASK)
    ctxwatchd("save", secret.id)
    exclude("~/shop/client")
    at_work(project, "Plan the spring launch.")
    secret.turn()

    shown = [ctxwatchd(*words, cwd=project) for words in (["save"], ["search", "launch"], ["resume", "--keep"])]

    assert all("spring" in done.stdout for done in shown[1:])
    assert not any("zanzibar" in done.stdout + done.stderr for done in shown)
    assert "zanzibar" not in (project / "memory/CRASH_CONTEXT.md").read_text()


def test_what_was_stored_before_the_exclusion_is_not_shown(project):
    session = at_work(project, TASK)
    for words in (["save"], ["report"], ["remember", "Zanzibar is secret"]):
        ctxwatchd(*words, cwd=project)
    session.path.unlink()
    assert "Zanzibar" in start_hook(project)
    exclude("~/shop")

    assert start_hook(project) == ""
    for words in (["resume"], ["report"], ["show", "note", "--session"]):
        assert ctxwatchd(*words, session.id, status=1).stdout == ""
    assert json.loads(ctxwatchd("trends", "--json").stdout)["total"]["sessions"] == 0


def test_config_check_names_each_pattern_that_cannot_match():
    dead = {
        "scratch/*": "not a full path",
        "./shop": "not a full path",
        "$WORK/shop": "only ~ and $HOME",
        "~nobody-at-all/shop": "no such user",
        "*/{shop,tree}": "braces",
        "/no/such/folder/*": "matches nothing now",
    }
    exclude(*dead, *(pattern for way, (pattern, _) in WAYS.items() if way != "untidy"))

    first, *lines = ctxwatchd("config", "check").stderr.splitlines()

    assert first == "The settings are valid, but:"
    for (pattern, why), line in zip(dead.items(), lines, strict=True):
        assert f'"{pattern}"' in line
        assert why in line
    assert "5 patterns of folders can never match" in ctxwatchd("doctor", status=1).stdout
