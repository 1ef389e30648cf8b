"""The marked block that `setup` adds to a shell's start-up file. No I/O.

The block brings its own leading line break, and takes it away again, so removal restores the file byte for byte.
Only a file that did not exist gets none, which is how removal knows to delete it.
"""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

BEGIN = "# >>> ctxwatchd (`ctxwatchd setup --undo` removes this) >>>"
END = "# <<< ctxwatchd <<<"

_BLOCK = re.compile(rf"(?ms)^{re.escape(BEGIN)}\r?\n.*?^{re.escape(END)}(?:\r?\n|\Z)")
_OWN_LINE = re.compile(r"""(?m)^[^#\n]*ctxwatchd["']? init (?:bash|zsh|fish)""")
_GAUGE = "'${CTXWATCHD_PROMPT_COLOR:+$CTXWATCHD_PROMPT_COLOR }'"

# Each does nothing once the program is uninstalled, and is safe to source twice. Bash's may land in ~/.profile,
# which sh reads too.
_CODE = {
    "bash": f"""\
if [ "${{BASH:+${{PS1-}}}}" ] && [ -x @FILE@ ]; then
    eval "$(@PROGRAM@ init bash)"
    [[ $PS1 == *CTXWATCHD_PROMPT* ]] ||
        PS1={_GAUGE}$PS1
fi""",
    "zsh": f"""\
if [[ -x @FILE@ ]]; then
    eval "$(@PROGRAM@ init zsh)"
    setopt prompt_subst
    [[ $PROMPT == *CTXWATCHD_PROMPT* ]] ||
        PROMPT={_GAUGE}$PROMPT
fi""",
    # conf.d is read before config.fish, so the user's right prompt is known only at the first prompt.
    "fish": """\
if status is-interactive; and test -x @FILE@
    @PROGRAM@ init fish | source
    function _ctxwatchd_attach --on-event fish_prompt
        functions --erase _ctxwatchd_attach
        functions --query _ctxwatchd_right; and return
        functions --query fish_right_prompt
        or function fish_right_prompt; end
        functions --copy fish_right_prompt _ctxwatchd_right
        function fish_right_prompt
            _ctxwatchd_right
            test -n "$CTXWATCHD_PROMPT"
            and echo -n " $CTXWATCHD_PROMPT_COLOR"
        end
    end
end""",
}


class DamagedBlockError(ValueError):
    """One marker is missing, so nobody can tell where our lines end."""


def block_for(shell: str, program: Sequence[str], home: Path) -> str:
    words = [_word(word, shell, home) for word in program]
    code = re.sub("@(FILE|PROGRAM)@", lambda slot: words[0] if slot[1] == "FILE" else " ".join(words), _CODE[shell])
    return f"{BEGIN}\n{code}\n{END}\n"


def with_block(text: str | None, block: str) -> str:
    """A block that is there is renewed where it stands."""
    if text is None:
        return block
    if found := _find(text):
        return text[: found.start()] + block + text[found.end() :]
    return f"{text}\n{block}"


def without_block(text: str) -> str | None:
    """None if the file was made for the block, and holds nothing else."""
    while found := _find(text):
        before, after = text[: found.start()], text[found.end() :]
        if not before and not after:
            return None
        would_join_lines = after and before != "\n" and not before.endswith("\n\n")
        text = (before if would_join_lines else before.removesuffix("\n")) + after
    return text


def has_block(text: str) -> bool:
    return BEGIN in text


def has_own_line(text: str) -> bool:
    """Whether the user has put `ctxwatchd init` there by hand."""
    return bool(_OWN_LINE.search(_BLOCK.sub("", text)))


def _find(text: str) -> re.Match[str] | None:
    found = _BLOCK.search(text)
    if text.count(BEGIN) != text.count(END) or (BEGIN in text and (not found or found[0].count(BEGIN) > 1)):
        raise DamagedBlockError
    return found


def _word(word: str, shell: str, home: Path) -> str:
    """Below the home it starts with `~`, so that the file also works on the user's other machines."""
    start, rest = ("~/", word.removeprefix(f"{home}/")) if word.startswith(f"{home}/") else ("", word)
    return start + shlex.quote(rest.replace("\\", "\\\\") if shell == "fish" else rest)
