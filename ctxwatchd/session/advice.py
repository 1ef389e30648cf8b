"""What the user should do about a session: carry on, finish, compact or hand off."""

from ctxwatchd.session.state import Session
from ctxwatchd.settings.sections import StuckSettings


def is_worn_out(session: Session, rules: StuckSettings) -> bool:
    """Each summary is made from the last one, so detail fades; a fresh session with the note starts cleaner."""
    return (
        session.gauge.compactions >= rules.worn_compactions
        or session.turns >= rules.worn_turns
        or session.tool_calls >= rules.worn_calls
    )
