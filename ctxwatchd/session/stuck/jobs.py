"""Follows background commands, whose output arrives through later calls, or never."""

from msgspec import Struct, field

from ctxwatchd.events import ToolResult
from ctxwatchd.session.observer import Call
from ctxwatchd.shell.commands import Command
from ctxwatchd.shell.output import shows_success

_MAX_JOBS = 6
_MAX_ID_CHARS = 120


class Job(Struct, array_like=True):
    id: str
    call: Call  # that started it
    action: str
    awaited: bool = False  # it was looked at while it ran
    over: bool = False


class Jobs(Struct):
    jobs: list[Job] = field(default_factory=list)

    def job_of(self, call: Call, command: Command, result: ToolResult, failed: bool) -> Job | None:
        """The job that this result tells of, if any."""
        running = result.outcome == "running"
        if call.kind == "shell" and running and all(job.call.id != call.id for job in self.jobs):
            self.jobs = [*self.jobs[1 - _MAX_JOBS :], Job(result.job[:_MAX_ID_CHARS] or call.id, call, command.action)]
            return self.jobs[-1]
        for job in reversed(self.jobs):
            if call.id == job.call.id or (call.kind == "poll" and call.target == job.id):
                job.awaited, job.over = True, job.over or failed or not running
                return job
            if command.log and not command.runs and f"/{job.id}." in command.log:
                job.awaited, job.over = True, job.over or failed or shows_success(result.text)
                return job
        return None

    def abandoned_for(self, command: Command) -> Job | None:
        """A run of these tests that was waited for in vain and is now started again: it hung."""
        for job in self.jobs:
            if job.awaited and not job.over and job.action == command.action and command.tests and not command.endless:
                job.over = True
                return job
        return None
