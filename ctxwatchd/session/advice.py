"""What the user should do about a session: carry on, finish, compact or hand off. `check` and notifications say it."""

from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from ctxwatchd.session.metrics.signs import has_repeated_a_correction
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import Level, View
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import StuckSettings
from ctxwatchd.text.figures import counted

Action: TypeAlias = Literal["continue", "finish", "compact", "hand-off", "step-in"]

_NEARLY_DONE_TASKS = 2
_HAND_OFF = "Hand off: run `ctxwatchd save`, then start a fresh session from the note."


class Advice(Struct, frozen=True):
    level: Level
    action: Action
    text: str


def advise(session: Session, view: View, settings: Settings) -> Advice:
    worn_out = is_worn_out(session, settings.stuck)
    advice = _by_trouble(session, view, worn_out) or _by_fill(view, settings, worn_out)
    if has_repeated_a_correction(session, settings.health):
        return replace(
            advice, text=f"{advice.text} You had to repeat a correction: put it in the agent's instructions."
        )
    return advice


def is_worn_out(session: Session, rules: StuckSettings) -> bool:
    """Each summary is made from the last one, so detail fades; a fresh session with the note starts cleaner."""
    return (
        session.gauge.compactions >= rules.worn_compactions
        or session.turns >= rules.worn_turns
        or session.tool_calls >= rules.worn_calls
    )


def _by_trouble(session: Session, view: View, worn_out: bool) -> Advice | None:
    """Advice for what is dangerous however much room is left: an overflow, or a stuck agent."""
    if session.gauge.overflowed:
        return Advice("danger", "hand-off", "The context overflowed. Start a fresh session from `ctxwatchd resume`.")
    if view.alerts:
        stuck = f"The agent is stuck: {view.alerts[-1].summary.rstrip('.') or view.alerts[-1].kind}."
        if worn_out or view.level == "danger" or view.alerts[-1].kind == "complaints":
            return Advice("danger", "hand-off", f"{stuck} {_HAND_OFF}")
        return Advice("danger", "step-in", f"{stuck} Stop the retries, and choose another approach.")
    return None


def _by_fill(view: View, settings: Settings, worn_out: bool) -> Advice:
    level, ladder = view.level, settings.thresholds
    if level != "danger" and view.percent < min(ladder.advise, ladder.last_call):
        care = ", but read files in ranges, and compact before the next big task" if level == "caution" else ""
        return Advice(level, "continue", f"Carry on{care}.")
    if worn_out:
        return Advice(level, "hand-off", f"This session is worn out, and compacting will not mend it. {_HAND_OFF}")
    if level == "danger" or view.percent >= ladder.last_call:
        return Advice(level, "compact", "Run `ctxwatchd save`, then compact now, while you can say what to keep.")
    if 0 < view.open_tasks <= min(_NEARLY_DONE_TASKS, view.finished_tasks):
        return Advice(level, "finish", f"Finish the {counted(view.open_tasks, 'open task')}, then compact.")
    return Advice(level, "compact", "Compact at the next pause, and say what to keep.")
