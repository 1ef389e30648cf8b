from typing import get_args

import pytest

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.errors import UserError
from ctxwatchd.reading.discovery import existing_roots, transcripts
from ctxwatchd.settings.load import load_settings
from ctxwatchd.settings.sections import AgentName
from tests.support.daemon import configure
from tests.support.recordings import NAMES, expected, install

ONE_EACH = {name.partition("/")[0]: name for name in NAMES if not name.startswith("generic")}


def found():
    return {(one.agent.name, one.path.partition("#")[0]) for one in transcripts(existing_roots(load_settings()))}


@pytest.mark.parametrize(("agent", "recording"), ONE_EACH.items())
def test_a_folder_from_the_settings_may_be_a_home_or_the_agent_s_own(agent, recording, home):
    own = home / "elsewhere" / expected(recording)["root"]
    path = install(recording, own)
    assert not found()

    for folder in ("~/elsewhere", own):
        configure(f'[watch.folders]\n{agent} = ["{folder}"]')
        assert (agent, str(path)) in found()


def test_the_settings_take_every_agent_s_name_and_no_other():
    assert set(AGENTS) <= set(get_args(AgentName))

    configure('[watch.folders]\nclaude = ["~/a"]')
    with pytest.raises(UserError, match=r"watch\.folders.*claude-code"):
        load_settings()


@pytest.mark.parametrize(
    ("agent", "folder", "is_found"),
    [
        ("claude-code", ".claude-work", True),
        ("claude-code", ".claude2", True),
        ("claude-code", ".config/claude-work", True),
        ("claude-code", "Library/Application Support/Claude/local-agent-mode-sessions/a/b/local_1/.claude", True),
        ("claude-code", ".config/Claude/local-agent-mode-sessions/a/b/agent/local_ditto_1/.claude", True),
        ("claude-code", ".claude-backup", False),
        ("claude-code", ".claude.bak", False),
        ("claude-code", ".claudette", False),
        ("codex", ".codex_personal", True),
        ("copilot", ".copilot-work", True),
        ("gemini", ".gemini-work/.gemini", True),
        ("qwen", ".qwen-work", True),
        ("pi", ".pi-work", True),
    ],
)
def test_another_profile_is_found_and_a_backup_is_not(agent, folder, is_found, home):
    path = install(ONE_EACH[agent], home / folder)

    assert ((agent, str(path)) in found()) is is_found


@pytest.mark.parametrize(("agent", "variable"), [("claude-code", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")])
def test_a_variable_may_list_folders_or_name_one_with_a_comma(agent, variable, home, monkeypatch):
    paths = [(agent, str(install(ONE_EACH[agent], home / name))) for name in ("a", "b", "c,d")]

    monkeypatch.setenv(variable, f"{home}/a, ~/b,")
    assert [path in found() for path in paths] == [True, True, False]
    monkeypatch.setenv(variable, f"{home}/c,d")
    assert [path in found() for path in paths] == [False, False, True]
