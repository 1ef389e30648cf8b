"""Calls that went to the background. Their output arrives through later calls, or never."""

from msgspec import Struct, field

from ctxwatchd.events import ToolResult
from ctxwatchd.session.calls import Call
from ctxwatchd.shell.output import shows_success

_MAX_JOBS = 16


class Job(Struct, array_like=True):
    id: str
    call: Call  # that started it
    running: bool = True  # it has not been seen to end
    awaited: bool = False  # the agent has polled it or read its log, or its result has come
    judged: bool = False  # it is known to have failed, passed or hung; a server that printed an error still runs


class Jobs(Struct):
    by_id: dict[str, Job] = field(default_factory=dict)  # finished ones too

    def running(self) -> list[Job]:
        return [job for job in self.by_id.values() if job.running]

    def of_result(self, call: Call | None, result: ToolResult, job_id: str) -> Job | None:
        """The job that a result starts or tells of, brought up to date. Without `call`, it is a job's late result."""
        if call and call.kind != "poll" and result.outcome == "running":
            self.by_id.pop(job_id := job_id or call.id, None)
            job = self.by_id[job_id] = Job(job_id, call)
            if len(self.by_id) > _MAX_JOBS:
                del self.by_id[next(iter(self.by_id))]
            return job
        if not self.by_id:
            return None
        if call is None or call.kind == "poll":
            found = self.by_id.get(call.job if call else job_id)
            if found := found or next((job for job in self.by_id.values() if job.call.id == result.call_id), None):
                found.awaited, found.running = True, found.running and result.outcome == "running"
                found.judged |= not found.running
            return found
        command = call.command
        if command.log and not command.runs:
            for job in self.by_id.values():
                if f"/{job.id}." in command.log:
                    job.awaited, job.judged = True, job.judged or shows_success(result.text)
                    return job
        return None

    def given_up_for(self, call: Call) -> Job | None:
        """The job that this call shows to have hung: it ran the same tests, and was polled but never gave a result."""
        command = call.command
        for job in self.by_id.values() if command.tests and not command.endless else ():
            if job.awaited and not job.judged and job.call.command.action == command.action:
                job.judged = True
                return job
        return None
