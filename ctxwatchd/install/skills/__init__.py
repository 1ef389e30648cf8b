"""The skills that let an agent run our commands. Each is a template in this folder."""

import json
import re
import shlex
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from ctxwatchd.agents.hooks import HookFormat
from ctxwatchd.errors import UserError
from ctxwatchd.install.hooks.changes import read_text
from ctxwatchd.text.clean import digest

_SUBCOMMANDS = {"ctx": "check", "handoff": "save", "ctx-resume": "resume"}
NAMES = tuple(_SUBCOMMANDS)

_SEAL = "\n<!-- Installed by ctxwatchd, which leaves this file alone once you edit it. {} -->\n"
_SEALED = re.compile(r"\n<!-- Installed by ctxwatchd[^\n]* ([0-9a-f]+) -->\n\Z")


def path_of(folder: Path, name: str) -> Path:
    return folder / "skills" / name / "SKILL.md"


def text_of(name: str, agent: HookFormat, program: Sequence[str]) -> str:
    command = f"{shlex.join(program)} {_SUBCOMMANDS[name]}"
    allowed = f"allowed-tools: {json.dumps([f'Bash({command}:*)'])}\n" if agent.skills_allow_commands else ""
    template = Template((files(__name__) / f"{name}.md").read_text("utf-8"))
    text = template.substitute(command=command, allowed=allowed, session=f" {agent.session_word}".rstrip())
    return text + _SEAL.format(digest(text))


def installed_text(folder: Path, name: str) -> str | None:
    """The skill's file, if it is as some version of ours wrote it."""
    try:
        text = read_text(path_of(folder, name)) or ""
    except UserError:
        return None
    seal = _SEALED.search(text)
    return text if seal and seal[1] == digest(text[: seal.start()]) else None
