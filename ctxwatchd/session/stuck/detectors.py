"""Runs the detectors and keeps their episodes."""

from msgspec import field

from ctxwatchd.events import Rewind, ToolResult
from ctxwatchd.session.failures import Diagnosis
from ctxwatchd.session.failures.diagnosis import hang_of
from ctxwatchd.session.observer import Call, Failure, Moment, Observer, command_of
from ctxwatchd.session.stuck import remarks
from ctxwatchd.session.stuck.episodes import Ending, Episode, Fix, Repeat
from ctxwatchd.session.stuck.jobs import Job, Jobs
from ctxwatchd.session.stuck.loops import Cycles, Reapplied, Round
from ctxwatchd.session.stuck.problems import STRIKE, Problem
from ctxwatchd.session.stuck.strikes import Strikes, try_of
from ctxwatchd.session.stuck.summaries import remedy_of, update_episode, usual_call
from ctxwatchd.session.stuck.trail import Trail, may_edit
from ctxwatchd.shell.commands import Command
from ctxwatchd.shell.output import shows_success
from ctxwatchd.text.clean import digest

__all__ = ["Detectors", "Episode"]

# The project memory keeps the older ones.
_MAX_ALERTS = 12
_MAX_DOUBTS = 12
_MAX_NOTED = 8  # fixes, and repeats
_DETAILED_ALERTS = 3  # only the newest keep their attempts
_SAME_TROUBLE_CALLS = 10  # a loop and strikes this close together are one episode
_LOOP_ENDS_CALLS = 12  # two of the longest cycles
_REMARK_CALLS = 6  # prose this soon after a failure is taken to be about it
_DISPLACED_TIMES = 2  # once may be a typo in the next attempt


class Detectors(Observer):
    episodes: list[Episode] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    repeats: list[Repeat] = field(default_factory=list)
    revision: int = 0  # rises whenever there is something new for the project memory

    alerting: bool = False  # some alert may be open
    trail: Trail = field(default_factory=Trail)
    jobs: Jobs = field(default_factory=Jobs)
    strikes: Strikes = field(default_factory=Strikes)
    cycles: Cycles = field(default_factory=Cycles)
    reapplied: Reapplied = field(default_factory=Reapplied)

    def alerts(self) -> list[Episode]:
        """Stuck episodes, solved or not, oldest first."""
        return [episode for episode in self.episodes if episode.kind != "uncertainty"]

    def open_alerts(self) -> list[Episode]:
        """Stuck episodes that are not solved yet, oldest first."""
        return [episode for episode in self.episodes if episode.open and episode.kind != "uncertainty"]

    def on_prompt(self, text: str, at: Moment) -> None:
        self.cycles = Cycles()
        self._drop_stale(at)
        self.strikes.on_prompt(text)

    def on_reply(self, text: str, at: Moment) -> None:
        if not (text and at.settings.stuck.enabled):
            return
        if doubt := remarks.doubt_in(text):
            self._log_doubt(*doubt, at)
        since = self.trail.calls - _REMARK_CALLS
        problems = [problem for problem in self.strikes.problems[-1:] if problem.last_call >= since]
        alerts = [alert for alert in self.open_alerts() if alert.last_call >= since] if self.alerting else []
        if not (problems or alerts):
            return
        self.trail.hear(text)
        for problem in problems:
            if (aside := remarks.sets_aside(text)) is not None:
                problem.dismissed = aside
        for alert in alerts:
            alert.hypothesis = remarks.theory_in(text) or alert.hypothesis

    def on_call(self, call: Call, at: Moment) -> None:
        if call.kind != "shell" or not at.settings.stuck.enabled:
            return
        command = command_of(call, at)
        if command.runs and command.action != "ssh":
            self.trail.started = call
            if job := self.jobs.abandoned_for(command):
                hang = hang_of(command.action, at.quote("It had not finished when it was started again", 80))
                self._on_failure(job.call, command_of(job.call, at), hang, job, at)

    def on_result(self, call: Call, result: ToolResult, failure: Failure | None, at: Moment) -> None:
        if not at.settings.stuck.enabled or call.kind == "plan" or result.outcome == "refused":
            return
        trail, command, job = self.trail, command_of(call, at), None
        trail.calls += 1
        if self.jobs.jobs or result.outcome == "running":
            job = self.jobs.job_of(call, command, result, failure is not None)
        if isinstance(failure, Diagnosis):
            self._on_failure(call, command, failure, job, at)
        elif result.outcome != "failed":
            if result.outcome == "ok" and self.strikes.problems:
                self._on_success(call, command, result.text, job, at)
            if call.kind != "poll" and (command.changes or call.kind == "edit" or may_edit(call)):
                trail.record(call, command)
            if call.edits and (again := self.reapplied.on_edit(call, trail, at, confirmed=result.outcome != "unknown")):
                self._on_round(again, at)
        if command.waits:
            trail.waited = trail.calls
        if result.outcome != "unknown" and (again := self.cycles.on_result(call, result, failure, at)):
            self._on_round(again, at)
        if self.strikes.problems or self.alerting:
            self._drop_stale(at)

    def on_rewind(self, rewind: Rewind, at: Moment) -> None:
        for episode in self.open_alerts():
            self._close(episode, "rewound")
        self.trail = Trail(self.trail.calls)
        self.jobs, self.strikes, self.cycles, self.reapplied = Jobs(), Strikes(), Cycles(), Reapplied()

    def _on_success(self, call: Call, command: Command, output: str, job: Job | None, at: Moment) -> None:
        if job and call.kind != "poll":
            # Its log may be only half written, and the notice of its end holds none of its output.
            if (command.masked or not command.runs) and not shows_success(output):
                return
            command = command_of(job.call, at)
        elif command.log and not command.runs and (writer := self.trail.writer_of(command.log)):
            if not shows_success(output):
                return
            command = command_of(writer, at)
        for problem in self.strikes.on_success(call, command, output, self.trail):
            self._on_solved(problem, call, at)

    def _on_failure(self, call: Call, command: Command, failure: Diagnosis, job: Job | None, at: Moment) -> None:
        new = try_of(call, command, failure, job, self.trail, at)
        problem = self.strikes.on_failure(new, self.trail, at)
        for other in self.strikes.problems:
            if other.displaced == _DISPLACED_TIMES and (episode := self._alert_of(other)):
                self._close(episode, "changed")
        episode = self._alert_of(problem)
        if problem.points < at.settings.stuck.strikes * STRIKE:
            if episode and episode.signature == problem.signature:
                self._close(episode, "changed")
            return
        episode = episode or self._covering(problem) or self._raise(Episode("three-strikes", at.line, "", ""), at)
        problem.alert = episode.line
        episode.signature = episode.signature or problem.signature
        if episode.kind == "three-strikes":
            update_episode(episode, problem)
        self._touch(episode, at)

    def _alert_of(self, problem: Problem) -> Episode | None:
        return (
            next((episode for episode in self.alerts() if episode.line == problem.alert), None)
            if problem.alert
            else None
        )

    def _covering(self, problem: Problem | None) -> Episode | None:
        """The open alert that already tells of this trouble, seen through the same command or by another detector."""
        lines = [other.alert for other in self.strikes.problems if problem and other.action == problem.action != ""]
        for episode in reversed(self.open_alerts()):
            near = self.trail.calls - episode.last_call <= _SAME_TROUBLE_CALLS
            if episode.line in lines or (near and (problem is None or episode.kind == "loop")):
                return episode
        return None

    def _on_solved(self, problem: Problem, call: Call, at: Moment) -> None:
        if problem.points < 2 * STRIKE and not problem.alert:
            return
        remedy = remedy_of(problem, call, self.trail) if at.settings.privacy.store_text else ""
        if episode := self._alert_of(problem):
            episode.fix = remedy
            self._close(episode, "solved")
        if remedy and not problem.subject:
            error = f"{problem.tests[0]}: {problem.error}" if problem.tests else problem.error
            last = usual_call(problem)
            fix = Fix(
                at.line,
                at.time,
                problem.signature,
                problem.count,
                last,
                problem.action,
                error,
                remedy,
                problem.place,
                bool(episode),
            )
            self.fixes = [*self.fixes[1 - _MAX_NOTED :], fix]
            self.revision += 1

    def _on_round(self, again: Round, at: Moment) -> None:
        summary = f"{again.what} {again.count} times"
        if again.count < at.settings.stuck.loop_rounds:
            if all(repeat.signature != again.signature for repeat in self.repeats):
                self.repeats = [*self.repeats[1 - _MAX_NOTED :], Repeat(at.line, at.time, again.signature, summary)]
                self.revision += 1
            return
        going_on = again.count > at.settings.stuck.loop_rounds
        episode = next((old for old in self.alerts()[::-1] if going_on and old.signature == again.signature), None)
        episode = episode or self._covering(None) or self._raise(Episode("loop", at.line, again.signature, ""), at)
        if episode.signature == again.signature:
            episode.summary, episode.count = summary, again.count
            episode.attempts, episode.files = list(again.attempts), again.files
        self._touch(episode, at)

    def _raise(self, episode: Episode, at: Moment) -> Episode:
        episode.time = at.time
        self.episodes.append(episode)
        alerts = self.alerts()
        for old in alerts[:-_DETAILED_ALERTS]:
            old.attempts, old.files = [], []
        if len(alerts) > _MAX_ALERTS:
            self.episodes.remove(min(alerts, key=lambda old: old.open))
        self.revision += 1
        return episode

    def _touch(self, episode: Episode, at: Moment) -> None:
        """The trouble goes on. An episode that seemed over opens again, and so alerts no second time."""
        self.revision += not episode.open
        episode.open, episode.ending, self.alerting = True, "", True
        episode.last_call, episode.last_turn = self.trail.calls, at.turn

    def _close(self, episode: Episode, ending: Ending) -> None:
        if episode.open or ending == "solved":
            episode.close(ending)
            self.revision += 1

    def _drop_stale(self, at: Moment) -> None:
        rules, problems = at.settings.stuck, self.strikes.problems
        call, turn = self.trail.calls - rules.moved_on_calls, at.turn - rules.moved_on_turns
        while problems and (problems[0].last_call < call or problems[0].last_turn <= turn):
            del problems[0]
        if self.alerting:
            for episode in self.open_alerts():
                oldest = max(call, self.trail.calls - _LOOP_ENDS_CALLS) if episode.kind == "loop" else call
                if episode.last_call < oldest or episode.last_turn <= turn:
                    self._close(episode, "moved on")
            self.alerting = bool(self.open_alerts())

    def _log_doubt(self, said: str, alternatives: tuple[str, ...], at: Moment) -> None:
        doubts, signature = [episode for episode in self.episodes if episode.kind == "uncertainty"], digest(said)
        if any(doubt.signature == signature for doubt in doubts):
            return
        if len(doubts) >= _MAX_DOUBTS:
            self.episodes.remove(doubts[0])
        self.episodes.append(
            Episode("uncertainty", at.line, signature, said, open=False, time=at.time, alternatives=alternatives)
        )
        self.revision += 1
