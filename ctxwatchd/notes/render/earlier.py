"""What came before the present task, and what a compaction's summary hands on."""

from collections.abc import Iterator
from itertools import islice

from ctxwatchd.notes.render.page import AFTER_STEPS, Claim, Item, Quoted, bullet
from ctxwatchd.notes.sections import Section
from ctxwatchd.session.ledger import cues, replies
from ctxwatchd.session.ledger.binding import is_constraint
from ctxwatchd.session.ledger.ledger import Ledger
from ctxwatchd.session.ledger.summary import KeptSummary, Part
from ctxwatchd.session.ledger.tasks import PastTask, passed_over
from ctxwatchd.text.figures import counted
from ctxwatchd.text.sentences import shorten
from ctxwatchd.text.terms import share_in, subject_of, terms

_IN_FULL = 2  # the latest tasks, which the present one most likely builds on
_MAX_TASKS = 5
_BRIEF_CHARS = 160
_LINE_CHARS = 280
_POINT_CHARS = 600
_PREMISE_CHARS = 800
_MAX_LINES = 8  # of a summary, under one heading
_GOAL_LINES = 2
_SAME_START = 40
_DONE = 0.7  # of a pending line's terms, found in something finished
_LEARNED = ("goal", "rules", "findings", "errors")
_OPEN = ("pending", "present")
_CLAIMS = {Section.EARLIER: Claim.HISTORY, Section.UNFINISHED: Claim.OPEN_WORK}


def earlier_items(ledger: Ledger, quoted: Quoted) -> Iterator[Item]:
    kept, shown = ledger.earlier.kept, _worth_a_line(ledger)
    edited_since = set(ledger.task.files)
    for index in reversed(shown):
        past, is_recent = kept[index], index >= len(kept) - _IN_FULL
        outcome = (past is kept[-1] and _premise(ledger, past, quoted)) or past.outcome
        remark = " (Its files have been edited since.)" * bool(past.files and edited_since.issuperset(past.files))
        if index == shown[0] and (omitted := ledger.earlier.omitted + len(kept) - len(shown)):
            remark += f" ({counted(omitted, 'other task')} not listed.)"
        edited_since.update(past.files)
        brief = _line(past, shorten(past.outcome, _BRIEF_CHARS), _BRIEF_CHARS, min(len(past.also), 1), remark)
        text = _line(past, outcome, _LINE_CHARS, len(past.also), remark) if is_recent else brief
        yield Item(
            Section.EARLIER, text, Claim.LATEST if is_recent or not index else Claim.HISTORY, index - len(kept), brief
        )


def _worth_a_line(ledger: Ledger) -> list[int]:
    """The first task often says what the whole session is for, so it stays. Old talk that changed nothing goes."""
    kept, rules = ledger.earlier.kept, {rule.text for rule in ledger.rules.kept}
    changed = [index for index, past in enumerate(kept) if past.files or past.commits or not past.request]
    wanted = {0, *changed[1 - _MAX_TASKS :], *range(len(kept) - _IN_FULL, len(kept))}
    return [
        index
        for index, past in enumerate(kept)
        if index in wanted and past.request not in rules
        if past.outcome or past.commits or past.left or (not index and len(subject_of(past.request)) > 1)
    ]


def summary_items(ledger: Ledger, quoted: Quoted) -> Iterator[Item]:
    if not (summary := ledger.summary):
        return
    groups: dict[Section, list[str]] = {}
    parts = [part for part in summary.parts if part.topic in (*_LEARNED, *_OPEN)]
    for part in sorted(parts, key=lambda part: part.topic not in ("goal", "errors")):
        section, lines = _placed(ledger, summary, part)
        groups.setdefault(section, []).extend(lines)
    for section, found in groups.items():
        label = "Summary"
        if section == Section.UNFINISHED:
            label += ", may be done since" if summary.calls_since else ", pending"
        elif section == Section.EARLIER:
            label += " at the last compaction"
        if lines := [*islice(filter(quoted.is_new, found), _MAX_LINES)]:
            brief = bullet(f"{label}: ", lines[0])
            text = brief if len(lines) == 1 else bullet(f"{label}: ", "", lines)
            yield Item(section, text, _CLAIMS.get(section, Claim.DECISIONS), AFTER_STEPS, brief)


def _placed(ledger: Ledger, summary: KeptSummary, part: Part) -> tuple[Section, list[str]]:
    """We have read what a compaction sums up, so its summary adds only what is pending and what was learned."""
    is_present, lines = summary.step >= ledger.task.step, replies.points(part.text, _POINT_CHARS)
    is_pending = part.topic == "pending" or (part.topic == "present" and summary.is_fresh)
    if is_pending:
        lines = _not_done(ledger, summary, lines)
        asked = (one for one in ledger.messages.since(summary.step + 1) if not one.thin and one.occasion == "request")
        if is_present and not summary.overtaken and not any(asked):
            return Section.UNFINISHED, lines
        later = [f"Pending then: {line}" for line in lines if cues.LATER(line)]
        return Section.EARLIER, later[:_GOAL_LINES]
    if part.topic in ("goal", "rules") and not any(one.step <= summary.step for one in ledger.messages.kept):
        return Section.INSTRUCTIONS if part.topic == "rules" else Section.TASK if is_present else Section.EARLIER, lines
    if part.topic == "goal" and not ledger.earlier.kept:
        return Section.EARLIER, lines[:_GOAL_LINES]
    is_recent = summary.step >= max([past.step for past in ledger.earlier.kept[-_IN_FULL:][:1]], default=0)
    return Section.EARLIER, [
        line for line in lines if is_recent and part.topic in _LEARNED and _lasts(line, is_present)
    ]


def _lasts(line: str, is_present: bool) -> bool:
    """Choices and causes retire with their task."""
    return is_constraint(line) or cues.IN_VAIN(line) or (is_present and (cues.CHOICE(line) or cues.DIAGNOSIS(line)))


def _premise(ledger: Ledger, past: PastTask, quoted: Quoted) -> str:
    """Until the present task has a report of its own, the one that it follows on from says where things stand."""
    kept = ledger.replies.kept
    if not kept or kept[0].step >= ledger.task.step or any(reply.closing for reply in kept[1:]):
        return ""
    text = replies.gist(kept[0].text, _PREMISE_CHARS, quoted.has)
    is_the_outcome = text[:_SAME_START] == past.outcome[:_SAME_START]
    return text + passed_over(kept[0].text, next(iter(ledger.said()), None)) if text and is_the_outcome else ""


def _line(past: PastTask, outcome: str, limit: int, also: int, remark: str) -> str:
    if not past.request:  # handed on by an earlier note, as it stood there
        return bullet("", shorten(past.outcome, 2 * limit))
    parts = [
        shorten(past.request, limit),
        *(f"User, later: {shorten(text, limit)}" for text in past.also[len(past.also) - also :]),
        outcome and f"Agent: {outcome}",
        f"Committed: {shorten('; '.join(past.commits), limit)}" * bool(past.commits),
        f"Still on its task list then: {'; '.join(past.left)}" * bool(past.left),
    ]
    return bullet("User: ", " → ".join(filter(None, parts)) + remark)


def _not_done(ledger: Ledger, summary: KeptSummary, lines: list[str]) -> list[str]:
    done = [terms(todo.text) for todo in ledger.finished_tasks()]
    done += [terms(commit.subject) for commit in ledger.work.commits if commit.step > summary.step]
    left = {line: terms(line) for line in lines if not cues.DONE(line)}
    return [line for line, found in left.items() if all(share_in(found, one) < _DONE for one in done)]
