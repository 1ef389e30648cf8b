"""Takes in what a transcript says about the session itself: its id, folder, model, title and lineage."""

from ctxwatchd.events import MAX_ID_CHARS, SessionInfo
from ctxwatchd.session.moment import Moment
from ctxwatchd.session.state import Session
from ctxwatchd.text.clean import label, one_line, printable

_MAX_PATH_CHARS = 4_096
_MAX_MOVES = 8
_MAX_PULL_REQUESTS = 5
_LAST_STANDS = (
    *("headless", "embedded", "imported", "is_subagent"),
    *("window", "system_prompt_bytes", "tool_definition_bytes"),
)


def take_in(info: SessionInfo, session: Session, at: Moment) -> None:
    if info.id and not session.id:
        session.id = one_line(printable(info.id[:MAX_ID_CHARS]))
    if (cwd := info.moved_to or session.cwd or info.cwd) and cwd != session.cwd:
        _move(session, cwd[:_MAX_PATH_CHARS], at)
    if info.model and (model := label(info.model)) != session.model:
        if session.model:
            session.gauge.on_model_change()
        session.model = model
    # Some clients repeat the branch that they started on, whatever has been checked out since.
    if info.branch and (branch := label(info.branch)) != session.recorded_branch:
        session.branch = session.recorded_branch = branch
    for name in ("mode", "client_version"):
        if value := getattr(info, name):
            setattr(session, name, label(value))
    if info.window not in (None, session.window):
        session.gauge.maximum, session.window_since = 0, at.time
    for name in _LAST_STANDS:
        if (value := getattr(info, name)) is not None:
            setattr(session, name, value)
    _take_lineage(info, session, at)
    if at.settings.privacy.store_text:
        _take_text(info, session)


def _move(session: Session, cwd: str, at: Moment) -> None:
    if session.cwd and session.steps:
        session.left = [*(old for old in session.left if old != session.cwd), session.cwd][-_MAX_MOVES:]
    session.cwd, session.folder = cwd, at.settings.watch.on_this_machine(cwd)


def _take_lineage(info: SessionInfo, session: Session, at: Moment) -> None:
    thread = session.thread
    thread.root = thread.root or (info.root or "")[:MAX_ID_CHARS]
    thread.opened = thread.opened or info.opened or ""
    if info.forked_from and label(info.id or "", MAX_ID_CHARS) == session.id:
        thread.continues, thread.since = label(info.forked_from, MAX_ID_CHARS), info.opened or at.time
    if info.continued_in:
        thread.continued_in = label(info.continued_in, MAX_ID_CHARS)


def _take_text(info: SessionInfo, session: Session) -> None:
    if info.title and (title := label(info.title, 120)) != session.title:
        session.title = title
        session.ledger.on_title(title)
    if info.pull_request and (url := label(info.pull_request, 200)) not in session.pull_requests:
        session.pull_requests = [*session.pull_requests[1 - _MAX_PULL_REQUESTS :], url]
