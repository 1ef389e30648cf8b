"""What a hook tells a stuck agent, once. Facts and no commands: agents distrust orders that arrive out of band."""

from itertools import pairwise

from ctxwatchd.session.detectors.episodes import Attempt
from ctxwatchd.session.detectors.trail import short_path
from ctxwatchd.session.state import Session
from ctxwatchd.text.markdown import code, inline

MAX_CHARS = 1_499
_ADVICE = "A different approach is advised, or a fresh session; `ctxwatchd show state` prints the full record."


def render_stuck_advice(session: Session) -> str:
    """Empty if no alert is open."""
    if not (alerts := session.detectors.open_alerts()):
        return ""
    episode = alerts[-1]
    opening = (
        "ctxwatchd, the user's session monitor, has seen this session repeat itself without progress. "
        f"Commands and errors below are quoted from the transcript.\n{inline(episode.summary)}"
    )
    if episode.kind == "loop":
        heading, tried = (
            "The steps:",
            [f"- {code(attempt.call)}: {inline(attempt.result)}" for attempt in episode.attempts],
        )
    else:
        heading, tried = "Tried since the first failure, without success:", _retries(episode.attempts)
    while len(text := "\n".join([opening, *([heading] if tried else []), *tried, _ADVICE])) > MAX_CHARS and tried:
        del tried[0]
    return text


def _retries(attempts: list[Attempt]) -> list[str]:
    lines = []
    for before, attempt in pairwise(attempts):
        steps = [f"edited {', '.join(code(short_path(path)) for path in attempt.edited)}"] if attempt.edited else []
        steps += [f"ran {code(command)}" for command in attempt.ran[-1:]]
        retry = "ran it again unchanged" if attempt.call == before.call else f"ran it as {code(attempt.call)}"
        lines.append(f"- {' and '.join(steps) or retry}" + (f" (“{inline(attempt.intent)}”)" if attempt.intent else ""))
    return list(dict.fromkeys(lines))
