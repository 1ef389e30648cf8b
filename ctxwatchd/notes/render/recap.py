"""What a session has done, in a few lines, for `status --since` and `report`."""

from collections.abc import Sequence

from ctxwatchd.notes.render.wording import checks_phrase
from ctxwatchd.session.ledger import replies
from ctxwatchd.session.state import Session
from ctxwatchd.text.sentences import shorten

_MAX_COMMITS = 5
_WORDS_CHARS = 200


def recap_of(thread: Sequence[Session]) -> list[tuple[str, str]]:
    """Labels and texts. The thread's newest session comes last."""
    session = thread[-1]
    ledger, commits = session.ledger, [commit.name for one in thread for commit in one.ledger.work.commits]
    is_checked = any(run.edits == session.edits for run in ledger.checks.last.values())
    unchecked = "none ran after the last edit" * bool(session.edits and not is_checked and not ledger.is_blank())
    last = "".join(reply.text for reply in ledger.replies.kept[-1:])
    lines = {
        "Commits": "; ".join(reversed(commits[-_MAX_COMMITS:])) + " …" * (len(commits) > _MAX_COMMITS),
        "Checks": "; before it, ".join(filter(None, (unchecked, checks_phrase(session, 0)))),
        "Last words": replies.gist(last, _WORDS_CHARS) or shorten(last, _WORDS_CHARS),
    }
    return [(label, text) for label, text in lines.items() if text]


def work_by_name(session: Session) -> list[tuple[str, str]]:
    """The latest tasks and commits, for `report`. Only the first of each has a label."""
    ledger = session.ledger
    tasks = [past.title or past.request for past in ledger.earlier.kept if past.files or past.commits]
    lists = {"Tasks": [*tasks, ledger.headline()], "Commits": [commit.name for commit in ledger.work.commits]}
    return [
        ("" if number else label, text)
        for label, texts in lists.items()
        for number, text in enumerate(filter(None, texts[-_MAX_COMMITS:]))
    ]
