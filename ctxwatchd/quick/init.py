"""`ctxwatchd init SHELL` prints the prompt code. It runs at every start of a shell."""

import os
import sys

from ctxwatchd.storage.layout import PROMPT, state_folder

SHELLS = ("bash", "zsh", "fish")
_USAGE_ERROR = 64
_SCRIPTS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "install", "shells")


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0] not in SHELLS:
        sys.stderr.write(f"Usage: ctxwatchd init {'|'.join(SHELLS)}\nTry 'ctxwatchd init --help' for help.\n")
        return _USAGE_ERROR
    shell = arguments[0]
    with open(os.path.join(_SCRIPTS, f"init.{shell}"), "rb") as file:
        script = file.read()
    path = os.fsencode(_quoted(os.path.join(state_folder(), PROMPT), shell))
    sys.stdout.buffer.write(script.replace(b"@PROMPT_FILE@", path))
    return 0


def _quoted(text: str, shell: str) -> str:
    if shell == "fish":
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return "'" + text.replace("'", "'\"'\"'") + "'"
