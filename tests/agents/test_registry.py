import json

import pytest

from ctxwatchd.agents.registry import AGENTS, recognise
from ctxwatchd.errors import UserError
from tests.support.recordings import Reading, expected, install

RECORDINGS = {
    "claude-code": "claude-code/2.1.358-subagent",
    "codex": "codex/0.177.3-fail",
    "gemini": "gemini/0.72.0-subagent",
    "qwen": "qwen/0.24.4-fail",
    "pi": "pi/1.10.0-fail",
    "copilot": "copilot/1.0.102-fail",
    "kimi": "kimi/2.1.0-jobs-subagent-overflow",
    "antigravity": "antigravity/written-two-turns",
    "opencode": "opencode/1.19.5-fail",
    "cursor": "cursor/written-two-turns",
}
# The variable, where the recording's root goes below `elsewhere`, and what the variable then names.
MOVES = [
    ("claude-code", "CLAUDE_CONFIG_DIR", "", ""),
    ("codex", "CODEX_HOME", "", ""),
    ("gemini", "GEMINI_CLI_HOME", ".gemini", ""),
    ("qwen", "QWEN_HOME", "", ""),
    ("qwen", "QWEN_RUNTIME_DIR", "", ""),
    ("pi", "PI_CODING_AGENT_DIR", "", "agent"),
    ("pi", "PI_CODING_AGENT_SESSION_DIR", "", "agent/sessions/--home-dev-src-proj-pi-new-fail--"),
    ("copilot", "COPILOT_HOME", "", ""),
    ("kimi", "KIMI_CODE_HOME", "", ""),
    ("cursor", "CURSOR_DATA_DIR", "", ""),
    ("opencode", "XDG_DATA_HOME", "opencode", ""),
    ("opencode", "OPENCODE_DB", "", "opencode.db"),
]


def discovered(home, environment):
    return [
        (agent.name, path, root)
        for agent in AGENTS.values()
        for root in agent.roots(home, environment)
        for path, _ in agent.scan(root)
    ]


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_session_is_found_with_no_configuration_and_its_subagents_are_not(name, home):
    file = install(RECORDINGS[name])
    agent = AGENTS[name]

    [(finder, path, root)] = discovered(home, {})

    assert (finder, path) == (name, str(agent.newest_session(file)))
    assert agent.transcripts_changed_by(root, str(file)) == [path]
    assert agent.transcripts_changed_by(root, str(file.with_name("notes.md"))) == []


@pytest.mark.parametrize(("name", "variable", "root", "named"), MOVES)
def test_a_session_is_found_where_the_agents_variable_puts_it(name, variable, root, named, home):
    file = install(RECORDINGS[name], home / "elsewhere" / root)

    assert discovered(home, {}) == []
    [(finder, path, _)] = discovered(home, {variable: str(home / "elsewhere" / named)})
    assert (finder, path) == (name, str(AGENTS[name].newest_session(file)))


def test_every_folder_variable_is_tried_above():
    declared = {(agent.name, variable) for agent in AGENTS.values() for variable in agent.folder_variables}

    assert declared == {(name, variable) for name, variable, _, _ in MOVES}


@pytest.mark.parametrize(
    ("name", "settings", "setting"),
    [
        ("qwen", ".qwen/settings.json", {"advanced": {"runtimeOutputDir": "~/elsewhere"}}),
        ("pi", ".pi/agent/settings.json", {"sessionDir": "~/elsewhere/agent/sessions"}),
    ],
)
def test_a_session_is_found_where_the_agents_settings_put_it(name, settings, setting, home):
    file = install(RECORDINGS[name], home / "elsewhere")
    (home / settings).parent.mkdir(parents=True)
    (home / settings).write_text(json.dumps(setting))

    assert [path for _, path, _ in discovered(home, {})] == [str(file)]


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_file_is_recognised_by_content_under_any_name(name, home):
    copy = install(RECORDINGS[name]).rename(home / "copy.txt")

    view = Reading(copy).view

    assert (view.agent, view.turns) == (name, expected(RECORDINGS[name])["turns"])


def test_a_file_of_no_known_format_gets_a_message_that_names_the_formats(home):
    path = home / "other.jsonl"
    path.write_text('{"level":"info"}\n')

    with pytest.raises(UserError) as refusal:
        recognise(path)

    assert all(agent.title in str(refusal.value) for agent in AGENTS.values())
