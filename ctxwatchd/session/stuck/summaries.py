"""Puts a problem and its fix into words."""

from ctxwatchd.session.observer import Call
from ctxwatchd.session.stuck.episodes import Episode
from ctxwatchd.session.stuck.problems import Problem
from ctxwatchd.session.stuck.trail import Trail, brief, edited_in, ran_in, short_path
from ctxwatchd.text.clean import clip

_SUMMARY_CHARS = 200
_NAME_CHARS = 60
_MAX_FILES = 10


def update_episode(episode: Episode, problem: Problem) -> None:
    call = clip(usual_call(problem), _NAME_CHARS)
    if problem.hang:
        summary = f"`{call}` hung {problem.count} times"
    else:
        subject = clip(problem.tests[0], 2 * _NAME_CHARS) if len(problem.tests) == 1 else f"`{call}`"
        error = "" if problem.error == f"{subject} failed" else problem.error
        summary = f"{subject} failed {problem.count} times" + (f": {error}" if error else "")
    episode.summary = clip(summary, _SUMMARY_CHARS)
    episode.count, episode.attempts = problem.count, list(problem.attempts)
    episode.error, episode.tests, episode.place = problem.error, problem.tests, problem.place
    episode.action, episode.hang = problem.action, problem.hang
    episode.hypothesis = problem.hypothesis or episode.hypothesis
    edited = (path for attempt in problem.attempts for path in attempt.edited)
    episode.files = list(dict.fromkeys((*episode.files, *edited)))[-_MAX_FILES:]


def usual_call(problem: Problem) -> str:
    calls = [attempt.call for attempt in problem.attempts]
    return max(calls, key=lambda call: (calls.count(call), -len(call)))


def remedy_of(problem: Problem, call: Call, trail: Trail) -> str:
    """What lay between the last failure and the success; empty if nothing did."""
    moves = trail.since(problem.last_call, problem.action)
    parts = []
    if edited := edited_in(moves):
        parts.append("editing " + ", ".join(f"`{short_path(path)}`" for path in edited))
    if ran := ran_in(moves)[-1:]:
        parts.append(f"running `{clip(ran[0], 80)}`")
    if not parts and call.kind == "shell" and call.digest not in problem.digests:
        parts.append(f"running it as `{brief(call.target)}`")
    return " and ".join(parts)
