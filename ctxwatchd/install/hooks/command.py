"""The command lines in an agent's settings, and how to tell ours again.

Starting Python costs forty times as much as a shell, so after a tool call the shell first looks whether there is
anything to do. Where the program is absent, as in a container that shares the settings, it says nothing.
"""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePath

from ctxwatchd.agents.hooks import HookFormat
from ctxwatchd.storage.layout import CLIENTS, MAIL
from ctxwatchd.storage.paths import state_folder

_PROGRAM = "ctxwatchd"
_SH = ["/bin/sh", "-c"]
_OTHERWISE = " ; exec cat >/dev/null"  # some agents call it an error if their input is not read
# Of the words before `exec`, with each path as a dot.
_GUARDS = re.compile(
    r"(?:test -e \. (?:\|\| test ! -s \. )?&& |true 2>/dev/null > \. ; (?:test -e \. && )?)?test -x \. &&"
)


def hook_command(form: HookFormat, event: str, program: Sequence[str]) -> str:
    mail, client = (shlex.quote(str(state_folder() / name)) for name in (MAIL + form.name, CLIENTS))
    guard = ""
    if event in form.tool_events:
        guard = f"test -e {mail} {f'|| test ! -s {client}/$PPID ' * form.tells_window}&& "
    elif form.tells_window and event == "UserPromptSubmit":
        guard = f"true 2>/dev/null > {client}/$PPID ; test -e {mail} && "
    command = guard + _if_present(program, "hook", form.name)
    return command if form.runs_sh else shlex.join([*_SH, command])


def status_line_command(program: Sequence[str]) -> str:
    return _if_present(program, "statusline")


def program_of(command: object, subcommand: str) -> list[str]:
    """The words that start ctxwatchd, if the command is plainly ours. Empty for a user's command that wraps ours."""
    try:
        words = _unguarded(shlex.split(command)) if isinstance(command, str) else []
    except ValueError:
        return []
    length = 4 if words[1:4] == ["-P", "-m", _PROGRAM] else 1
    program, rest = words[:length], words[length:]
    plain = rest[:1] == [subcommand] and len(rest) <= 2 and all(word.replace("-", "").isalpha() for word in rest)
    return program if plain and PurePath(program[-1]).name == _PROGRAM else []


def _if_present(program: Sequence[str], *arguments: str) -> str:
    return f"test -x {shlex.quote(program[0])} && exec {shlex.join([*program, *arguments])}{_OTHERWISE}"


def _unguarded(words: list[str]) -> list[str]:
    """The first release wrote the bare command."""
    inner = shlex.split(words[2]) if words[:-1] == _SH else words
    ending = _OTHERWISE.split()
    if inner[-len(ending) :] != ending:
        return words
    guard, command = inner[: (start := inner.index("exec"))], inner[start + 1 : -len(ending)]
    shape = " ".join("." if word.startswith("/") or word == _PROGRAM else word for word in guard)
    return command if _GUARDS.fullmatch(shape) else words
