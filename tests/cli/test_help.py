import re
import shlex

import click
import pytest

from ctxwatchd.cli.main import group, run
from tests.support.programs import ctxwatchd


def commands(command=group, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), (*path, name))


COMMANDS = dict(commands())
each_command = pytest.mark.parametrize("path", COMMANDS, ids=lambda path: " ".join(path) or "ctxwatchd")


@each_command
def test_help_explains_each_option_fits_80_columns_and_has_an_example(path, capsys):
    assert run([*path, "--help"]) == 0

    text, command = capsys.readouterr().out, COMMANDS[path]
    assert command.help
    assert all(option.help for option in command.params if isinstance(option, click.Option))
    assert max(map(len, text.partition("Example")[0].splitlines())) <= 80
    assert re.search(rf"Example.*:\n(.*\n)*.*{' '.join(('ctxwatchd', *path))}\b", text)


@each_command
def test_examples_use_only_commands_and_options_that_exist(path):
    examples = re.findall(r"ctxwatchd ([^|>#)}\n]*)", COMMANDS[path].epilog.partition("Example")[2])
    assert examples
    for words in (shlex.split(example.replace('"', "").replace("'", "")) for example in examples):
        command = COMMANDS.get(tuple(words[:2])) or COMMANDS[tuple(words[:1])]
        assert {word for word in words if word.startswith("-")} <= {
            "-",
            *(name for p in command.params for name in p.opts),
        }


@each_command
def test_a_usage_error_exits_with_64(path, capsys):
    assert run([*path, "--no-such-option"]) == 64

    printed = capsys.readouterr()
    assert (printed.out, "--no-such-option" in printed.err) == ("", True)


@pytest.mark.parametrize("name", ["hook", "init", "statusline"])
def test_commands_that_bypass_click_have_help_too(name):
    assert "Example" in ctxwatchd(name, "--help").stdout


@pytest.mark.parametrize("arguments", [(), ("nonsense",), ("init",), ("init", "csh"), ("hooks",)])
def test_the_installed_program_exits_with_64_too(arguments):
    assert "Usage:" in ctxwatchd(*arguments, status=64).stderr
