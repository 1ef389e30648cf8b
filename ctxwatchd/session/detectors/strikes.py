"""Counts the tries at each open problem."""

from msgspec import Struct, field

from ctxwatchd.session.detectors.episodes import Attempt
from ctxwatchd.session.detectors.problems import Likeness, Problem, Try, is_solved_by, kept, likeness, worth
from ctxwatchd.session.detectors.trail import Trail, edited_in, name_of, ran_in
from ctxwatchd.session.failures.commands import Command, read_command
from ctxwatchd.session.observer import Call, Moment
from ctxwatchd.text.clean import clip

_MAX_PROBLEMS = 6  # an agent works on one or two; the rest are passing errors
_MAX_ATTEMPTS = 5
_MAX_REMEMBERED = 4  # commands and sources of one problem
_RESULT_CHARS = 160


class Strikes(Struct):
    problems: list[Problem] = field(default_factory=list)  # the one last seen is last

    def on_failure(self, new: Try, trail: Trail, at: Moment) -> Problem:
        """The problem that this failure belongs to, brought up to date."""
        problem, alike = self._match(new)
        for other in self.problems:
            if (
                other is not problem
                and other.runs
                and new.command.runs
                and other.runs[-1] == kept(new.command.runs[-1])
            ):
                other.displaced += 1
        if problem is None:
            failure = new.failure
            problem = Problem(failure.signature, (), (), failure.size, subject_of(new.call), failure.hang)
            _add_attempt(problem, new, trail, at)
        else:
            self.problems.remove(problem)
            _count(problem, alike, new, trail, at)
        _remember(problem, new, trail, at)
        if len(self.problems) >= _MAX_PROBLEMS:
            self.problems.remove(min(self.problems, key=lambda old: (old.strikes > 1 or old.alert > 0, old.last_call)))
        self.problems.append(problem)
        return problem

    def on_success(self, call: Call, command: Command, trail: Trail) -> list[Problem]:
        """Removes and returns the problems that this call shows to be solved."""
        subject = subject_of(call)
        solved = [
            problem
            for problem in self.problems
            if (
                problem.subject == subject
                if problem.subject
                else command.runs and is_solved_by(problem, command, bool(trail.since(problem.last_call, "")))
            )
        ]
        for problem in solved:
            self.problems.remove(problem)
        return solved

    def _match(self, new: Try) -> tuple[Problem | None, Likeness]:
        best: tuple[Problem | None, Likeness] = (None, Likeness.OTHER)
        for problem in reversed(self.problems):
            if (alike := likeness(problem, new.failure)).value > best[1].value:
                best = (problem, alike)
        return best


def subject_of(call: Call) -> str:
    if call.kind in ("shell", "poll") or call.target.endswith((".output", ".log")):
        return ""
    return call.name if call.kind == "other" else f"{call.kind} {call.target[-200:]}"


def _count(problem: Problem, alike: Likeness, new: Try, trail: Trail, at: Moment) -> None:
    changes = trail.since(problem.last_call, new.command.action or read_command(trail.started).action)
    share = worth(problem, new, changes, trail.waited > problem.last_call)
    if changes:
        problem.digests = []
    if not share:
        problem.smallest = min(problem.smallest, new.failure.size)
        return
    problem.count += 1
    if new.failure.size < problem.smallest:
        problem.smallest, problem.strikes = new.failure.size, 1
    else:
        problem.strikes += min(share, alike.value)
    _add_attempt(problem, new, trail, at)


def _add_attempt(problem: Problem, new: Try, trail: Trail, at: Moment) -> None:
    first = not problem.attempts
    steps = trail.since(trail.calls - 3 if first else problem.last_call, new.command.action)
    reads_log = new.command.log and not new.command.runs and trail.started
    call = name_of(new.call) if not reads_log else clip(trail.started.partition("\n")[0], _RESULT_CHARS)
    attempt = Attempt(
        line=at.line,
        call=call if at.settings.privacy.store_text else new.call.name,
        result=clip(new.failure.excerpt, _RESULT_CHARS),
        intent=trail.said if not first and trail.said_at >= problem.last_call else "",
        edited=edited_in(steps) if at.settings.privacy.store_text else (),
        ran=tuple(ran for ran in ran_in(steps) if ran != call) if at.settings.privacy.store_text and not first else (),
    )
    problem.attempts.append(attempt)
    if len(problem.attempts) > _MAX_ATTEMPTS:
        del problem.attempts[1]


def _remember(problem: Problem, new: Try, trail: Trail, at: Moment) -> None:
    failure = new.failure
    problem.test_marks = failure.test_marks or problem.test_marks
    problem.error_marks = failure.error_marks or problem.error_marks
    problem.tests, problem.place = failure.tests or problem.tests, failure.place or problem.place
    problem.error, problem.size, problem.displaced = failure.excerpt, failure.size, 0
    problem.request, problem.last_call, problem.last_turn = new.call.request, trail.calls, at.turn
    if not problem.alert:
        problem.signature = failure.signature
    runs = new.command.runs or (read_command(trail.started).runs if new.command.log else ())
    for run in map(kept, runs[-_MAX_REMEMBERED:]):
        problem.runs = [*(old for old in problem.runs if old != run), run][-_MAX_REMEMBERED:]
    problem.digests = [*problem.digests, new.call.digest][-_MAX_REMEMBERED:]
    if new.source and new.source not in problem.sources:
        problem.sources = [*problem.sources, new.source][-_MAX_REMEMBERED:]
