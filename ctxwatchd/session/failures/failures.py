"""The one list of a session's failures. The note shows those that are open, and `stuck` counts the tries at each."""

from copy import copy

from msgspec import Struct, field

from ctxwatchd.events import ToolResult
from ctxwatchd.session.calls import Call, short_path
from ctxwatchd.session.failures.diagnosis import Failure, diagnose, hang_of
from ctxwatchd.session.failures.jobs import Job, Jobs
from ctxwatchd.session.failures.likeness import is_next_file, likeness
from ctxwatchd.session.failures.records import KnownFailure, Meeting, Sighting, Verdict, subject_of
from ctxwatchd.session.failures.settling import is_solved_by, kept, went_well
from ctxwatchd.session.failures.trail import Trail
from ctxwatchd.session.moment import Moment
from ctxwatchd.shell.output import exception_in, shows_success
from ctxwatchd.text.clean import clip, digest

_MAX_FAILURES = 12
_MAX_REMEMBERED = 4  # commands, sources and exceptions of one failure
_MAX_PROMPTS = 200  # as far back as a rewind can reach
_TARGET_CHARS = 240
# A step is a prompt, a reply or a result.
_PASSING_STEPS = 10  # an agent that has worked on for this many steps has found a way round the failure
_CHECK_STEPS = 150  # a check that has not been run again for this long says little about the code
_NOTHING = Verdict()
_PASSED = Verdict(passed=True)


class Failures(Struct):
    known: list[KnownFailure] = field(default_factory=list)  # the one last seen is last
    jobs: Jobs = field(default_factory=Jobs)
    trail: Trail = field(default_factory=Trail)
    step: int = 0
    count: int = 0  # of all failures ever known, which numbers them
    prompts: list[int] = field(default_factory=list)  # the number of calls before each prompt that was not rewound

    def open(self) -> list[KnownFailure]:
        """Failing checks, failures that keep coming, and others that have only just happened. Oldest first."""
        return [known for known in self.known if self._is_open(known)]

    def abandoned(self) -> list[KnownFailure]:
        """What failed more than once, was never seen to work, and was left."""
        left = (known for known in self.known if not (known.checks or known.looks or known.superseded))
        return [known for known in left if known.times > 1 and not self._is_open(known)]

    def on_prompt(self, at: Moment) -> None:
        self.step += 1
        self.prompts = [*self.prompts[1 - _MAX_PROMPTS :], self.trail.calls]
        self._age(at)

    def on_call(self, call: Call, at: Moment) -> Meeting | None:
        """A call can show a failure by itself: tests that are started again, because the last run never ended."""
        command = call.command
        if call.kind != "shell" or not command.runs or command.action == "ssh":
            return None
        self.trail.started = call
        if not (job := self.jobs.given_up_for(call)):
            return None
        hang = hang_of(command.action, at.quote("It had not finished when it was started again", 80))
        return self._meet(job.call, hang, job, at)

    def on_result(self, call: Call, result: ToolResult, job: Job | None, at: Moment) -> Verdict:
        failure = diagnose(call, result, at)
        if call.kind == "plan" or (result.outcome == "refused" and not failure):
            return Verdict(failure)
        self.step += 1
        self.trail.calls += 1
        job, verdict = job if job and job.call.kind == "shell" else None, _NOTHING
        if failure:
            verdict = Verdict(failure, self._meet(call, failure, job, at), passed=False)
        elif result.outcome != "failed":
            verdict = self._on_success(call, result.text, job, at) if result.outcome == "ok" else _NOTHING
            self.trail.record(call)
        if call.kind == "shell" and call.command.waits:
            self.trail.waited = self.trail.calls
        self._age(at)
        return verdict

    def on_rewind(self, prompts: int) -> None:
        if withdrawn := self.prompts[-prompts:] if prompts > 0 else []:
            self.known = [known for known in self.known if known.last_call <= withdrawn[0]]
            del self.prompts[-prompts:]
        self.trail = Trail(self.trail.calls)

    def _is_open(self, known: KnownFailure) -> bool:
        if known.superseded:
            return False
        if known.persistent and known.recent:
            return True
        steps = _CHECK_STEPS if known.checks and not known.doubtful else _PASSING_STEPS
        return not known.looks and self.step - known.last_step <= steps

    def _age(self, at: Moment) -> None:
        rules = at.settings.stuck
        for known in self.known:
            if known.recent:
                calls, turns = self.trail.calls - known.last_call, at.turn - known.last_turn
                known.recent = calls <= rules.moved_on_calls and turns < rules.moved_on_turns

    def _on_success(self, call: Call, output: str, job: Job | None, at: Moment) -> Verdict:
        command = call.command
        origin = job.call if job and call.kind != "poll" else None
        if not job and command.log and not command.runs:
            origin = self.trail.writer_of(command.log)
        if origin:
            # A log may be only half written, and the notice of a job's end holds none of its output.
            if (command.masked or not command.runs) and not shows_success(output):
                return _NOTHING
            command = origin.command
        passed = went_well(command, output, changed=True) or None
        if not self.known:
            return _PASSED if passed else _NOTHING
        subject, solved = subject_of(call), []
        for known in self.known:
            if known.subject or subject:
                is_scripted = (
                    known.subject.startswith("edit ") and command.changes and short_path(known.target) in call.target
                )
                if known.subject == subject or is_scripted:
                    solved.append(known)
            elif is_solved_by(known, command.runs):
                if went_well(command, output, changed=bool(self.trail.since(known.last_call, ""))):
                    solved.append(known)
                else:
                    known.doubtful = bool(known.checks)
                    at.explain(call, "not solved", "a pipe or a filter may hide the failure", known.error)
            elif not known.checks.keys().isdisjoint(command.checks):
                known.doubtful = True
                known.green = (*known.green[-1:], *map(kept, command.runs[-1:])) if passed else known.green
                at.explain(call, "not solved", "this run may not cover the one that failed", known.error)
            # The same tool has worked with other arguments, so the agent has most likely found its way.
            is_same_tool = (
                known.tool == call.name and call.kind != "edit" if subject else known.action == command.action
            )
            known.superseded |= is_same_tool and not (known.checks or known.persistent)
        for known in solved:
            self.known.remove(known)
            if known.recent or self._is_open(known):
                at.explain(call, "solved", "it went well, and covers the call that failed", known.error)
        return Verdict(passed=passed, solved=tuple(solved))

    def _meet(self, call: Call, failure: Failure, job: Job | None, at: Moment) -> Meeting:
        new, trail = self._traced(call, failure, job), self.trail
        recent = (known for known in reversed(self.known) if known.recent)
        ranked = ((likeness(known, new, trail.since(known.last_call, new.action)), known) for known in recent)
        alike, known = max(ranked, key=lambda pair: pair[0], default=(0, None))
        if known and alike:
            self.known.remove(known)
        if known and alike and not is_next_file(known, new, trail.since(known.last_call, new.action)):
            before = copy(known)
        else:
            self.count += 1
            known = KnownFailure(
                self.count, failure.signature, subject_of(call), failure.hang, failure.vague, trail.calls
            )
            before = None
        _note_failure(known, new)
        _note_call(known, new, self, at)
        for other in self.known:
            other.displaced += bool(new.runs) and other.runs[-1:] == new.runs[-1:]
            other.superseded |= _stands_for(known, other)
        if len(self.known) >= _MAX_FAILURES:
            self.known.remove(min(self.known, key=self._worth_keeping))
        self.known.append(known)
        return Meeting(new, known, before, alike)

    def _worth_keeping(self, known: KnownFailure) -> tuple[bool, bool, int]:
        return known.recent and known.times > 1, self._is_open(known) or known.times > 1, known.last_call

    def _traced(self, call: Call, failure: Failure, job: Job | None) -> Sighting:
        """Traces a failure that was read from a job or a log back to the command that met it."""
        command = call.command
        origin, source = job.call if job else call, job.id if job else call.job
        if job:
            job.judged = True
        elif command.log and not command.runs:
            last, rewritten = self.trail.started, self.trail.writer_of(command.log) is not None
            # An old error stays in a log, so reading it again gives the same source, unless a command rewrote the log.
            source = digest(command.log + failure.instance + (last.id if last and rewritten else ""))
            origin = last if last and (rewritten or command.log.endswith(".output")) else call
        return Sighting(call, origin, failure, source, tuple(map(kept, origin.command.runs)))


def _stands_for(new: KnownFailure, old: KnownFailure) -> bool:
    if new.signature == old.signature or (new.target, new.tool) == (old.target, old.tool):
        return True
    if new.subject or old.subject:
        return new.subject == old.subject
    return new.runs[-1:] == old.runs[-1:] if new.checks or old.checks else new.action == old.action


def _note_failure(known: KnownFailure, new: Sighting) -> None:
    failure = new.failure
    known.size, known.displaced, known.superseded, known.doubtful = failure.size or known.size, 0, False, False
    known.green = ()
    if failure.test_marks and (raised := exception_in(failure.excerpt)) and raised not in known.exceptions:
        known.exceptions = (*known.exceptions, raised)[-_MAX_REMEMBERED:]
    if failure.vague and not known.vague:
        return
    known.vague = failure.vague
    known.test_marks = failure.test_marks or known.test_marks
    known.error_marks = failure.error_marks or known.error_marks
    if known.signature != failure.signature and known.signature in failure.error_marks:
        return  # a new error comes first in the output, but the known one is still there, so it keeps its description
    known.tests, known.place = failure.tests or known.tests, failure.place or known.place
    if failure.error_marks or not known.error_marks:
        known.error = failure.excerpt
    if not known.persistent and (failure.test_marks or not known.test_marks):
        known.signature = failure.signature


def _note_call(known: KnownFailure, new: Sighting, failures: Failures, at: Moment) -> None:
    origin, known.line = new.origin, at.line
    known.times += not (new.source and new.source in known.sources)
    known.last_call, known.last_turn, known.last_step, known.edits = (
        failures.trail.calls,
        at.turn,
        failures.step,
        at.edits,
    )
    known.tool, known.target = (
        "" if origin.command_line else origin.name,
        clip(origin.polls or origin.target, _TARGET_CHARS),
    )
    known.looks = origin.kind in ("read", "search") or (origin.kind == "shell" and not new.runs)
    known.barred = new.failure.barred
    checks = {} if known.barred else origin.command.checks
    known.checks = {kind: clip(text, _TARGET_CHARS) for kind, text in checks.items()}
    if new.runs:
        forms = dict.fromkeys((*known.earlier, *known.runs[-1:]))
        known.earlier = tuple(run for run in forms if run != new.runs[-1] and run.action != "ssh")[-_MAX_REMEMBERED:]
        known.runs = new.runs[-_MAX_REMEMBERED:]
    if new.source and new.source not in known.sources:
        known.sources = (*known.sources, new.source)[-_MAX_REMEMBERED:]
