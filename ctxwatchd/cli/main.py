"""The command group. Each module in `cli/commands` is a command, and exports it as `command`."""

import codecs
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

import click

from ctxwatchd import __version__
from ctxwatchd.cli import commands
from ctxwatchd.errors import UserError, explained
from ctxwatchd.text.clean import printable

FAILURE = 1
USAGE_ERROR = 64  # click's own 2 would block an agent's hook
_INTERRUPTED = 130

# Only for the layout of --help. A command that is not named here appears under the last heading.
_HEADINGS = {
    "Start here": ("demo", "setup", "status", "resume", "doctor"),
    "While agents work": ("go", "check", "search", "save", "dismiss", "mute"),
    "Project memory and history": ("show", "remember", "report", "trends", "import"),
    "Settings, and the parts of setup": ("config", "run", "service", "hooks", "tokenizer", "completion"),
}
_PLAINER = dict(zip("—–→▲█░─│└┤▁▂▃▄▅▆▇…“”‘’✓✗·", "-->^#.-|++___oo##.\"\"''+x-", strict=True))
_OTHERS = "Called by shells and agents"


class _OnDemand(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        others = tuple(
            name for name in self.list_commands(ctx) if not any(name in names for names in _HEADINGS.values())
        )
        for heading, names in {**_HEADINGS, _OTHERS: others}.items():
            found = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(10), command.get_short_help_str(200)) for name, command in found if command]
                )

    def list_commands(self, ctx: click.Context) -> list[str]:
        # A trailing underscore lets a command have a keyword's name.
        return sorted(module.name.rstrip("_") for module in iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                command: click.Command = import_module(f"{commands.__name__}.{module.name}").command
                return command
        return None


@click.group(
    "ctxwatchd",
    cls=_OnDemand,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="\b\nExample:\n  ctxwatchd setup",
)
@click.version_option(__version__, prog_name="ctxwatchd", message="%(prog)s %(version)s")
def group() -> None:
    """Watches your coding agents: how full each is, when one needs you, and a note for the next to carry on from.

    Run `setup` once. After that, `status` and `resume` are all that most days need.
    """


def run(arguments: Sequence[str]) -> int:
    if sys.stdout is None:  # the caller closed it
        sys.stdout = io.StringIO()
    codecs.register_error("plainer", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.encoding.lower().startswith("utf"):
            stream.reconfigure(errors="plainer")
    try:
        status = group.main(arguments, prog_name="ctxwatchd", standalone_mode=False)
        sys.stdout.flush()
    except click.UsageError as error:
        error.show()
        return USAGE_ERROR
    except click.ClickException as error:
        error.show()
        return FAILURE
    except click.Abort:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return FAILURE
    except (UserError, OSError) as error:
        click.echo(f"ctxwatchd: {printable(explained(error))}", err=True)
        return FAILURE
    return status if isinstance(status, int) else 0


def _plainer(error: UnicodeError) -> tuple[str, int]:
    """For a terminal that lacks a character, such as one set to Latin-1."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(_PLAINER.get(char, "?") for char in error.object[error.start : error.end]), error.end
