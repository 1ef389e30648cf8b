import json
import tomllib

import pytest

from ctxwatchd.agents.hooks import hook_formats
from ctxwatchd.errors import UserError
from ctxwatchd.install.hooks.plan import plan_install, plan_uninstall
from ctxwatchd.install.hooks.status import status_of
from tests.support.programs import CTXWATCHD, ctxwatchd

KIMI = hook_formats()["kimi"]
THEIRS = '[[hooks]] # mine\nevent = "Stop"\n\n# why\ncommand = "say done"\n'
MODELS = '\n# models\n[models.work]\nmodel = "k"\n'


@pytest.fixture
def config(home):
    (home / ".kimi-code").mkdir()
    return home / ".kimi-code/config.toml"


@pytest.mark.parametrize(
    "text", [None, "", "a = 1", THEIRS + MODELS, "\ufeff" + (MODELS + THEIRS).replace("\n", "\r\n")]
)
def test_an_install_only_appends_and_an_uninstall_restores_every_byte(text, config):
    if text is not None:
        config.write_bytes(text.encode())

    plan_install(KIMI, program=[CTXWATCHD]).apply()

    assert config.read_bytes().startswith((text or "").encode())
    assert status_of(KIMI).state == "installed"
    assert not plan_install(KIMI, program=[CTXWATCHD]).changes
    plan_uninstall(KIMI).apply()
    assert [file.read_bytes().decode() for file in config.parent.iterdir()] == ([] if text is None else [text])


def test_a_moved_program_is_corrected_and_later_edits_stay(config):
    plan_install(KIMI, program=["/old/ctxwatchd"]).apply()
    config.write_text(THEIRS + config.read_text().replace("timeout = 10", "timeout = 3") + MODELS)

    plan_install(KIMI, program=['/a "b"\\/ctxwatchd']).apply()

    quoted = "'/a \"b\"\\/ctxwatchd'"
    ours = {"command": f"test -x {quoted} && exec {quoted} hook kimi ; exec cat >/dev/null", "timeout": 3}
    assert tomllib.loads(config.read_text())["hooks"][1:] == [{"event": event, **ours} for event in KIMI.events]
    plan_uninstall(KIMI).apply()
    assert config.read_text() == THEIRS + MODELS


def test_the_empty_list_that_older_clients_wrote_makes_way(config):
    config.write_text(text := f"a = 1\nhooks = []\n{MODELS}")

    plan_install(KIMI, program=[CTXWATCHD]).apply()

    assert status_of(KIMI).state == "installed"
    plan_uninstall(KIMI).apply()
    assert config.read_text() == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a = ", "not valid TOML"), ('hooks = [{event = "Stop"}]', "not written as"), ("[hooks]", "not written as")],
)
def test_settings_that_cannot_be_edited_safely_are_refused(text, cause, config):
    config.write_text(text)

    with pytest.raises(UserError, match=cause):
        plan_install(KIMI)


def test_what_is_said_at_the_start_waits_for_the_first_prompt(project):
    ctxwatchd("remember", "Use uv, not pip.", cwd=project)

    def hook(event):
        payload = {"hook_event_name": event, "session_id": "session_1", "cwd": str(project), "source": "startup"}
        return ctxwatchd("hook", "kimi", input=json.dumps(payload)).stdout

    assert hook("SessionStart") == ""
    assert "Use uv, not pip." in json.loads(hook("UserPromptSubmit"))["message"]
    assert hook("UserPromptSubmit") == ""
