import pytest

from ctxwatchd.agents.base import read_object


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ('{"a": 1}', {"a": 1}),
        ('{\n// why\n"url": "http://x/*y*/,]", /* more */ "b": [1, ],\n}', {"url": "http://x/*y*/,]", "b": [1]}),
        ("[1]", {}),
        ('{"a": /* never closed', {}),
    ],
)
def test_an_agents_settings_may_have_comments_and_trailing_commas(text, settings, home):
    (home / "settings.json").write_text(text)

    assert read_object(home / "settings.json") == settings
