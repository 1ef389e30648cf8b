"""What a session that has stopped needs from the user. What the client says comes first, then what silence suggests."""

from typing import Literal, NamedTuple, Protocol, TypeAlias

from msgspec import Struct

from ctxwatchd.session.activity import Doing, State
from ctxwatchd.session.ledger.offers import last_question
from ctxwatchd.session.state import Session
from ctxwatchd.session.turn import turn_of
from ctxwatchd.settings.sections import Sessions
from ctxwatchd.text.sentences import shorten
from ctxwatchd.text.times import epoch_of

Need: TypeAlias = Literal["permission", "answer", "limit", "error", "look", "review"]
Stop: TypeAlias = Literal[
    "", "limit", "error", "question", "approval", "likely approval", "request", "turn", "narration", "job", "finish"
]
HANDOFFS = ("limit", "error")  # another agent can carry on, though this one cannot

_TELLING_SECONDS = 60  # of silence, where the next step takes a moment unless something is in its way
_LONG_TURN_SECONDS = 300  # nobody watches a turn this long
_DETAIL_CHARS = 160
_INSTANT = ("edit", "read", "search")
_REPLIED = ("narration", "job", "finish")


class Client(Protocol):
    @property
    def state(self) -> str: ...
    @property
    def doing(self) -> Doing: ...
    @property
    def since(self) -> float: ...


class Signs(Struct, kw_only=True):
    """What the transcript shows. It is small, so the daemon can judge again as time passes."""

    stop: Stop = ""
    at: float = 0.0
    detail: str = ""  # the error, the question or the call
    was_long: bool = False  # the finished turn
    is_closed: bool = False
    is_headless: bool = False
    has_worked: bool = False
    quota: float = 0.0
    resets_at: float = 0.0


class Needs(NamedTuple):
    what: Need | None = None
    since: float = 0.0
    detail: str = ""
    inferred: bool = False
    pressing: bool = True  # the user cannot be assumed to have seen it
    resets_at: float = 0.0
    goes_on: bool = False


NO_NEEDS = Needs()
_GOES_ON = Needs(goes_on=True)


def signs_of(session: Session) -> Signs:
    signs = Signs(
        at=epoch_of(session.thread.worked),
        is_closed=session.phase == "closed",
        is_headless=session.headless,
        has_worked=session.tool_calls > 0,
        quota=session.quota,
        resets_at=session.resets_at,
    )
    calls = [call for call in session.open_calls.values() if not call.subagent]
    if session.cut_short:
        signs.stop, signs.at = "limit" if session.limited else "error", epoch_of(session.stopped)
        signs.detail = session.ledger.stopped_by
    elif asked := [call for call in calls if call.kind == "ask" and session.phase in ("asking", "working")]:
        signs.stop, signs.detail = "question", "" if asked[-1].opaque else asked[-1].target
    elif session.phase == "working":
        is_instant = session.mode != "bypassPermissions" and all(call.kind in _INSTANT for call in calls)
        is_likely = (session.approval or is_instant) and not session.headless
        signs.stop = "request" if not calls else "likely approval" if is_likely else "turn"
        signs.stop = "approval" if session.approval == "asked" else signs.stop
        signs.detail = calls[0].label if calls else ""
    elif session.phase in ("waiting", "replied") and not session.interrupted:
        signs.stop = "job" if _awaits_a_job(session) else "narration" if turn_of(session) == "open" else "finish"
        began = epoch_of(session.attended)
        signs.was_long = bool(began) and signs.at - began >= _LONG_TURN_SECONDS
        signs.detail = last_question(last.text) if (last := session.ledger.last_word()) else ""
    signs.detail = signs.detail and shorten(signs.detail, _DETAIL_CHARS)
    return signs


def needs_of(signs: Signs, state: State, client: Client, modified: float, now: float, rules: Sessions) -> Needs:
    since, has_left = min(signs.at or modified, modified), signs.is_closed or client.state == "exited"
    if state == "crashed":
        return NO_NEEDS
    if signs.stop == "limit" or signs.stop == "error":
        # Whoever quit the client has seen the error. Nobody sees that of a scripted run.
        is_unseen, resets_at = signs.is_headless or not has_left, signs.resets_at * (signs.stop == "limit")
        needs = Needs(signs.stop, since, signs.detail, pressing=is_unseen, resets_at=resets_at)
        return needs if signs.has_worked or not has_left or (signs.is_headless and signs.stop == "limit") else NO_NEEDS
    if has_left:
        return NO_NEEDS
    if signs.stop == "question":
        return Needs("answer", since, signs.detail)
    if client.doing == "permission" or client.doing == "answer":
        return Needs(client.doing, client.since, signs.detail * (signs.stop not in _REPLIED))
    if signs.stop == "approval":
        return Needs("permission", since, signs.detail)
    if signs.stop not in _REPLIED:
        return _from_silence(signs, client, since, now - modified, rules) if signs.stop else NO_NEEDS
    is_stalled = now - modified >= rules.stalled_minutes * 60
    if signs.stop == "narration" and client.doing != "idle":  # some clients record a call only once it has run
        return Needs("look", since) if is_stalled else _GOES_ON
    if signs.stop == "job" and not (is_stalled or signs.detail):  # it may be a server, which never ends
        return _GOES_ON
    return _after_a_turn(signs, state, since) if client.doing != "busy" and state != "working" else NO_NEEDS


def _after_a_turn(signs: Signs, state: State, since: float) -> Needs:
    """One turn in five ends in a question. After a short one the user is most likely there to read it."""
    if signs.is_headless or not (signs.was_long or (signs.detail and state != "ended")):
        return NO_NEEDS
    need: Need = "answer" if signs.detail else "review"
    return Needs(need, since, signs.detail, inferred=signs.stop == "job" and need == "review", pressing=signs.was_long)


def _from_silence(signs: Signs, client: Client, since: float, silence: float, rules: Sessions) -> Needs:
    if silence >= _TELLING_SECONDS:
        if signs.stop == "request" and signs.quota >= 100 and not 0 < signs.resets_at < since:
            return Needs("limit", since, inferred=True, resets_at=signs.resets_at)
        if signs.stop == "likely approval" and not client.doing:
            return Needs("permission", since, signs.detail, inferred=True)
    is_unexplained = silence >= rules.stalled_minutes * 60 and client.doing != "idle"
    return Needs("look", since, signs.detail) if is_unexplained else NO_NEEDS


def _awaits_a_job(session: Session) -> bool:
    """An agent that ends its turn to wait for a subagent or a command has not finished."""
    calls = (job.call for job in session.failures.jobs.running() if job.call.line >= session.ledger.task.line)
    return any(call.kind == "delegate" or not call.command.endless for call in calls)
