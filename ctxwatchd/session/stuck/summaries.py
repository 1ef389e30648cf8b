"""Puts a repeated failure and its fix into words."""

from ctxwatchd.session.calls import Call, brief, short_path
from ctxwatchd.session.failures.records import KnownFailure
from ctxwatchd.session.failures.trail import Trail
from ctxwatchd.session.stuck.complaints import Complaints
from ctxwatchd.session.stuck.episodes import Episode
from ctxwatchd.session.stuck.streaks import Streak
from ctxwatchd.session.stuck.strikes import edited_in, ran_in
from ctxwatchd.session.stuck.tries import Tally
from ctxwatchd.text.clean import clip

_SUMMARY_CHARS = 200
_NAME_CHARS = 60
_MAX_FILES = 10


def update_episode(episode: Episode, known: KnownFailure, tally: Tally) -> None:
    call = clip(usual_call(tally), _NAME_CHARS)
    if known.hang:
        summary = f"`{call}` hung {tally.count} times"
    else:
        subject = clip(known.tests[0], 2 * _NAME_CHARS) if len(known.tests) == 1 else f"`{call}`"
        error = "" if known.error.removesuffix(" failed") in known.tests else known.error
        what = "was refused" if known.barred else "failed"
        summary = f"{subject} {what} {tally.count} times" + (f": {error}" if error else "")
    episode.summary = clip(summary, _SUMMARY_CHARS)
    episode.count, episode.attempts = tally.count, list(tally.attempts)
    episode.error, episode.tests, episode.place = known.error, known.tests, known.place
    episode.action, episode.hang = known.action, known.hang
    episode.hypothesis = tally.hypothesis or episode.hypothesis
    edited = (path for attempt in tally.attempts for path in attempt.edited)
    episode.files = list(dict.fromkeys((*episode.files, *edited)))[-_MAX_FILES:]


def describe_streak(episode: Episode, known: KnownFailure, streak: Streak) -> None:
    call = clip(streak.attempts[-1].call, _NAME_CHARS)
    episode.summary = clip(
        f"`{call}` failed {streak.count} times, in changing ways; last: {known.error}", _SUMMARY_CHARS
    )
    episode.count, episode.attempts = streak.count, list(streak.attempts)
    episode.error, episode.place, episode.action, episode.hang = known.error, known.place, known.action, known.hang
    episode.files = list(dict.fromkeys(path for attempt in streak.attempts for path in attempt.edited))[-_MAX_FILES:]


def describe_complaints(episode: Episode, complaints: Complaints) -> None:
    said = complaints.attempts[-1].result
    episode.summary = clip(
        f"The user has reported the same trouble {complaints.count} times; last: {said}", _SUMMARY_CHARS
    )
    episode.count, episode.attempts, episode.files = complaints.count, list(complaints.attempts), list(complaints.files)


def usual_call(tally: Tally) -> str:
    calls = [attempt.call for attempt in tally.attempts]
    return max(calls, key=lambda call: (calls.count(call), -len(call)))


def remedy_of(known: KnownFailure, tally: Tally, call: Call, trail: Trail) -> str:
    """What lay between the last failure and the success; empty if nothing did."""
    moves = trail.since(known.last_call, known.action)
    moves = [move for move in moves if move.number < trail.calls]  # not the call that passed
    parts = []
    if edited := edited_in(moves):
        parts.append("editing " + ", ".join(f"`{short_path(path)}`" for path in edited))
    if ran := ran_in(moves)[-1:]:
        parts.append(f"running `{clip(ran[0], 80)}`")
    if not parts and call.kind == "shell" and call.digest not in tally.digests:
        parts.append(f"running it as `{brief(call.target)}`")
    return " and ".join(parts)
