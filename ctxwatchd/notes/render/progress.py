"""What the present task's calls have left behind: commits, checks, files, and ways round the machine."""

from collections.abc import Iterator, Sequence

from ctxwatchd.notes.render.open_work import blockers_of
from ctxwatchd.notes.render.page import Claim, Item, Quoted, bullet
from ctxwatchd.notes.render.wording import call_phrase, checks_phrase, failure_phrase, relative, span
from ctxwatchd.notes.sections import Section
from ctxwatchd.session.calls import Call, short_path
from ctxwatchd.session.ledger import replies
from ctxwatchd.session.ledger.audit import OpenFact
from ctxwatchd.session.state import Session
from ctxwatchd.session.worktree import Worktree, inside
from ctxwatchd.shell.absence import is_barred
from ctxwatchd.shell.commands import read_command
from ctxwatchd.text.markdown import code
from ctxwatchd.text.sentences import shorten

_LINE_CHARS = 320
_MAX_FINISHED = 8  # the rest are in the archive
_MAX_COMMITS = 5
_REPORT_STEPS = 20  # later, the agent has said or used what a subagent found
_LATEST_REPLIES = 6
_MAX_FILES = 30
_BRIEF_FILES = 6
_PATH_CHARS = 140
_CALL_CHARS = 140
_END = 1e12  # an order after every step


def work_items(session: Session, quoted: Quoted) -> Iterator[Item]:
    ledger, work, start = session.ledger, session.ledger.work, session.ledger.task.step
    finished = [todo.text for todo in ledger.finished_tasks() if ledger.plans.added.get(todo.id, 0) >= start]
    commits = [commit.name for commit in work.commits if commit.step > start]
    # Those since the agent's last words stand under Unfinished, and those of a finished turn are in its report.
    reported = max([start, *(reply.step for reply in ledger.replies.kept if reply.closing)])
    spoke = max([reported, *(reply.step for reply in ledger.replies.kept[-1:])])
    acts = [one.call for one in work.acts if one.step > reported and (one.step < spoke or one not in work.trail)]
    lines = {
        "Tasks marked done: ": "; ".join(finished[-_MAX_FINISHED:]),
        "Commits: ": "; ".join(commits[-_MAX_COMMITS:]),
        "Pull requests of this session: ": ", ".join(dict.fromkeys([*session.pull_requests, *work.pull_requests])),
        "Also ran: ": ", ".join(call_phrase(call, session, _CALL_CHARS) for call in acts),
        "Last checks: ": checks_phrase(session, since=start),
    }
    for order, (label, text) in enumerate(lines.items()):
        if text:
            yield Item(Section.PROGRESS, bullet(label, text), Claim.STATE, _END + order)
    for failure in session.failures.abandoned():
        is_told = any(one.error == failure.error for one in work.detours)
        if failure.line >= ledger.task.line and not (is_told or read_command(failure.target).asks_status):
            yield Item(
                Section.PROGRESS, bullet("Tried: ", failure_phrase(failure, session, 100)), Claim.HISTORY, _END - 1
            )
    report = work.report
    if report and report.step > max(reported, ledger.step - _REPORT_STEPS):
        text = replies.gist(report.text, _LINE_CHARS, quoted.has)
        label = f"Subagent, on {code(shorten(report.errand, _CALL_CHARS))}: "
        yield from [Item(Section.PROGRESS, bullet(label, text), Claim.HISTORY, report.step)] * bool(text)
    for refused in work.refused[-1:]:
        changes = refused.call.kind == "edit" or refused.call.command.changes
        if changes and max(start, reported) <= refused.step < ledger.step:
            text = call_phrase(refused.call, session, _CALL_CHARS)
            yield Item(Section.PROGRESS, bullet("Refused or stopped: ", text), Claim.HISTORY, refused.step)


def detour_items(session: Session) -> Iterator[Item]:
    blocking = {failure.error for failure in blockers_of(session)}
    for detour in reversed(session.ledger.work.detours):
        failed = f"{_opening(detour.failed, session)} failed with {code(shorten(detour.error, _CALL_CHARS))}"
        if detour.worked:
            text = bullet("Works: ", f"{_opening(detour.worked, session)}, where {failed}")
            yield Item(Section.DETOURS, text, Claim.STATE, detour.step)
        elif detour.error not in blocking and is_barred(detour.error) and detour.failed.target[:1].isalpha():
            yield Item(Section.DETOURS, bullet("No way found: ", failed), Claim.LATEST, detour.step)


def _opening(call: Call, session: Session) -> str:
    """A command without the script that it is given."""
    return span(call.target.partition("\n")[0], session, 2 * _CALL_CHARS)


def file_items(session: Session, dropped: Sequence[OpenFact], worktree: Worktree | None = None) -> Iterator[Item]:
    """`worktree` is what git said after the last edit. It knows of edits by scripts, and of the user's own commits."""
    work, start = session.ledger.work, session.ledger.task.step
    committed = work.commits[-1].step if work.commits else 0
    spoken_of = " ".join(reply.text for reply in session.ledger.replies.kept[-_LATEST_REPLIES:])
    asked = max([start, *(message.step for message in session.ledger.requests()[:1])])
    groups: dict[tuple[Section, int, str], list[str]] = {}
    unexplained = dict(worktree.changed) if worktree else {}
    for path, file in reversed(work.files.items()):
        known_as = inside(worktree.root, session.on_this_machine(path)) if worktree else ""
        if file.deleted or file.by_subagent:
            order, label = (4, "Deleted: ") if file.deleted else (3, "Edited by subagents: ")
        elif path.startswith("/") and relative(path, session) == path and session.cwd:
            order, label = 5, "Edited outside the folder: "
        elif file.step < committed:
            order, label = 2, "Edited before the last commit: "
        elif worktree and known_as in worktree.clean:
            order, label = 2, "Edited, and git shows no change now: "
        elif file.step < start:
            order, label = 1, "Edited in earlier tasks, with no commit seen since: "
        else:
            order, label = 0, "Edited, with no commit seen since: "
        if file.step >= start or order == 1:
            unexplained.pop(known_as, None)
            section = Section.DROPPED if OpenFact("file", path) in dropped else Section.FILES
            groups.setdefault((section, order, label), []).append(span(path, session, _PATH_CHARS))
    if unexplained:
        label = "Also uncommitted, says git; not known to be this session's: "
        groups[Section.FILES, 5, label] = [span(path, session, _PATH_CHARS) for path in unexplained]
    if read := [
        span(path, session, _PATH_CHARS)
        for path, step in reversed(work.read.items())
        if path and path not in work.files and step > start and (step > asked or short_path(path) in spoken_of)
    ]:
        groups[Section.FILES, 6, "Read lately: "] = read[:_BRIEF_FILES]
    for (section, order, label), paths in sorted(groups.items()):
        text, brief = (
            bullet(label, _listing(paths, limit)) for limit in (_MAX_FILES // (1 + bool(order)), _BRIEF_FILES)
        )
        yield Item(section, text, Claim.LATEST if order else Claim.STATE, _END + order, brief)


def _listing(paths: list[str], limit: int) -> str:
    return ", ".join(paths[:limit]) + (f" and {len(paths) - limit} more" if len(paths) > limit else "")
