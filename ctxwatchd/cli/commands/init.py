"""`ctxwatchd init`, for `--help` and completion. `__main__` goes straight to the quick command."""

import click

from ctxwatchd.quick import init

_EXAMPLES = """\b
Examples:
  eval "$(ctxwatchd init bash)"    # in ~/.bashrc
  eval "$(ctxwatchd init zsh)"     # in ~/.zshrc
  ctxwatchd init fish | source     # in ~/.config/fish/config.fish"""


@click.command("init", epilog=_EXAMPLES)
@click.argument("shell", type=click.Choice(init.SHELLS))
def command(shell: str) -> int:
    """Print the shell code that puts the gauge in your prompt.

    It keeps $CTXWATCHD_PROMPT ("ctx 62%") and $CTXWATCHD_PROMPT_COLOR current. Add either to your prompt.
    """
    return init.main([shell])
