"""`ctxwatchd completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}
_EXAMPLES = """\b
Examples:
  ctxwatchd completion bash >> ~/.bashrc
  ctxwatchd completion zsh >> ~/.zshrc    # below compinit
  ctxwatchd completion fish >> ~/.config/fish/config.fish"""


@click.command("completion", epilog=_EXAMPLES)
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the shell code that completes commands and options.

    It asks ctxwatchd at each Tab, so a saved copy stays current.
    """
    click.echo(_SHELLS[shell](context.find_root().command, {}, "ctxwatchd", "_CTXWATCHD_COMPLETE").source())
