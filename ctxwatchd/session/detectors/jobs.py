"""Follows background commands, whose output arrives through later calls, or never."""

from msgspec import Struct, field

from ctxwatchd.events import ToolResult
from ctxwatchd.session.failures.commands import Command
from ctxwatchd.session.observer import Call

_MAX_JOBS = 8


class _Job(Struct, array_like=True):
    id: str
    call: str
    action: str
    awaited: int = 0  # polls that found it still running
    over: bool = False


class Jobs(Struct):
    jobs: list[_Job] = field(default_factory=list)

    def source_of(self, call: Call, command: Command, result: ToolResult) -> str:
        """The job that this result tells of, if any."""
        if call.kind == "shell" and result.outcome == "running" and all(job.call != call.id for job in self.jobs):
            self.jobs = [*self.jobs[1 - _MAX_JOBS :], _Job(result.job[:120] or call.id, call.id, command.action)]
        for job in reversed(self.jobs):
            polled = call.kind == "poll" and call.target == job.id
            if polled or call.id == job.call or (command.log and f"/{job.id}." in command.log):
                job.awaited += polled and result.outcome == "running"
                job.over |= result.outcome != "running"
                return job.id
        return call.target[:120] if call.kind == "poll" else ""

    def abandoned_for(self, command: Command) -> str:
        """A run of these tests that was waited for in vain and is now started again: it hung."""
        for job in self.jobs:
            if job.awaited and not job.over and job.action == command.action and command.tests:
                job.over = True
                return job.id
        return ""
