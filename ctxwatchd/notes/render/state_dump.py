"""What a stuck agent has tried: the `state` document for whoever takes over, and advice for the agent itself."""

from itertools import pairwise

from ctxwatchd.session.calls import short_path
from ctxwatchd.session.state import Session
from ctxwatchd.session.stuck.episodes import ENDINGS, Attempt, Episode
from ctxwatchd.session.view import View
from ctxwatchd.text.figures import short_id
from ctxwatchd.text.markdown import code, inline

_TITLE = "## Context Health: State Dump"
_RULES = {"three-strikes": "Repeated failure", "loop": "Loop", "complaints": "Fixes that did not help"}
MAX_ADVICE_CHARS = 1_499
_ADVICE = "A different approach is advised, or a fresh session; `ctxwatchd show state` prints the full record."


def render_state_dump(session: Session, view: View, *, time: str, recurrence: str = "") -> str:
    """For the newest open alert, else the newest of all. `recurrence` is the project memory's line on it."""
    alerts = session.detectors.open_alerts() or session.detectors.alerts()
    if not alerts:
        return f"{_TITLE}\n\nThis session has not been stuck.\n"
    episode = alerts[-1]
    sections = {
        "What Was Attempted": _attempted(episode, view),
        "Current Hypothesis": [
            f"The agent: “{inline(episode.hypothesis)}”" if episode.hypothesis else "The agent has stated none."
        ],
        "Recommended Next Steps": [f"{n}. {step}" for n, step in enumerate(_next_steps(episode, view), 1)],
        "Files Involved": _files(episode, view),
    }
    parts = [_TITLE, "\n".join(_facts(episode, view, time, recurrence))]
    parts += [f"### {heading}\n\n" + "\n".join(lines) for heading, lines in sections.items()]
    return "\n\n".join(parts) + "\n"


def _facts(episode: Episode, view: View, time: str, recurrence: str) -> list[str]:
    branch = f" on {code(view.branch)}" if view.branch else ""
    lines = [
        f"- **Triggered**: {time}, at transcript line {episode.line}",
        f"- **Reason**: {_RULES[episode.kind]}. {inline(episode.summary)}",
        f"- **Session**: {view.agent} {inline(short_id(view.id))}{branch}, context at {view.fill}",
    ]
    if view.task:
        lines.append(f"- **Task**: {inline(view.task)}")
    if len(episode.tests) > 1:
        lines.append(f"- **Failing tests**: {', '.join(map(code, episode.tests))}")
    if recurrence:
        lines.append(f"- **Recurring**: {inline(recurrence)}")
    if not episode.open:
        outcome = f"Solved after {inline(episode.fix)}." if episode.fix else ENDINGS[episode.ending]
        lines.append(f"- **Since then**: {outcome}")
    return lines


def _attempted(episode: Episode, view: View) -> list[str]:
    if episode.kind == "complaints" and episode.attempts:
        return [f"- {inline(fix)}" for fix in fixes_tried(episode)]
    lines: list[str] = []
    left_out = episode.count - len(episode.attempts) if episode.kind == "three-strikes" else 0
    noun, previous = "Step" if episode.kind == "loop" else "Try", None
    for position, attempt in enumerate(episode.attempts):
        number = position + 1 + (left_out if position else 0)
        lines.append(f"- {noun} {number}: {_approach(attempt, view, previous, episode)} (line {attempt.line})")
        if attempt.intent:
            lines.append(f"  - The agent: “{inline(attempt.intent)}”")
        if attempt.result and episode.kind == "loop":
            lines.append(f"  - Result: {inline(attempt.result)}")
        elif attempt.result:
            same = previous is not None and previous.result == attempt.result
            lines.append(f"  - Result: {'the same' if same else code(attempt.result)}")
        previous = attempt
    if left_out > 0 and lines:
        lines += ["", f"Of {episode.count} tries, the first and the last {len(episode.attempts) - 1} are shown."]
    return lines or ["The attempts are no longer kept."]


def fixes_tried(episode: Episode) -> list[str]:
    """Of an episode that the user reported: each fix as the agent described it, and what the user said of it."""
    lines = []
    for attempt in episode.attempts:
        edited = f"Edited {', '.join(code(short_path(path)) for path in attempt.edited)}." * bool(attempt.edited)
        parts = (edited, attempt.intent and f"Agent: {attempt.intent}", f"→ User: {attempt.result}")
        lines.append(" ".join(filter(None, parts)).removeprefix("→ "))
    return lines


def _approach(attempt: Attempt, view: View, previous: Attempt | None, episode: Episode) -> str:
    if episode.kind == "loop":
        return code(attempt.call)
    steps = [f"edited {', '.join(code(_relative(path, view)) for path in attempt.edited)}"] if attempt.edited else []
    steps += [f"ran {code(command)}" for command in attempt.ran]
    again = previous is not None and previous.call == attempt.call
    text = ", then ".join([*steps, "tried it again" if again else f"tried {code(attempt.call)}"])
    return text + (" with no change seen" if again and not steps else "")


def _next_steps(episode: Episode, view: View) -> list[str]:
    if episode.kind == "loop":
        first = (
            "Find what undoes the edit: a formatter, a hook, a generator, or a second requirement that conflicts."
            if episode.files
            else "Decide what these calls were meant to find out, and get it another way: their results do not change."
        )
    elif episode.kind == "complaints":
        first = "Reproduce what the user sees before changing more: none of these fixes was seen to work."
    elif episode.hang:
        first = "Find where it blocks: run the smallest part alone with a time limit, and look for a prompt or a lock."
    elif episode.place:
        first = f"Read the whole error and the code at {code(_relative(episode.place, view))} before changing more."
    elif episode.tests:
        first = f"Run {code(episode.tests[0])} alone, and read its whole output before changing more."
    else:
        first = "Reproduce the failure in the smallest way, and read its whole output before changing more."
    steps = [first]
    if episode.hypothesis:
        steps.append("Test the hypothesis above directly; so far nothing has confirmed it.")
    if episode.kind != "loop" and any(attempt.edited or attempt.ran for attempt in episode.attempts[1:]):
        steps.append("Review the changes listed above, and undo those that were made only for this: none fixed it.")
    resume = code(f"ctxwatchd resume {short_id(view.id)}")
    return [*steps, f"Take a different approach, or start a fresh session with this page and the note from {resume}."]


def _files(episode: Episode, view: View) -> list[str]:
    edited, place = [_relative(path, view) for path in episode.files], _relative(episode.place, view)
    named = place.rpartition(":")[0]
    lines = [f"- {code(place)}: named by the error{', and edited' if named in edited else ''}"] if place else []
    lines += [f"- {code(path)}: edited" for path in edited if path != named]
    return lines or ["None was edited between the tries or named by the error."]


def _relative(path: str, view: View) -> str:
    return path.removeprefix(f"{view.project}/") if view.project else path


def render_stuck_advice(session: Session) -> str:
    """Empty if no alert is open. It states facts, because agents distrust orders that come from a hook."""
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
    elif episode.kind == "complaints":
        heading, tried = "Fixes that did not help:", [f"- {inline(fix)}" for fix in fixes_tried(episode)]
    else:
        heading, tried = "Tried since the first failure, without success:", _retries(episode.attempts)
    while (
        len(text := "\n".join([opening, *([heading] if tried else []), *tried, _ADVICE])) > MAX_ADVICE_CHARS and tried
    ):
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
