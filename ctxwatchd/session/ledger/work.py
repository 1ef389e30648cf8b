"""What the calls did: files edited, commits, pull requests, stashes, ways round the machine, and the last few calls."""

from typing import TypeVar

from msgspec import Struct, field

from ctxwatchd.events import Outcome, ToolResult
from ctxwatchd.session.calls import Call
from ctxwatchd.session.failures.records import Verdict
from ctxwatchd.session.moment import Moment
from ctxwatchd.shell import programs
from ctxwatchd.shell.absence import blames_the_machine
from ctxwatchd.shell.commands import Command
from ctxwatchd.shell.progress import commits_in, discarded_by, pull_request_in, stashes_left
from ctxwatchd.shell.syntax import split
from ctxwatchd.text.clean import clip, one_line

_MAX_FILES = 60
_MAX_READ = 8
_MAX_COMMITS = 10
_MAX_PULL_REQUESTS = 5
_MAX_TRAIL = 4
_MAX_ACTS = 4
_ROUTINE = ("mkdir", "chmod", "touch")
_MAX_REFUSED = 4
_MAX_REPORT_CHARS = 1_200
_MAX_DETOURS = 4
_DETOUR_STEPS = 12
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

    @property
    def name(self) -> str:
        return f"{self.id} {self.subject}".strip()


class RecentCall(Struct, array_like=True):
    call: Call
    outcome: Outcome
    step: int


class Detour(Struct, array_like=True):
    """A command that fails on this machine, and one that does the same and works, once that is found."""

    failed: Call
    error: str
    step: int
    worked: Call | None = None


class Report(Struct, array_like=True):
    """What a subagent answered."""

    errand: str
    text: str
    step: int


class Work(Struct):
    files: dict[str, File] = field(default_factory=dict)  # the most recently edited last
    read: dict[str, int] = field(default_factory=dict)
    commits: list[Commit] = field(default_factory=list)
    commit_count: int = 0
    pull_requests: dict[str, int] = field(default_factory=dict)
    trail: list[RecentCall] = field(default_factory=list)
    refused: list[RecentCall] = field(default_factory=list)  # turned down without a reason
    acts: list[RecentCall] = field(default_factory=list)  # the last commands that changed something
    report: Report | None = None  # the latest
    detours: list[Detour] = field(default_factory=list)
    stashes: int = 0  # made here, and not popped
    killed: int = 0  # the line of the last command that killed processes

    def on_result(self, call: Call, result: ToolResult, verdict: Verdict, step: int, at: Moment) -> list[str]:
        """Returns the paths that the call changed."""
        failure, command = verdict.failure, call.command
        worked = failure is None and result.outcome in ("ok", "unknown")
        self.trail = [*self.trail[1 - _MAX_TRAIL :], RecentCall(call, "failed" if failure else result.outcome, step)]
        if result.outcome == "refused":
            if call.kind in ("shell", "edit") and not result.user_text:
                others = [old for old in self.refused if old.call.target != call.target]
                self.refused = [*others[1 - _MAX_REFUSED :], self.trail[-1]]
            return []
        if call.kind == "read" and worked:
            _renew(self.read, call.target, step, _MAX_READ)
        if call.kind == "delegate" and result.outcome == "ok" and result.text.strip():
            self.report = Report(call.target, at.quote(result.text, _MAX_REPORT_CHARS), step)
        if call.command_line and (failure or result.outcome != "running"):
            self._on_output(call, result, worked, step, at)
        if call.kind == "shell":
            self._look_for_a_detour(call, verdict, step)
            is_told = command.checks or command.written or command.commit is not None or command.action in _ROUTINE
            if worked and command.changes and not (is_told or command.masked):
                others = [old for old in self.acts if old.call.target != call.target]
                self.acts = [*others[1 - _MAX_ACTS :], self.trail[-1]]
            self.killed = at.line if command.kills else self.killed
            self.stashes = max(0, self.stashes + stashes_left(command, result.text, worked))
        return self.on_success(call, step) if worked else []

    def withdraw(self, step: int) -> None:
        self.trail, self.refused = [], [old for old in self.refused if old.step < step]

    def _look_for_a_detour(self, call: Call, verdict: Verdict, step: int) -> None:
        command, failure = call.command, verdict.failure
        if failure and command.runs and not failure.tests and blames_the_machine(failure.excerpt):
            known = [old for old in self.detours if old.failed.command.action == command.action]
            if not any(old.worked for old in known):
                others = [old for old in self.detours if old not in known and old.error != failure.excerpt]
                self.detours = [*others[1 - _MAX_DETOURS :], Detour(call, failure.excerpt, step)]
        elif verdict.passed and command.runs:
            for old in [old for old in self.detours if _does_the_same(old.failed.command, command)]:
                if _manner(call) == _manner(old.failed):  # something was installed or started meanwhile
                    self.detours.remove(old)
                elif not old.worked and step - old.step <= _DETOUR_STEPS:
                    old.worked = call

    def on_success(self, call: Call, step: int) -> list[str]:
        """Returns the paths that the call changed."""
        changed = {edit.path: edit.deletes for edit in call.edits if edit.path} if call.edits else {}
        self.refused = self.refused and [old for old in self.refused if old.call.target != call.target]
        if call.kind == "shell":
            for name in discarded_by(call.target) if self.files else ():
                self.files = {path: file for path, file in self.files.items() if not f"/{path}".endswith(f"/{name}")}
            changed |= dict.fromkeys(call.command.written, False)
        if not changed:
            return []
        for path, deleted in changed.items():
            _renew(self.files, path, File(step, deleted, call.subagent), _MAX_FILES)
        return list(changed)

    def _on_output(self, call: Call, result: ToolResult, worked: bool, step: int, at: Moment) -> None:
        """A commit stands even if a later part of its command line failed."""
        command = call.command
        is_scratch = "cd " in call.target and any(run.action == "git init" for run in command.runs)
        if command.commit is not None and not is_scratch:
            made = [(commit, one_line(at.quote(subject, 100))) for commit, subject in commits_in(result.text)]
            if not made and worked and result.outcome == "ok" and command.commit:
                made = [("", clip(command.commit, 100))]
            for commit, subject in made[-_MAX_COMMITS:]:
                amended, known = self.commits[-1:] if command.amends else [], len(self.commits)
                self.commits = [old for old in self.commits if old not in amended and (not commit or old.id != commit)]
                self.commit_count += 1 - (known - len(self.commits))
                self.commits = [*self.commits[1 - _MAX_COMMITS :], Commit(commit, subject, step)]
        if command.opens_request and (url := pull_request_in(result.text)):
            _renew(self.pull_requests, at.quote(url, 240), step, _MAX_PULL_REQUESTS)


def _does_the_same(one: Command, other: Command) -> bool:
    first, second = one.runs[-1], other.runs[-1]
    if first.action.replace("-", " ") == second.action.replace("-", " "):
        return True
    verbs = [run.action.partition(" ")[2] for run in (first, second)]
    is_alike = bool(first.kind and first.kind == second.kind) or verbs[0] == verbs[1] != ""
    languages = {programs.LANGUAGES.get(run.program) for run in (first, second)} - {None}
    return is_alike and len(languages) < 2


def _manner(call: Call) -> list[str]:
    """How a line starts its program: the variables, the launchers and the program's path."""
    program = call.command.runs[-1].program
    own = next((one.words for one in reversed(split(call.target)) if any(program in word for word in one.words)), [])
    return own[: next((index for index, word in enumerate(own) if program in word and "=" not in word), 0) + 1]


def _renew(items: dict[str, _Value], key: str, value: _Value, limit: int) -> None:
    items.pop(key, None)
    items[key] = value
    if len(items) > limit:
        del items[next(iter(items))]
