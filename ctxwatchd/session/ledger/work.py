"""What the calls did: files edited, commits, pull requests, commands that worked, and the last few steps."""

import re
from typing import TypeVar

from msgspec import Struct, field

from ctxwatchd.events import Outcome, ToolResult
from ctxwatchd.session.observer import Call, Moment
from ctxwatchd.shell.commands import read_command
from ctxwatchd.text.clean import clip, one_line

_MAX_FILES = 60
_MAX_READ = 8
_MAX_COMMITS = 10
_MAX_PULL_REQUESTS = 5
_MAX_COMMANDS = 14
_MAX_TRAIL = 4
_MAX_COMMAND_CHARS = 240
_OUTPUT_CHARS = 2_000  # searched at each end of a command's output

_COMMIT = re.compile(r"^\[[^\]\n]{1,120}? ([0-9a-f]{7,12})\] ([^\n]++)", re.MULTILINE)
_COMMIT_COMMAND = re.compile(r"""\bgit (?:-C \S++ )?commit [^\n]{0,60}?-\w?m ?["'](?:\$\(cat <<\S++\s++)?([^\n"]++)""")
_PULL_REQUEST = re.compile(r"https://[\w./-]{1,200}/(?:pull|merge_requests)/\d{1,9}")
_WRITES = re.compile(r"(?:^|[\n;&] ?)(?:cat (?:<< ?\S{1,20}+ )?>>? ?|tee (?:-a )?)([\w./-]{1,200}+)(?=\s)")

_Value = TypeVar("_Value")


class File(Struct, array_like=True):
    step: int
    deleted: bool = False
    by_subagent: bool = False  # these are read from other files, so their place among the commits is not known


class Commit(Struct, array_like=True):
    id: str  # empty if git printed none
    subject: str
    step: int


class KnownCommand(Struct, array_like=True):
    step: int
    runs: int = 1


class RecentCall(Struct, array_like=True):
    call: Call
    outcome: Outcome
    step: int


class Work(Struct):
    files: dict[str, File] = field(default_factory=dict)  # the most recently edited last
    read: dict[str, int] = field(default_factory=dict)
    commits: list[Commit] = field(default_factory=list)
    pull_requests: dict[str, int] = field(default_factory=dict)
    commands: dict[str, KnownCommand] = field(default_factory=dict)
    trail: list[RecentCall] = field(default_factory=list)
    edits: int = 0

    def follow(self, call: Call, outcome: Outcome, step: int) -> None:
        self.trail.append(RecentCall(call, outcome, step))
        del self.trail[:-_MAX_TRAIL]

    def on_look(self, call: Call, step: int) -> None:
        if call.kind == "read":
            _renew(self.read, call.target, step, _MAX_READ)

    def on_success(self, call: Call, step: int) -> list[str]:
        """Returns the paths that the call changed."""
        changed = {edit.path: edit.deletes for edit in call.edits if edit.path} if call.edits else {}
        if call.kind == "shell":
            if read_command(call.target).action not in ("", "git add", "git commit", "git push"):
                command = clip(call.target, _MAX_COMMAND_CHARS)
                known = self.commands.get(command)
                _renew(self.commands, command, KnownCommand(step, known.runs + 1 if known else 1), _MAX_COMMANDS)
            if "cat " in call.target or "tee " in call.target:
                paths = _WRITES.findall(call.target)
                changed |= {path: False for path in paths if not path.startswith(("/tmp/", "/dev/"))}
        if not changed:
            return []
        for path, deleted in changed.items():
            _renew(self.files, path, File(step, deleted, call.subagent), _MAX_FILES)
        self.edits += not call.subagent
        return list(changed)

    def on_output(self, call: Call, result: ToolResult, worked: bool, step: int, at: Moment) -> None:
        """A commit stands even if a later part of its command line failed."""
        command = call.polls or call.target
        if "commit" in command and "git" in command:
            made = [(found[1], one_line(at.quote(found[2], 100))) for found in _COMMIT.finditer(_ends(result.text))]
            if not made and worked and result.outcome == "ok" and (given := _COMMIT_COMMAND.search(command)):
                made = [("", clip(given[1].partition("' ")[0].rstrip("'"), 100))]
            for commit, subject in made[-_MAX_COMMITS:]:
                amended = self.commits[-1:] if "--amend" in command else []
                self.commits = [old for old in self.commits if old not in amended and (not commit or old.id != commit)]
                self.commits = [*self.commits[1 - _MAX_COMMITS :], Commit(commit, subject, step)]
        if "r create" in command and (url := _PULL_REQUEST.search(_ends(result.text))):
            _renew(self.pull_requests, at.quote(url[0], 240), step, _MAX_PULL_REQUESTS)


def _ends(text: str) -> str:
    """Whole lines only, so that no secret is cut before it is redacted."""
    if len(text) <= 2 * _OUTPUT_CHARS:
        return text
    return text[:_OUTPUT_CHARS].rpartition("\n")[0] + "\n" + text[-_OUTPUT_CHARS:].partition("\n")[2]


def _renew(items: dict[str, _Value], key: str, value: _Value, limit: int) -> None:
    items.pop(key, None)
    items[key] = value
    if len(items) > limit:
        del items[next(iter(items))]
