"""What has happened in the repository since a note was saved."""

from collections.abc import Iterator

from ctxwatchd.notes.render.page import bullet
from ctxwatchd.notes.sections import Section
from ctxwatchd.session.worktree import History, Worktree
from ctxwatchd.text.clean import clip
from ctxwatchd.text.markdown import code

MOVED_CHARS = 1_400

_LINE_CHARS = 300
_ITEM_CHARS = 100


def render_moved(then: Worktree | None, now: Worktree, history: History, branch: str | None) -> str:
    """The section, or nothing. Without `then`, only commits and the `branch` from the transcript can be compared."""
    section = ""
    for line in _lines(then, now, history, then.branch if then else branch):
        section += line * (len(section) + len(line) <= MOVED_CHARS - len(Section.MOVED) - 5)
    return section and f"\n## {Section.MOVED}\n{section}"


def with_moved(note: str, section: str) -> str:
    """It follows Current Role, so that it is read before all that it may overturn."""
    start = note.find("\n## ", note.find(f"\n## {Section.ROLE}\n") + 1)
    return note[:start] + section + note[start:] if start > 0 else note + section


def _lines(then: Worktree | None, now: Worktree, history: History, branch: str | None) -> Iterator[str]:
    if branch is not None and branch != now.branch:
        yield bullet("Branch: ", f"now {_branch(now.branch)}; the session was on {_branch(branch)}.")
    elif history.is_rewritten and then:
        yield bullet(
            "HEAD: ", f"{code(then.head[:7])} is no longer part of the branch; it was reset, amended or rebased."
        )
    if history.commits:
        yield bullet("New commits: ", _listing(history.commits))
    if then is None:
        return
    if stashed := [subject for stash, subject in now.stashes.items() if stash not in then.stashes]:
        yield bullet("New in `git stash`: ", _listing(stashed))
    if popped := [subject for stash, subject in then.stashes.items() if stash not in now.stashes]:
        yield bullet("Gone from `git stash`: ", _listing(popped))
    settled = [path for path in then.changed if path not in (*now.changed, *now.unseen) and now.is_whole]
    if undone := [code(path) for path in settled if path not in history.files]:
        yield bullet("Had uncommitted changes, which are now reverted or stashed: ", _listing(undone))
    if committed := [code(path) for path in settled if path in history.files]:
        yield bullet("Had uncommitted changes, and now stand as in HEAD: ", _listing(committed))
    known = (path for path in now.changed if path in then.changed or then.is_whole)
    if changed := [code(path) for path in known if now.changed[path] != then.changed.get(path)]:
        yield bullet("Changed since: ", _listing(changed))


def _branch(name: str) -> str:
    return code(name) if name else "a detached HEAD"


def _listing(entries: list[str]) -> str:
    shown: list[str] = []
    for entry in entries:
        if shown and sum(map(len, shown)) + len(entry) > _LINE_CHARS - _ITEM_CHARS:
            break
        shown.append(entry if entry.startswith("`") else clip(entry, _ITEM_CHARS))
    return "; ".join(shown) + f" and {len(entries) - len(shown)} more" * (len(entries) > len(shown))
