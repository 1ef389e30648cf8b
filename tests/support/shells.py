"""Real interactive shells on a pseudo-terminal, with the prompt code installed as a user would."""

import os
import pty
import select
import shlex
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.programs import CTXWATCHD, PATIENCE_SECONDS, require

SHELLS = ("bash", "zsh", "fish")
INIT = {
    "bash": f'eval "$({shlex.quote(CTXWATCHD)} init bash)"',
    "zsh": f'eval "$({shlex.quote(CTXWATCHD)} init zsh)"',
    "fish": f"{shlex.quote(CTXWATCHD)} init fish | source",
}

_BEGIN, _END = b"<prompt:", b":prompt>"
_PROMPTS = {
    "bash": "PS1='<prompt:${CTXWATCHD_PROMPT-}:prompt>'",
    "zsh": "setopt prompt_subst no_prompt_percent no_prompt_sp no_zle; PS1='<prompt:${CTXWATCHD_PROMPT-}:prompt>'",
    "fish": "set fish_greeting; function fish_prompt; end\n"
    # fish redraws its prompt at will, and asks the terminal questions; this is printed once, after our hook.
    'function show --on-event fish_prompt; printf "<prompt:%s:prompt>" "$CTXWATCHD_PROMPT"; end',
}
_FISH_QUERY, _FISH_ANSWER = b"\x1b[0c", b"\x1b[?62c"  # fish 4 waits for a terminal to name itself


class Shell:
    """`prompt` is `$CTXWATCHD_PROMPT` at the latest prompt, and `output` is what came before that."""

    def __init__(self, terminal, pid):
        self._terminal, self.pid = terminal, pid
        self._await_prompt()

    def run(self, line=""):
        """Types a line, and gives the value at the next prompt."""
        os.write(self._terminal, os.fsencode(f"{line}\n"))
        return self._await_prompt()

    def value(self, expression):
        """What a double-quoted expression expands to."""
        self.run(f'printf "<%s:%s:%s>" value "{expression}" value')
        return self.output.rpartition("<value:")[2].partition(":value>")[0]

    def _await_prompt(self):
        seen = b""
        while _END not in seen:
            assert select.select([self._terminal], [], [], PATIENCE_SECONDS)[0], f"no prompt after {seen!r}"
            seen += (piece := os.read(self._terminal, 65536))
            if _FISH_QUERY in piece:
                os.write(self._terminal, _FISH_ANSWER)
        output, _, prompt = seen.partition(_END)[0].rpartition(_BEGIN)
        self.output, self.prompt = output.decode(errors="replace"), prompt.decode()
        return self.prompt


def shell_command(name, folder, startup):
    """The command line of an interactive shell that reads only `startup`, which is kept in `folder`."""
    file = Path(folder, ".zshrc" if name == "zsh" else "startup")
    file.write_text(f"{startup}\n")
    # Without this folder, fish starts a long job in the background that reads every manual page.
    Path(os.environ["HOME"], ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
    return {
        "bash": [require(name), "--rcfile", str(file), "-i"],
        "zsh": ["env", f"ZDOTDIR={folder}", require(name), "--no-globalrcs", "-i"],
        "fish": [require(name), "--no-config", "--private", "-C", f"source {shlex.quote(str(file))}", "-i"],
    }[name]


@contextmanager
def interactive(name, cwd, *, before="", after=""):
    """`before` and `after` are start-up code on either side of the `init` line."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="shell-"))
        no_editing = "set +o emacs" if name == "bash" else ""
        command = shell_command(name, folder, "\n".join([no_editing, before, INIT[name], after, _PROMPTS[name]]))
        ours, theirs = pty.openpty()
        stack.callback(os.close, ours)
        process = subprocess.Popen(
            # Opening the terminal makes it the new session's controlling one, which fish insists on.
            ["sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(theirs), *command],
            cwd=cwd,
            env={**os.environ, "PWD": str(cwd), "TERM": "xterm", "LANG": "C.UTF-8", "HISTFILE": os.devnull},
            start_new_session=True,
        )
        stack.callback(os.close, theirs)
        stack.callback(process.wait)
        stack.callback(process.kill)
        yield Shell(ours, process.pid)


def prompt_in(shell, cwd):
    """The value of `$CTXWATCHD_PROMPT` that the real prompt hook leaves in `cwd`."""
    with interactive(shell, cwd) as running:
        return running.run("CTXWATCHD_PROMPT=stale" if shell != "fish" else "set CTXWATCHD_PROMPT stale")
