import pytest

from tests.support.programs import ctxwatchd


@pytest.mark.parametrize("arguments", [[], ["tcsh"], ["bash", "zsh"], ["../bash"]])
def test_a_wrong_shell_gives_the_usage_and_nothing_to_evaluate(arguments):
    done = ctxwatchd("init", *arguments, status=64)

    assert done.stdout == ""
    assert "bash|zsh|fish" in done.stderr


def test_help_shows_the_line_for_each_shell():
    assert "ctxwatchd init fish | source" in ctxwatchd("init", "--help").stdout
