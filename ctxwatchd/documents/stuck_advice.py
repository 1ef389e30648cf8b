"""What a hook tells a stuck agent, once. Facts and no commands: agents distrust orders that arrive out of band."""

from ctxwatchd.session.detectors.episodes import Attempt
from ctxwatchd.session.detectors.trail import short_path
from ctxwatchd.session.state import Session
from ctxwatchd.text.clean import clip
from ctxwatchd.text.markdown import code, inline

MAX_CHARS = 1_499
_ATTEMPT_CHARS = 240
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
    tried = [clip(f"- {_describe(attempt)}", _ATTEMPT_CHARS) for attempt in episode.attempts]
    while len(text := "\n".join([opening, *(["Tried so far:"] if tried else []), *tried, _ADVICE])) > MAX_CHARS:
        del tried[0]
    return text


def _describe(attempt: Attempt) -> str:
    steps = [f"edited {', '.join(code(short_path(path)) for path in attempt.edited)}"] if attempt.edited else []
    steps += [f"ran {code(clip(command, 70))}" for command in attempt.ran[-1:]]
    return ", then ".join([*steps, code(clip(attempt.call, 70))])
