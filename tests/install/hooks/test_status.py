import json

import pytest

from ctxwatchd.agents.hooks import hook_formats
from ctxwatchd.install.hooks.plan import plan_install
from ctxwatchd.install.hooks.status import status_of

CLAUDE, CODEX = hook_formats()["claude-code"], hook_formats()["codex"]


def test_an_install_shows_with_its_skills_and_status_line():
    assert status_of(CLAUDE).state == "not installed"

    plan_install(CLAUDE, status_line=True).apply()

    assert status_of(CLAUDE)[2:] == ("installed", "", ("ctx", "handoff", "ctx-resume"), True)


@pytest.mark.parametrize(
    ("spoil", "state", "problem"),
    [
        (lambda text: text.replace("/ctxwatchd hook", "/gone/ctxwatchd hook"), "broken", "is gone"),
        (lambda text: text.replace('"PostToolUse"', '"Stop"'), "incomplete", "no hook for PostToolUse;"),
        (lambda text: json.dumps(json.loads(text) | {"disableAllHooks": True}), "inactive", "disableAllHooks"),
        (lambda text: text[:-5], "unreadable", "not valid JSON"),
    ],
)
def test_what_keeps_a_hook_from_running_is_named(spoil, state, problem):
    plan_install(CLAUDE).apply()
    path = status_of(CLAUDE).path
    path.write_text(spoil(path.read_text()))

    assert status_of(CLAUDE).state == state
    assert problem in status_of(CLAUDE).problem


def test_codex_is_inactive_until_our_own_hook_is_approved(home):
    (home / ".codex").mkdir()
    (hooks := home / ".codex/hooks.json").write_text('{"hooks": {"SessionStart": [{"hooks": [{"command": "x"}]}]}}')
    plan_install(CODEX).apply()

    for group, state in ((0, "inactive"), (1, "installed")):
        (home / ".codex/config.toml").write_text(f'[hooks.state."{hooks}:session_start:{group}:0"]\ntrusted_hash = "x"')
        assert status_of(CODEX).state == state
