"""A tool call as it is kept: redacted and cut."""

import re
from functools import lru_cache

from msgspec import Struct

from ctxwatchd.events import ToolKind
from ctxwatchd.shell.commands import Command, is_log, read_command
from ctxwatchd.shell.runs import Run
from ctxwatchd.text.clean import clip, one_line

SKILLS = ("ctx", "handoff", "ctx-resume")

_SKILL_FILES = tuple(f"/skills/{name}/SKILL.md" for name in SKILLS)
_BRIEF_CHARS = 120
_CACHED_PATHS = 64  # work stays on a few files at a time
_CHANGE_OF_FOLDER = re.compile(r"^cd \S++ && ")
_TEST_FILE = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)[/_.-]|[a-z]Tests?\.")
_NO_COMMAND = Command()


class Edit(Struct, frozen=True, gc=False, array_like=True):
    """A change to a file, with digests in place of the text. `old` is empty when the whole file is written."""

    path: str
    old: str
    new: str
    deletes: bool = False


class Call(Struct, frozen=True, gc=False, array_like=True):
    id: str
    name: str
    kind: ToolKind
    target: str
    digest: str  # of the name and all that was passed; of a shell call, the command alone
    line: int
    request: int  # calls made in parallel share it
    edits: tuple[Edit, ...] = ()
    subagent: bool = False
    job: str = ""  # of a poll, the id of the background job that it reads
    polls: str = ""  # and that job's target
    opaque: bool = False  # no text may be stored, so targets are digests

    @property
    def command_line(self) -> str:
        """Of a shell call, or of the job that a poll reads; otherwise empty."""
        return self.target if self.kind == "shell" else self.polls

    @property
    def command(self) -> Command:
        """Any call as a command. A line is parsed once, and then comes from a cache."""
        kind = self.kind
        if kind == "shell" or kind == "poll":
            line = self.command_line
            if line and not self.opaque:
                return read_command(line)
            return Command((Run(line or self.name),), changes=kind == "shell", opaque=True)
        if kind == "read" and is_log(self.target):
            return Command(log=self.target)
        return Command((Run(self.name),)) if kind == "other" else _NO_COMMAND

    @property
    def is_ours(self) -> bool:
        """Whether it runs a command of ctxwatchd's and no work beside it, or loads one of our skills."""
        if self.kind == "shell":
            return "ctxwatchd" in self.target and bool(self.command.ours) and not self.command.runs
        return self.target in SKILLS or self.target.endswith(_SKILL_FILES)

    @property
    def file_read(self) -> str:
        """The path, if the call is a plain read of one file."""
        return self.target if self.kind == "read" else self.command.printed if self.kind == "shell" else ""

    @property
    def label(self) -> str:
        """The command, or the tool and its target, in one short line."""
        if self.opaque:
            return self.name
        target = short_path(self.target) if self.kind in ("edit", "read") else self.target
        return brief(self.command_line or f"{self.name} {target}")


def brief(command: str) -> str:
    """One short line, fit to stand between backticks."""
    first, _, more = _CHANGE_OF_FOLDER.sub("", command.strip()).partition("\n")
    return clip(one_line(first).replace("`", "'") + (" …" if more else ""), _BRIEF_CHARS)


def short_path(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def is_test_file(path: str) -> bool:
    return _TEST_FILE.search("/".join(path.rsplit("/", 3)[-3:])) is not None


@lru_cache(_CACHED_PATHS)
def file_key(path: str) -> str:
    """The folder and name, so that a relative and an absolute path to one file agree."""
    return "/".join(path.replace("\\", "/").rsplit("/", 2)[-2:])[-80:]
