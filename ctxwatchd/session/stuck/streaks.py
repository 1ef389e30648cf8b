"""Counts by what is attempted: one command that keeps failing, although its wording and its errors vary."""

from pathlib import PurePosixPath

from msgspec import Struct, field

from ctxwatchd.session.failures.likeness import file_of, is_next_item
from ctxwatchd.session.failures.records import Meeting
from ctxwatchd.session.failures.trail import Move, Trail
from ctxwatchd.session.moment import Moment
from ctxwatchd.session.stuck.episodes import Attempt
from ctxwatchd.session.stuck.strikes import edited_in, ran_in
from ctxwatchd.shell import programs
from ctxwatchd.shell.absence import missing_names
from ctxwatchd.shell.commands import Command
from ctxwatchd.shell.output import normalised
from ctxwatchd.shell.runs import Run
from ctxwatchd.text.clean import digest

EXTRA_TRIES = 2  # beyond `stuck.strikes`, since a new error may be progress

_MAX_STREAKS = 4
_MAX_ATTEMPTS = 5
_ANY_PURPOSE = programs.INTERPRETERS | programs.ADDRESSED | {"ssh", "git rebase"}  # the name says little of the aim


class Streak(Struct):
    count: int = 0
    smallest: int = 0  # the fewest things that have failed at once
    last_call: int = 0
    request: int = 0
    runs: tuple[Run, ...] = ()
    file: str = ""  # where the last error was
    message: str = ""
    alert: int = 0  # the line of its episode
    attempts: list[Attempt] = field(default_factory=list)


class Streaks(Struct):
    by_action: dict[str, Streak] = field(default_factory=dict)

    def on_meeting(self, met: Meeting, trail: Trail, at: Moment, *, points: int) -> Streak | None:
        """`points` are those that the strikes gave it. Tests are left to them: a new red test is progress."""
        new, failure = met.sighting, met.sighting.failure
        if points < 0:
            self.by_action.pop(new.action, None)
        if points <= 0 or not new.runs or new.action in _ANY_PURPOSE or new.origin.command.asks_status:
            return None
        if new.runs[-1].kind in ("tests", "lint") and not failure.hang:
            return None
        streak = self.by_action.pop(new.action, None) or Streak()
        moves = trail.since(streak.last_call, new.action) if streak.count else []
        file = file_of(failure.place)
        message = digest(normalised(failure.excerpt.replace(file, "")))
        is_next_file = message == streak.message and file != streak.file and not met.before
        if trail.calls - streak.last_call > at.settings.stuck.moved_on_calls:
            streak = Streak()
        elif is_next_file or 0 < failure.size < streak.smallest or _was_supplied(streak, moves, failure.excerpt):
            streak = Streak(alert=streak.alert)
        streak.file, streak.message = file, message
        self.by_action = {**dict(list(self.by_action.items())[1 - _MAX_STREAKS :]), new.action: streak}
        is_another = bool(streak.runs) and is_next_item(streak.runs, new.runs)
        if not is_another and not (new.call.request and new.call.request == streak.request):
            streak.count += 1
            shown = moves if at.settings.privacy.store_text else []
            streak.attempts.append(
                Attempt(at.line, new.origin.label, failure.excerpt, "", edited_in(shown), ran_in(shown))
            )
            del streak.attempts[1 : 1 + (len(streak.attempts) > _MAX_ATTEMPTS)]
        streak.smallest = min(streak.smallest or failure.size, failure.size or streak.smallest)
        streak.last_call, streak.request, streak.runs = trail.calls, new.call.request, new.runs[-1:]
        return streak

    def on_success(self, command: Command) -> list[Streak]:
        """Returns those that it ends."""
        return [streak for run in command.runs if (streak := self.by_action.pop(run.action, None))]


def _was_supplied(streak: Streak, moves: list[Move], error: str) -> bool:
    """Whether the last error's missing thing has been installed or written, so that the command now gets further."""
    names = (PurePosixPath(name).stem for last in streak.attempts[-1:] for name in missing_names(last.result))
    gone = [name.lower() for name in names if name not in error]
    return any(name in move.text.lower() for name in gone for move in moves)
