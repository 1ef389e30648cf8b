import pytest

from ctxwatchd.doctor.masks import Masks
from ctxwatchd.errors import UserError
from ctxwatchd.settings.load import load_settings
from ctxwatchd.storage.paths import config_file
from tests.support.daemon import configure

MASKS = Masks({"/home/ann": "~", "/home/ann/.acme": "$CODEX_HOME"}, {"ann": "<user>", "acme-laptop": "<host>"})


@pytest.mark.parametrize(
    "text",
    [
        '[notifications]\ncommand = "page acme"',
        '[files]\nnote = "/acme/note.md"',
        '[projects."~/acme, not x".thresholds]\ndanger = "acme"',
        '[projects."~/acme".watch]\npoll = true',
        '[projects."~/acme"]\n[projects."~/acme"]',
        '[gauge.models]\n"our acme" = { window = "acme" }',
    ],
)
def test_an_error_in_the_settings_repeats_none_of_their_values(text):
    configure(text)
    with pytest.raises(UserError, match="acme") as raised:
        load_settings()

    masked = MASKS.settings_error(str(raised.value), str(config_file()))

    assert "acme" not in masked
    assert masked.startswith(
        ("notifications.command: ", "files.note: ", "projects.", "gauge.models", "not valid TOML (")
    )


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("/home/ann/.claude/projects", "~/.claude/projects"),
        ("/home/ann/Library/Application Support/ctxwatchd", "~/Library/Application Support/ctxwatchd"),
        ("/home/ann/.acme/sessions", "$CODEX_HOME/sessions"),
        ("/home/ann/Ltd acme/chats", "a folder of your own"),
        ("/home/anna/.claude", "a folder of your own"),
    ],
)
def test_only_usual_places_are_spelt_out(path, shown):
    assert MASKS.path(path) == shown


def test_a_foreign_message_loses_the_home_the_user_and_the_host():
    assert MASKS.message("ann@acme-laptop cannot open /home/ann/x") == "<user>@<host> cannot open ~/x"


@pytest.mark.parametrize(
    ("model", "shown"),
    [
        ("glm-4.6-20260105", "glm-4.6-20260105"),
        ("arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/x1y2", "x1y2"),
        ("ft:gpt-4o:acme:merger:x1", "ft:gpt-4o:…"),
    ],
)
def test_a_model_is_named_without_its_owner(model, shown):
    assert MASKS.model(model) == shown
