import json
import subprocess

import pytest

from ctxwatchd.agents.hooks import hook_formats
from ctxwatchd.errors import UserError
from ctxwatchd.install.hooks.command import program_of
from ctxwatchd.install.hooks.plan import folder_of, plan_install, plan_uninstall

CLAUDE = hook_formats()["claude-code"]
THEIRS = {"type": "command", "command": "notify-me"}
START = "test -x /opt/ctxwatchd && exec /opt/ctxwatchd hook claude-code ; exec cat >/dev/null"


def tree(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in folder.rglob("*")}


def commands(path, event="SessionStart"):
    return [hook["command"] for group in json.loads(path.read_bytes())["hooks"][event] for hook in group["hooks"]]


def install(program="/opt/ctxwatchd", **options):
    plan = plan_install(CLAUDE, program=[program], **options)
    plan.apply()
    return plan


@pytest.fixture
def settings(home):
    (home / ".claude").mkdir()
    return home / ".claude/settings.json"


@pytest.mark.parametrize("agent", hook_formats().values(), ids=hook_formats())
@pytest.mark.parametrize("back", [lambda plan: plan.undo(), lambda plan: plan_uninstall(plan.agent).apply()])
def test_a_second_install_changes_nothing_and_going_back_leaves_no_trace(home, agent, back):
    folder_of(agent).mkdir()
    before = tree(home)
    plan = plan_install(agent, status_line=True)
    assert tree(home) == before

    plan.apply()
    assert f"hook {agent.name}" in (folder_of(agent) / agent.file_name).read_text()
    assert plan_install(agent, status_line=True).changes == []
    back(plan)

    assert tree(home) == before


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "{ }\n",
        '{"hooks": {}, "statusLine": null}',
        '{"hooks": null}',
        '{"hooks": {"SessionStart": [], "Stop": 3}}',
        '\ufeff{\r\n\t"z": 1.50,\r\n\t"a": ["é", "\\u00e9"]\r\n}',
        json.dumps({"hooks": {"SessionStart": [{"matcher": "clear", "hooks": [THEIRS]}]}, "model": "x"}, indent=4),
    ],
)
def test_uninstall_gives_back_the_bytes_and_the_mode(home, settings, text):
    settings.write_bytes(text.encode())
    settings.chmod(0o666)
    before = tree(home)

    install(status_line=True)
    backup = settings.with_name("settings.json.ctxwatchd-backup")
    assert commands(settings)[-1] == START
    assert (backup.read_bytes(), backup.stat().st_mode & 0o777) == (text.encode(), 0o600)
    install("/moved/ctxwatchd")
    plan_uninstall(CLAUDE).apply()

    assert tree(home) == before


def test_what_the_user_changed_after_the_install_survives_the_uninstall(settings):
    settings.write_text('{"model": "old"}')
    install()
    value = json.loads(settings.read_text()) | {"model": "new"}
    value["hooks"]["SessionStart"][0]["hooks"].append(THEIRS)
    value["hooks"]["PostToolUse"][0]["matcher"] = "Bash"
    settings.write_text(json.dumps(value))

    plan_uninstall(CLAUDE).apply()

    assert json.loads(settings.read_text()) == {"model": "new", "hooks": {"SessionStart": [{"hooks": [THEIRS]}]}}


def test_a_moved_program_is_updated_in_place(home, settings):
    install(status_line=True)
    settings.write_text(before := settings.read_text().replace('"timeout": 10', '"timeout": 3'))

    install("/new/ctxwatchd")

    assert settings.read_text() == before.replace("/opt/", "/new/")
    assert "/new/ctxwatchd check" in (home / ".claude/skills/ctx/SKILL.md").read_text()
    plan_uninstall(CLAUDE).apply()
    assert tree(settings.parent) == {}


def test_without_a_script_the_interpreter_is_named_and_known_again(home, settings, monkeypatch):
    monkeypatch.setattr("sys.executable", str(home / "python"))

    plan_install(CLAUDE).apply()

    assert [program_of(one, "hook") for one in commands(settings)] == [[f"{home}/python", "-P", "-m", "ctxwatchd"]]
    assert plan_install(CLAUDE).changes == []


def test_a_shell_runs_the_command_whatever_the_path_holds(home, settings):
    program = home / "it's $HOME; é/ctxwatchd"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$@"\n')
    program.chmod(0o755)

    install(str(program))

    assert subprocess.check_output(["sh", "-c", *commands(settings)], text=True) == "hook claude-code\n"
    assert install(str(program)).changes == []


@pytest.mark.parametrize(
    "command", ["ctxwatchd hook | tee log", "my-ctxwatchd hook", "ctxwatchd save", "echo ctxwatchd hook", "it's"]
)
def test_a_command_of_the_users_that_mentions_us_is_theirs(settings, command):
    settings.write_text(json.dumps({"hooks": {"SessionStart": [{"hooks": [{"command": command}]}]}}))

    assert plan_uninstall(CLAUDE).changes == []
    install()
    assert commands(settings) == [command, START]


def test_a_linked_file_stays_a_link_and_its_folder_gains_nothing(home, settings):
    (home / "dotfiles").mkdir()
    (target := home / "dotfiles/claude.json").write_text("{}\n")
    settings.symlink_to(target)

    install()

    assert settings.is_symlink()
    assert commands(target)
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n  // mine\n  "a": 1}', r"has a comment.*line 2"),
        (b'{"a": 1,}', "not valid JSON"),
        (b"[]", "does not hold a JSON object"),
        (b'{"hooks": []}', '"hooks" is not an object'),
        (b'{"hooks": {"PostToolUse": "x"}}', '"hooks.PostToolUse" is not a list'),
        ("{}".encode("utf-16"), "not UTF-8"),
        pytest.param(b"[" * 100_000, "not JSON that can be read", id="deep"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_untouched(home, settings, content, cause):
    settings.write_bytes(content)
    before = tree(home)

    with pytest.raises(UserError, match=f"settings.json.*{cause}"):
        install()

    assert tree(home) == before


def test_a_read_only_file_and_a_dangling_link_are_refused(settings):
    settings.write_text("{}")
    settings.chmod(0o444)
    with pytest.raises(UserError, match="read-only"):
        install()

    settings.unlink()
    settings.symlink_to("gone")
    with pytest.raises(UserError, match="link to a file that does not exist"):
        install()


def test_a_file_that_changed_after_planning_is_not_overwritten(home, settings):
    settings.write_text("{}")
    plan = plan_install(CLAUDE)
    settings.write_text('{"model": "new"}')
    before = tree(home)

    with pytest.raises(UserError, match="changed meanwhile"):
        plan.apply()

    assert tree(home) == before


def test_the_status_line_is_filled_only_on_request_and_when_free(settings):
    install()
    assert "statusLine" not in json.loads(settings.read_text())

    settings.write_text(json.dumps({"statusLine": THEIRS}))
    assert "taken" in install(status_line=True).notices[0]
    plan_uninstall(CLAUDE).apply()
    assert json.loads(settings.read_text()) == {"statusLine": THEIRS}


def test_the_users_own_or_edited_skills_and_commands_are_never_touched(home, settings):
    install()
    edited, own = home / ".claude/skills/ctx/SKILL.md", home / ".claude/commands/handoff.md"
    edited.write_text(text := edited.read_text().replace("a line or two", "French"))
    plan_uninstall(CLAUDE).apply()
    own.parent.mkdir()
    own.write_text("mine")

    assert len(install().notices) == 2

    assert edited.read_text() == text
    assert sorted(path.name for path in (home / ".claude/skills").iterdir()) == ["ctx", "ctx-resume"]


def test_a_diff_shows_no_key_from_the_lines_around(settings):
    key = "sk-ant-" + "api03-" + "a1B2" * 12
    settings.write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": key}}, indent=2))

    diff = plan_install(CLAUDE).diff()

    assert "ANTHROPIC_API_KEY" in diff
    assert key not in diff


@pytest.mark.parametrize(
    ("agent", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("qwen", "QWEN_HOME", "settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/ctxwatchd.json"),
    ],
)
def test_the_agents_folder_variable_is_followed(home, monkeypatch, agent, variable, file):
    monkeypatch.setenv(variable, str(home / "elsewhere"))

    plan_install(hook_formats()[agent]).apply()

    assert (home / "elsewhere" / file).is_file()
    assert [path.name for path in home.iterdir()] == ["elsewhere"]
