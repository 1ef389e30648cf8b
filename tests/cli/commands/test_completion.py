import os
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import CTXWATCHD, require

# zsh completes only inside its line editor, so the function that takes the matches is replaced.
_ASK = {
    "bash": 'eval "$(ctxwatchd completion bash)"; COMP_WORDS=(ctxwatchd service un); COMP_CWORD=2\n'
    '_ctxwatchd_completion ctxwatchd; echo "${COMPREPLY[@]}"',
    "zsh": 'autoload compinit; compinit -u -D; eval "$(ctxwatchd completion zsh)"; compadd() { print ${(P)@[-1]} }\n'
    "words=(ctxwatchd service un); CURRENT=3; $_comps[ctxwatchd]; true",
    "fish": "ctxwatchd completion fish | source; complete --do-complete 'ctxwatchd service un'",
}


@pytest.mark.parametrize("shell", _ASK)
def test_each_shell_completes_a_commands_argument(shell, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(CTXWATCHD).parent}{os.pathsep}{os.environ['PATH']}")

    assert subprocess.check_output([require(shell), "-c", _ASK[shell]], text=True) == "uninstall\n"
