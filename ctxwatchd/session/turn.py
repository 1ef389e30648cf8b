"""Whether the last turn was completed."""

from typing import Literal

from ctxwatchd.session.ledger.cues import NARRATION
from ctxwatchd.session.ledger.replies import intention
from ctxwatchd.session.state import Session

_NARRATION_CHARS = 600  # a longer reply is a report, however it ends


def turn_of(session: Session) -> Literal["open", "complete", "unknown"]:
    """Complete only if the transcript says so. No client marks every turn's end, so a missing mark says nothing."""
    if session.phase in ("working", "asking", "overflowed") or session.cut_short:
        return "open"
    last = next(reversed(session.ledger.messages.kept), None)
    if session.interrupted:
        return "open" if last is None or last.calls else "unknown"
    if session.phase == "closed" and last and not last.answered and not session.ledger.last_word():
        return "open"
    if session.phase != "replied":
        return "complete"
    text = reply.text if (reply := session.ledger.last_word()) else ""
    announces = text.endswith((":", "：")) or (
        0 < len(text) <= _NARRATION_CHARS and NARRATION(intention(text, len(text)))
    )
    return "open" if announces else "unknown"
