"""Runs the detectors and keeps their episodes."""

from msgspec import Struct, field

from ctxwatchd.events import ToolResult
from ctxwatchd.session.calls import Call
from ctxwatchd.session.failures.failures import Failures
from ctxwatchd.session.failures.records import KnownFailure, Meeting, Verdict
from ctxwatchd.session.moment import Moment
from ctxwatchd.session.stuck import remarks
from ctxwatchd.session.stuck.complaints import Complaints
from ctxwatchd.session.stuck.episodes import ENDINGS, Ending, Episode, Fix, Repeat
from ctxwatchd.session.stuck.loops import Cycles, Reapplied, Round
from ctxwatchd.session.stuck.streaks import EXTRA_TRIES, Streak, Streaks
from ctxwatchd.session.stuck.strikes import Strikes
from ctxwatchd.session.stuck.summaries import (
    describe_complaints,
    describe_streak,
    remedy_of,
    update_episode,
    usual_call,
)
from ctxwatchd.session.stuck.tries import STRIKE, Tally
from ctxwatchd.text.clean import digest

# The project memory keeps the older ones.
_MAX_ALERTS = 12
_MAX_DOUBTS = 12
_MAX_NOTED = 8  # of fixes, and of repeats
_DETAILED_ALERTS = 3  # only the newest keep their attempts
_SAME_TROUBLE_CALLS = 10  # a loop and strikes this close together are one episode
_LOOP_ENDS_CALLS = 12  # two of the longest cycles
_REMARK_CALLS = 6  # prose this soon after a failure is taken to be about it
_DISPLACED_TIMES = 2  # other errors in a row that end an alert; a single one may be a typo in the next attempt


class Detectors(Struct):
    episodes: list[Episode] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    repeats: list[Repeat] = field(default_factory=list)
    revision: int = 0  # rises whenever there is something new for the project memory

    alerting: bool = False  # some alert may be open
    calls: int = 0  # as the failures count them
    strikes: Strikes = field(default_factory=Strikes)
    streaks: Streaks = field(default_factory=Streaks)
    complaints: Complaints = field(default_factory=Complaints)
    cycles: Cycles = field(default_factory=Cycles)
    reapplied: Reapplied = field(default_factory=Reapplied)

    def alerts(self) -> list[Episode]:
        """Stuck episodes, solved or not, oldest first."""
        return [episode for episode in self.episodes if episode.kind != "uncertainty"]

    def open_alerts(self) -> list[Episode]:
        """Stuck episodes that are not solved yet, oldest first."""
        return [episode for episode in self.episodes if episode.open and episode.kind != "uncertainty"]

    def on_prompt(self, text: str, failures: Failures, at: Moment) -> None:
        self.cycles = Cycles()
        self._drop_stale(failures, at)
        self.strikes.on_prompt(text, failures.known)
        if text:
            self._on_report(text, failures, at)

    def on_reply(self, text: str, failures: Failures, at: Moment) -> None:
        self.complaints.hear(text)
        if doubt := remarks.doubt_in(text):
            self._log_doubt(*doubt, at)
        since = self.calls - _REMARK_CALLS
        last = [known for known in failures.known[-1:] if known.last_call >= since]
        alerts = [alert for alert in self.open_alerts() if alert.last_call >= since] if self.alerting else []
        if not (last or alerts):
            return
        self.strikes.hear(text, self.calls)
        for known in last:
            if (tally := self.strikes.tallies.get(known.number)) and (aside := remarks.sets_aside(text)) is not None:
                tally.aside = aside
        for alert in alerts:
            alert.hypothesis = remarks.theory_in(text) or alert.hypothesis

    def on_result(self, call: Call, result: ToolResult, verdict: Verdict, failures: Failures, at: Moment) -> None:
        if call.kind == "plan" or (result.outcome == "refused" and not verdict.met):
            return
        self.calls, confirmed = failures.trail.calls, result.outcome != "unknown"
        if verdict.met:
            self.on_meeting(verdict.met, failures, at)
        for known in verdict.solved:
            if tally := self.strikes.tallies.get(known.number):
                self._on_solved(known, tally, call, failures, at)
        for streak in self.streaks.on_success(call.command) if verdict.passed and self.streaks.by_action else ():
            if episode := self._alert_at(streak.alert):
                self._close(episode, "solved", at)
        made = call.edits and not verdict.failure and result.outcome != "failed"
        if made and (again := self.reapplied.on_edit(call, failures.trail, at, confirmed=confirmed)):
            self._on_round(again, at)
        if confirmed and (again := self.cycles.on_result(call, result, verdict.failure, at)):
            self._on_round(again, at)
        if self.strikes.tallies or self.alerting:
            self._drop_stale(failures, at)

    def on_meeting(self, met: Meeting, failures: Failures, at: Moment) -> None:
        known, tallies = met.known, self.strikes.tallies
        points = tallies[known.number].points if met.before and known.number in tallies else 0
        tally = self.strikes.on_meeting(met, failures.trail, at)
        streak = self.streaks.on_meeting(met, failures.trail, at, points=tally.points - points)
        others = [(other, tallies[other.number]) for other in failures.known if other.number in tallies]
        for other, its_tally in others:
            if other.displaced == _DISPLACED_TIMES and (episode := self._alert_at(its_tally.alert)):
                self._close(episode, "changed", at)
        episode = self._alert_at(tally.alert)
        if tally.points < at.settings.stuck.strikes * STRIKE:
            if episode and episode.signature == known.signature:
                self._close(episode, "changed", at)
            elif streak and streak.count >= at.settings.stuck.strikes + EXTRA_TRIES:
                self._on_streak(streak, known, at)
            return
        shared = [its_tally.alert for other, its_tally in others if other.action == known.action != ""]
        shared += [streak.alert] if streak else []
        episode = episode or self._covering(shared) or self._raise(Episode("three-strikes", at.line, "", ""), at)
        tally.alert, known.persistent = episode.line, True
        if streak:
            streak.alert = episode.line
        episode.signature = episode.signature or known.signature
        if episode.kind == "three-strikes":
            update_episode(episode, known, tally)
        self._touch(episode, at)

    def on_rewind(self, at: Moment) -> None:
        for episode in self.open_alerts():
            self._close(episode, "rewound", at)
        self.strikes, self.streaks, self.complaints = Strikes(), Streaks(), Complaints()
        self.cycles, self.reapplied = Cycles(), Reapplied()

    def _alert_at(self, line: int) -> Episode | None:
        return next((episode for episode in self.alerts() if episode.line == line), None) if line else None

    def _on_streak(self, streak: Streak, known: KnownFailure, at: Moment) -> None:
        episode = self._alert_at(streak.alert) or self._covering([])
        episode = episode or self._raise(Episode("three-strikes", at.line, known.signature, ""), at)
        streak.alert = episode.line
        if episode.kind == "three-strikes":
            describe_streak(episode, known, streak)
        self._touch(episode, at)

    def _on_report(self, text: str, failures: Failures, at: Moment) -> None:
        complaints = self.complaints
        news, episode = complaints.on_prompt(text, failures.trail, at), self._alert_at(complaints.alert)
        if news == "again" and complaints.count >= at.settings.stuck.strikes:
            if episode is None or complaints.count == at.settings.stuck.strikes:
                episode = self._raise(Episode("complaints", at.line, digest(complaints.first), ""), at)
            complaints.alert = episode.line
            describe_complaints(episode, complaints)
            self._touch(episode, at)
        elif episode and episode.open and (news == "solved" or news == "moved on"):
            self._close(episode, news, at)

    def _covering(self, lines: list[int] | None) -> Episode | None:
        """The open alert that already covers this trouble, so that it is not raised twice.

        For strikes, `lines` are the lines of the same command's alerts; one of those covers it, or a recent loop.
        For a loop, `lines` is None, and any recent alert covers it.
        """
        for episode in reversed(self.open_alerts()):
            near = self.calls - episode.last_call <= _SAME_TROUBLE_CALLS
            if episode.line in (lines or ()) or (
                near and episode.kind != "complaints" and (lines is None or episode.kind == "loop")
            ):
                return episode
        return None

    def _on_solved(self, known: KnownFailure, tally: Tally, call: Call, failures: Failures, at: Moment) -> None:
        if tally.points < 2 * STRIKE and not tally.alert:
            return
        remedy = remedy_of(known, tally, call, failures.trail) if at.settings.privacy.store_text else ""
        if episode := self._alert_at(tally.alert):
            episode.fix = remedy
            self._close(episode, "solved", at)
        if remedy and not known.subject:
            error = f"{known.tests[0]}: {known.error}" if known.tests else known.error
            fix = Fix(
                at.line,
                at.time,
                known.signature,
                tally.count,
                usual_call(tally),
                known.action,
                error,
                remedy,
                known.place,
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
        """Notes that the trouble goes on. An episode that seemed over is reopened, so there is no second alert."""
        self.revision += not episode.open
        if episode.line == at.line or not episode.open:
            at.explain(None, "alert", episode.summary)
        episode.open, episode.ending, self.alerting = True, "", True
        episode.last_call, episode.last_turn = self.calls, at.turn

    def _close(self, episode: Episode, ending: Ending, at: Moment) -> None:
        if episode.open or ending == "solved":
            episode.close(ending)
            at.explain(None, "alert ends", ENDINGS[ending], episode.summary)
            self.revision += 1

    def _drop_stale(self, failures: Failures, at: Moment) -> None:
        rules, recent = at.settings.stuck, {known.number for known in failures.known if known.recent}
        call, turn = self.calls - rules.moved_on_calls, at.turn - rules.moved_on_turns
        self.strikes.tallies = {number: tally for number, tally in self.strikes.tallies.items() if number in recent}
        if self.alerting:
            for episode in self.open_alerts():
                oldest = max(call, self.calls - _LOOP_ENDS_CALLS) if episode.kind == "loop" else call
                # Only the user can tell whether a fix has helped, however many calls it takes.
                if (episode.last_call < oldest and episode.kind != "complaints") or episode.last_turn <= turn:
                    self._close(episode, "moved on", at)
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
