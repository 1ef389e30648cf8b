import json

from tests.support.programs import CTXWATCHD, ctxwatchd


def test_by_default_only_the_agents_in_the_home_get_hooks(home):
    for folder in (".claude", ".codex", ".pi"):
        (home / folder).mkdir()

    done = ctxwatchd("hooks", "install")

    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert list(hooks) == ["SessionStart", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "PreCompact"]
    assert f"exec {CTXWATCHD} hook claude-code" in hooks["SessionStart"][0]["hooks"][0]["command"]
    assert "approve" in done.stderr
    assert "AGENTS.md" in done.stderr
    assert "`ctxwatchd resume`" in done.stdout
    assert sorted(path.name for path in home.iterdir()) == [".claude", ".codex", ".pi"]
    assert "Claude Code  installed" in ctxwatchd("hooks", "status").stdout

    ctxwatchd("hooks", "uninstall")
    assert list(home.glob("*/*")) == []


def test_antigravity_s_folder_alone_is_no_sign_of_gemini_cli(home):
    (home / ".gemini/antigravity-cli").mkdir(parents=True)
    ctxwatchd("hooks", "install")
    assert not (home / ".gemini/settings.json").exists()

    (home / ".gemini/tmp").mkdir()
    ctxwatchd("hooks", "install")

    assert (home / ".gemini/settings.json").exists()


def test_a_dry_run_prints_a_diff_and_writes_nothing(home):
    done = ctxwatchd("hooks", "install", "claude", "--dry-run", "--no-skills")

    assert done.stdout.startswith(f"--- /dev/null\n+++ {home}/.claude/settings.json\n")
    assert "SKILL.md" not in done.stdout
    assert list(home.iterdir()) == []


def test_one_agents_bad_file_fails_the_command_but_not_the_others(home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text("{oops")

    done = ctxwatchd("hooks", "install", "claude-code", "gemini", status=1)

    assert f"{home}/.claude/settings.json is not valid JSON" in done.stderr
    assert (home / ".gemini/settings.json").is_file()


def test_no_agent_or_an_unknown_one_gets_the_list_of_names():
    assert "codex" in ctxwatchd("hooks", "install", status=1).stderr
    assert "codex" in ctxwatchd("hooks", "install", "emacs", status=64).stderr


def test_what_the_first_release_installed_still_counts_as_installed_and_is_completed(home):
    ctxwatchd("hooks", "install", "claude")
    file = home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["PreCompact"]
    file.write_text(json.dumps(settings))

    status = ctxwatchd("hooks", "status").stdout
    ctxwatchd("hooks", "install", "claude")

    assert "Claude Code  installed" in status
    assert "no hook for PreCompact" in status
    assert "PreCompact" in json.loads(file.read_text())["hooks"]
