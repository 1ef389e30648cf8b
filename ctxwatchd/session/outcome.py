"""How a session stands, in plain words, and how urgent that is."""

from typing import Literal, TypeAlias, get_args

from ctxwatchd.session.view import View
from ctxwatchd.text.times import clock_time, epoch_of

# The most urgent first.
Urgent: TypeAlias = Literal["crashed", "permission", "answer", "stuck", "error", "limit", "cut off", "look", "review"]
Outcome: TypeAlias = Literal[Urgent, "working", "stopped", "done", "continued"]

_ORDER = get_args(Outcome)
_WORDS = {
    "permission": "needs permission",
    "answer": "asks",
    "error": "API error",
    "limit": "limited",
    "look": "silent",
    "review": "done, unread",
}


def outcome_of(view: View) -> Outcome:
    if view.continued_by:
        return "continued"
    if view.state == "crashed":
        return "crashed"
    if view.alerts and view.state != "ended" and view.needs in (None, "look", "review"):
        return "stuck"
    if view.needs:
        return view.needs
    if view.state == "ended":
        return "cut off" if view.turn_open else "stopped" if view.unfinished else "done"
    return "working" if view.state != "waiting" or view.goes_on else "stopped" if view.unfinished else "done"


def is_urgent(view: View) -> bool:
    return not view.dismissed and outcome_of(view) in get_args(Urgent)


def urgency(view: View) -> tuple[bool, bool, int, float]:
    """Sorts what needs the user first, and of those what has waited longest; then the fullest, then what has ended."""
    if is_urgent(view):
        return False, False, _ORDER.index(outcome_of(view)), since(view)
    is_over = view.state in ("ended", "crashed") or bool(view.continued_by)
    return True, is_over, 0, -since(view) if is_over else -view.percent


def since(view: View) -> float:
    return epoch_of(view.needs_since or view.updated)


def in_words(view: View, now: float) -> str:
    outcome = outcome_of(view)
    words = _WORDS.get(outcome, outcome)
    if outcome == "limit" and (resets_at := epoch_of(view.resets_at or "")):
        words = f"limited until {clock_time(resets_at, now)}" if resets_at > now else "limit has reset"
    return f"probably {words}" if view.needs_inferred and outcome == view.needs else words


def mark_of(view: View) -> str:
    """Differs once the session has changed, which ends a dismissal."""
    need = f"{view.needs} {view.needs_since}"
    return f"{view.turns} {view.tool_calls} {need} {view.state == 'crashed'} {len(view.alerts)}"
