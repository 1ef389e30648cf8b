"""What the calls did: files edited, commits, pull requests, commands that worked, and the last few steps."""

from typing import TypeVar

from msgspec import Struct, field

from ctxwatchd.events import Outcome, ToolResult
from ctxwatchd.session.calls import Call
from ctxwatchd.session.moment import Moment
from ctxwatchd.shell.progress import commits_in, pull_request_in
from ctxwatchd.text.clean import clip, one_line

_MAX_FILES = 60
_MAX_READ = 8
_MAX_COMMITS = 10
_MAX_PULL_REQUESTS = 5
_MAX_COMMANDS = 14
_MAX_TRAIL = 4
_MAX_REFUSED = 4
_MAX_COMMAND_CHARS = 240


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
    refused: list[RecentCall] = field(default_factory=list)  # turned down without a reason

    def follow(self, call: Call, outcome: Outcome, step: int) -> None:
        self.trail.append(RecentCall(call, outcome, step))
        del self.trail[:-_MAX_TRAIL]

    def on_refusal(self, call: Call, step: int) -> None:
        others = [old for old in self.refused if old.call.target != call.target]
        self.refused = [*others[1 - _MAX_REFUSED :], RecentCall(call, "refused", step)]

    def on_look(self, call: Call, step: int) -> None:
        if call.kind == "read":
            _renew(self.read, call.target, step, _MAX_READ)

    def on_success(self, call: Call, step: int) -> list[str]:
        """Returns the paths that the call changed."""
        changed = {edit.path: edit.deletes for edit in call.edits if edit.path} if call.edits else {}
        self.refused = self.refused and [old for old in self.refused if old.call.target != call.target]
        if call.kind == "shell":
            if call.command.action not in ("", "git add", "git commit", "git push"):
                command = clip(call.target, _MAX_COMMAND_CHARS)
                known = self.commands.get(command)
                _renew(self.commands, command, KnownCommand(step, known.runs + 1 if known else 1), _MAX_COMMANDS)
            changed |= dict.fromkeys(call.command.written, False)
        if not changed:
            return []
        for path, deleted in changed.items():
            _renew(self.files, path, File(step, deleted, call.subagent), _MAX_FILES)
        return list(changed)

    def on_output(self, call: Call, result: ToolResult, worked: bool, step: int, at: Moment) -> None:
        """A commit stands even if a later part of its command line failed."""
        command = call.command
        if command.commit is not None:
            made = [(commit, one_line(at.quote(subject, 100))) for commit, subject in commits_in(result.text)]
            if not made and worked and result.outcome == "ok" and command.commit:
                made = [("", clip(command.commit, 100))]
            for commit, subject in made[-_MAX_COMMITS:]:
                amended = self.commits[-1:] if command.amends else []
                self.commits = [old for old in self.commits if old not in amended and (not commit or old.id != commit)]
                self.commits = [*self.commits[1 - _MAX_COMMITS :], Commit(commit, subject, step)]
        if command.opens_request and (url := pull_request_in(result.text)):
            _renew(self.pull_requests, at.quote(url, 240), step, _MAX_PULL_REQUESTS)


def _renew(items: dict[str, _Value], key: str, value: _Value, limit: int) -> None:
    items.pop(key, None)
    items[key] = value
    if len(items) > limit:
        del items[next(iter(items))]
