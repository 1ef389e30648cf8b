"""What a session that has stopped needs from the user."""

from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from ctxwatchd.session.state import Session
from ctxwatchd.text.times import epoch_of

Need: TypeAlias = Literal["limit", "error"]
HANDOFFS = ("limit", "error")  # another agent can carry on, though this one cannot

_FULL_QUOTA_SECONDS = 60  # of silence in a turn; a client at its limit can stop without a word


class Signs(Struct, frozen=True):
    """What the transcript shows. It is small, so the daemon can judge again as time passes."""

    stopped_by: Need | None = None
    at: float = 0.0  # its last record
    quota_is_spent: bool = False  # and the next thing due is a request
    resets_at: float = 0.0


class Needs(NamedTuple):
    what: Need | None = None
    since: float = 0.0
    resets_at: float = 0.0


NO_NEEDS = Needs()


def signs_of(session: Session) -> Signs:
    is_cut_short = session.cut_short and session.phase != "overflowed"
    return Signs(
        stopped_by=("limit" if session.limited else "error") if is_cut_short else None,
        at=epoch_of(session.stopped if is_cut_short else session.updated),
        quota_is_spent=session.quota >= 100 and session.phase == "working" and not session.open_calls,
        resets_at=session.resets_at,
    )


def needs_of(signs: Signs, modified: float, now: float) -> Needs:
    since = signs.at or modified
    if signs.stopped_by:
        return Needs(signs.stopped_by, since, signs.resets_at * (signs.stopped_by == "limit"))
    if signs.quota_is_spent and now - modified >= _FULL_QUOTA_SECONDS and not 0 < signs.resets_at < since:
        return Needs("limit", since, signs.resets_at)
    return NO_NEEDS
