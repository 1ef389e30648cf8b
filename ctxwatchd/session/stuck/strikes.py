"""Counts the tries at each open problem."""

from msgspec import Struct, field
from msgspec.structs import replace

from ctxwatchd.session.failures import Diagnosis
from ctxwatchd.session.observer import Call, Moment, command_of
from ctxwatchd.session.stuck.bystanders import commits_over, is_new_task, is_next_file, is_optional_check
from ctxwatchd.session.stuck.episodes import Attempt
from ctxwatchd.session.stuck.jobs import Job
from ctxwatchd.session.stuck.problems import (
    STRIKE,
    Problem,
    Try,
    drift_of,
    exception_in,
    is_solved_by,
    kept,
    likeness,
    went_well,
    worth,
)
from ctxwatchd.session.stuck.remarks import intent_in, theory_in
from ctxwatchd.session.stuck.trail import Trail, edited_in, name_of, ran_in
from ctxwatchd.shell.commands import Command, is_log
from ctxwatchd.text.clean import clip, digest

_MAX_PROBLEMS = 6  # an agent works on one or two; the rest are passing errors
_MAX_ATTEMPTS = 5
_MAX_REMEMBERED = 4  # commands and sources of one problem
_RESULT_CHARS = 160
_LEAD_IN_CALLS = 3  # edits this shortly before a first failure belong to its attempt


class Strikes(Struct):
    problems: list[Problem] = field(default_factory=list)  # the one last seen is last

    def on_failure(self, new: Try, trail: Trail, at: Moment) -> Problem:
        """The problem that this failure belongs to, brought up to date."""
        ranked = ((likeness(problem, new, trail), problem) for problem in reversed(self.problems))
        alike, problem = max(ranked, key=lambda pair: pair[0], default=(0, None))
        if problem and alike and _has_gone_on(problem, new, trail):
            self.problems.remove(problem)
            problem = None
        if problem is None or not alike:
            failure = new.failure
            problem = Problem(failure.signature, _subject_of(new.call), failure.hang, failure.vague, trail.calls)
            _add_attempt(problem, new, trail, at)
        else:
            self.problems.remove(problem)
            _count(problem, alike, new, trail, at)
        for other in self.problems:
            other.displaced += bool(new.runs) and other.runs[-1:] == new.runs[-1:]
        _remember_failure(problem, new)
        _remember_call(problem, new, trail, at)
        if len(self.problems) >= _MAX_PROBLEMS:
            self.problems.remove(min(self.problems, key=lambda old: (old.count > 1, old.last_call)))
        self.problems.append(problem)
        return problem

    def on_prompt(self, text: str) -> None:
        for problem in self.problems:
            if _can_be_lived_with(problem):
                turns_away = is_new_task(text, " ".join((*problem.tests, problem.error)))
                if turns_away is not None:
                    _tolerate(problem, turns_away)

    def on_success(self, call: Call, command: Command, output: str, trail: Trail) -> list[Problem]:
        """Removes and returns the problems that this call shows to be solved."""
        subject, solved = _subject_of(call), []
        for problem in self.problems:
            if problem.subject or subject:
                if problem.subject == subject:
                    solved.append(problem)
            elif is_solved_by(problem, command.runs) and went_well(
                command, output, bool(trail.since(problem.last_call, ""))
            ):
                solved.append(problem)
        for problem in solved:
            self.problems.remove(problem)
        return solved


def try_of(call: Call, command: Command, failure: Diagnosis, job: Job | None, trail: Trail, at: Moment) -> Try:
    """Traces a failure that was read from a job or a log back to the command that met it."""
    origin, source = job.call if job else call, job.id if job else call.target if call.kind == "poll" else ""
    if not job and command.log and not command.runs:
        last = trail.started
        rewritten = trail.writer_of(command.log) is not None
        # An old error stays in a log, and is no news when it is read again.
        source = digest(command.log + failure.instance + (last.id if last and rewritten else ""))
        origin = last if last and (rewritten or command.log.endswith(".output")) else call
    runs = tuple(map(kept, command_of(origin, at).runs))
    return Try(call, command, failure, source, runs, name_of(origin, at))


def _subject_of(call: Call) -> str:
    if call.kind in ("shell", "poll") or (call.kind == "read" and is_log(call.target)):
        return ""
    return call.name if call.kind == "other" else f"{call.kind} {call.target[-200:]}"


def _has_gone_on(problem: Problem, new: Try, trail: Trail) -> bool:
    if problem.alert or problem.test_marks or not (problem.runs and new.runs) or problem.runs[-1] == new.runs[-1]:
        return False
    return is_next_file(problem.runs[-1], new.runs[-1], trail.since(problem.last_call, new.action))


def _can_be_lived_with(problem: Problem) -> bool:
    """A red test or a linter's complaint stops no other work, unlike a broken build or a dead connection."""
    return not (problem.alert or problem.hang) and (bool(problem.test_marks) or is_optional_check(problem.action))


def _tolerate(problem: Problem, tolerated: bool) -> None:
    problem.tolerated = tolerated
    if tolerated:
        problem.points, problem.owed = STRIKE, 0


def _count(problem: Problem, alike: int, new: Try, trail: Trail, at: Moment) -> None:
    changes = trail.since(problem.last_call, new.action)
    if changes and commits_over(changes) and _can_be_lived_with(problem):
        _tolerate(problem, True)
    points = worth(problem, new, changes, trail.waited > problem.last_call)
    # A measure that has moved may be headway. Twice the same way, it is; back again, it is not.
    drift = drift_of(problem, new)
    gains = bool(drift) and drift == problem.drift
    if drift and not problem.drift:
        points = 0
    problem.drift = drift or problem.drift
    if changes:
        problem.digests, problem.owed = [], 0
    if gains or (0 < new.failure.size < problem.smallest and (points or changes)):
        problem.points, problem.owed = STRIKE, 0
    elif points:
        problem.points += min(points, alike)
        problem.owed = max(points - alike, 0) if new.failure.vague else 0
    else:
        if alike == STRIKE and not new.failure.vague:
            problem.points, problem.owed = problem.points + problem.owed, 0
        if not changes and not new.failure.vague:
            problem.attempts[-1] = replace(problem.attempts[-1], result=clip(new.failure.excerpt, _RESULT_CHARS))
        return
    problem.count += 1
    theories = (theory_in(reply) for number, reply in reversed(trail.replies) if number >= problem.first_call)
    problem.hypothesis = next(filter(None, theories), problem.hypothesis)
    _add_attempt(problem, new, trail, at)


def _add_attempt(problem: Problem, new: Try, trail: Trail, at: Moment) -> None:
    first = not problem.attempts
    moves = trail.since(trail.calls - _LEAD_IN_CALLS if first else problem.last_call, new.action)
    moves = moves if at.settings.privacy.store_text else []
    attempt = Attempt(
        line=at.line,
        call=new.name,
        result=clip(new.failure.excerpt, _RESULT_CHARS),
        intent="" if first else intent_in(next((move.intent for move in reversed(moves) if move.intent), "")),
        edited=edited_in(moves),
        ran=() if first else ran_in(moves),
    )
    problem.attempts.append(attempt)
    if len(problem.attempts) > _MAX_ATTEMPTS:
        del problem.attempts[1]


def _remember_failure(problem: Problem, new: Try) -> None:
    failure = new.failure
    if failure.size:
        problem.size, problem.smallest = failure.size, min(problem.smallest or failure.size, failure.size)
    problem.passed, problem.figures, problem.displaced = failure.passed, failure.figures, 0
    if failure.test_marks and (raised := exception_in(failure.excerpt)) and raised not in problem.exceptions:
        problem.exceptions = [*problem.exceptions, raised][-_MAX_REMEMBERED:]
    if failure.vague and not problem.vague:
        return
    problem.vague = failure.vague
    problem.test_marks = failure.test_marks or problem.test_marks
    problem.error_marks = failure.error_marks or problem.error_marks
    if problem.signature != failure.signature and problem.signature in failure.error_marks:
        return  # a new error leads the output, but the problem is the one that has stayed
    problem.tests, problem.place = failure.tests or problem.tests, failure.place or problem.place
    if failure.error_marks or not problem.error_marks:
        problem.error = failure.excerpt
    if not problem.alert and (failure.test_marks or not problem.test_marks):
        problem.signature = failure.signature


def _remember_call(problem: Problem, new: Try, trail: Trail, at: Moment) -> None:
    problem.request, problem.last_call, problem.last_turn = new.call.request, trail.calls, at.turn
    if new.runs:
        forms = dict.fromkeys((*problem.earlier, *problem.runs[-1:]))
        problem.earlier = [run for run in forms if run != new.runs[-1] and run.action != "ssh"][-_MAX_REMEMBERED:]
        problem.runs = new.runs[-_MAX_REMEMBERED:]
    problem.setup = new.command.setup
    problem.digests = [*problem.digests, new.call.digest][-_MAX_REMEMBERED:]
    if new.source and new.source not in problem.sources:
        problem.sources = [*problem.sources, new.source][-_MAX_REMEMBERED:]
