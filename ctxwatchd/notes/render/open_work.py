"""What is not done: calls in flight, the agent's intention, open lists, failures, and what follows from them."""

from collections.abc import Iterator, Sequence

from ctxwatchd.notes.render.page import Claim, Item, Quoted, bullet
from ctxwatchd.notes.render.state_dump import fixes_tried
from ctxwatchd.notes.render.wording import call_phrase, failure_phrase, in_flight, missing_items, pending_question, span
from ctxwatchd.notes.sections import ALL_DONE, Section
from ctxwatchd.session.calls import Call
from ctxwatchd.session.failures.records import KnownFailure
from ctxwatchd.session.ledger import cues, replies
from ctxwatchd.session.ledger.audit import OpenFact
from ctxwatchd.session.ledger.replies import KeptReply
from ctxwatchd.session.ledger.work import RecentCall
from ctxwatchd.session.state import Session
from ctxwatchd.session.turn import turn_of
from ctxwatchd.session.view import View
from ctxwatchd.session.worktree import Worktree
from ctxwatchd.shell.progress import is_throwaway
from ctxwatchd.text.figures import counted
from ctxwatchd.text.markdown import code
from ctxwatchd.text.sentences import shorten

_MAX_CALLS = 4
_MAX_TODOS = 30
_MAX_LEFT = 12
_MAX_BLOCKERS = 4
_CALL_CHARS = 300
_LINE_CHARS = 260
_STALE_LIST_STEPS = 25
_ANNOUNCED_CALLS = 30  # by then, the steps that the agent announced are likelier done than not
_OUTCOMES = {
    "ok": "done",
    "unknown": "no result recorded",
    "failed": "failed",
    "timeout": "timed out",
    "refused": "refused or stopped",
}
_JUST_FAILED_CALLS = 2


def unfinished_items(
    session: Session, dropped: Sequence[OpenFact], quoted: Quoted, worktree: Worktree | None = None
) -> Iterator[Item]:
    lines = [*_calls(session)]
    if question := pending_question(session):
        quoted.is_new(question)
        lines.append(bullet("Agent, waiting for an answer: ", question))
    if session.ledger.work.stashes and (worktree is None or worktree.stashes):
        lines.append(bullet("Stashed, and not restored: ", f"changes lie in {code('git stash')}"))
    for order, line in enumerate(lines):
        yield Item(Section.UNFINISHED, line, Claim.OPEN_WORK, order)
    yield from _todos(session, dropped, quoted)
    for order, line in enumerate(_in_prose(session, quoted), len(lines)):
        yield Item(Section.UNFINISHED, line, Claim.OPEN_WORK, order)


def blockers_of(session: Session) -> list[KnownFailure]:
    """Open failures of the present task that nothing since has put in doubt."""
    since = session.ledger.task.line
    asked = max([since, *(message.line for message in session.ledger.requests()[:1])])
    found = []
    for failure in session.failures.open():
        # An agent that has made other calls since a passing error has gone round it. A tool's is mended at once.
        ago = session.failures.trail.calls - failure.last_call
        is_fresh = failure.line >= asked and ago <= (0 if failure.tool else _JUST_FAILED_CALLS)
        is_check = bool(failure.checks) and not is_throwaway(failure.target)
        if failure.line >= since and (failure.persistent or (not failure.doubtful and (is_check or is_fresh))):
            found.append(failure)
    return found[-_MAX_BLOCKERS:]


def blocker_items(session: Session, view: View, dropped: Sequence[OpenFact]) -> Iterator[Item]:
    if (error := session.ledger.stopped_by) and not session.limited:
        yield Item(Section.BLOCKERS, bullet("The turn ended on an error: ", error), Claim.OPEN_WORK, -1)
    failures, stuck = blockers_of(session), [alert.signature for alert in view.alerts]
    for alert in session.detectors.open_alerts():
        if alert.line >= session.ledger.task.line and all(alert.signature != one.signature for one in failures):
            brief, tried = bullet("Stuck: ", alert.summary), fixes_tried(alert) if alert.kind == "complaints" else []
            text = bullet("Stuck: ", f"{alert.summary.partition(';')[0]}. Tried in vain:", tried) if tried else brief
            yield Item(Section.BLOCKERS, text, Claim.OPEN_WORK, alert.line, brief)
    for failure in failures:
        section = Section.DROPPED if OpenFact("failure", failure.name) in dropped else Section.BLOCKERS
        label = "Stuck: " if failure.signature in stuck else "Failure: "
        remark = " (The agent calls it pre-existing or unrelated.)" * _is_disowned(session, failure)
        yield Item(section, bullet(label, failure_phrase(failure, session) + remark), Claim.OPEN_WORK, failure.line)


def next_items(session: Session, view: View, *, left_open: bool, paused: bool) -> Iterator[Item]:
    """Ours, but each follows from a line above. `paused` is whether an account was saved in the last turn."""
    turn, steps = turn_of(session), []
    failures = blockers_of(session)
    spoke = max((reply.line for reply in session.ledger.replies.kept[-1:]), default=0)
    if view.alerts and failures and session.edits == failures[-1].edits and spoke < failures[-1].line:
        steps.append("Change approach: the attempts so far keep ending the same way.")
    is_running = any(call.command.checks for call in in_flight(session))
    for failing in [one for one in failures if one.checks and session.edits > one.edits and not is_running][-1:]:
        check = span(" && ".join(failing.checks.values()), session, 100)
        steps.append(f"Run {check} again: it has not run since the edits.")
    if pending_question(session):
        steps.append("Get the user's answer to the question under Unfinished.")
    elif paused:
        steps.insert(0, "The work was paused. Take the next step from the account under Current Task.")
    elif session.interrupted:
        steps.append("The user stopped the agent in mid-turn. Ask whether to carry on.")
    elif turn == "open":
        is_unsure = any(not _only_looks(call) for call in in_flight(session)) and not _is_unapproved(session)
        first = "See whether the call in flight took effect, then carry" if is_unsure else "Carry"
        steps.insert(
            0, f"The turn was cut off{' by a usage limit' * (view.needs == 'limit')}. {first} on with Current Task."
        )
    elif session.ledger.notes.is_untouched:
        steps.append("No file has been edited since this session took the work over. Carry on with Current Task.")
    elif turn == "unknown":
        steps.append(
            "The transcript does not show whether the agent had finished. Compare its last words with the request."
        )
    elif session.ledger.messages.kept:
        then = "What it left open is under Unfinished." if left_open else ALL_DONE
        steps.append(f"The last turn was completed. {then}")
    for order, step in enumerate(steps):
        yield Item(Section.NEXT, bullet("", step), Claim.OPEN_WORK, order)


def _is_disowned(session: Session, failure: KnownFailure) -> bool:
    later = [reply.text for reply in session.ledger.replies.kept if reply.line > failure.line]
    return bool(failure.checks) and any(map(cues.NOT_MINE, later[:2]))


def _is_unapproved(session: Session) -> bool:
    """Of several open calls, it is not known which one waits."""
    return session.approval == "asked" and len(session.open_calls) == 1


def _calls(session: Session) -> Iterator[str]:
    ledger = session.ledger
    for last in ledger.work.trail[-1:]:
        if last.outcome == "refused" and last.step == ledger.step and last.call.kind in ("shell", "edit", "delegate"):
            yield bullet("Refused, or stopped and possibly half done: ", call_phrase(last.call, session, _CALL_CHARS))
    calls = in_flight(session)
    lead = (
        "Not run; it waited for the user's approval: " if _is_unapproved(session) else "In flight, possibly half done: "
    )
    for call in [call for call in calls if not _only_looks(call)][-_MAX_CALLS:]:
        yield bullet(lead, call_phrase(call, session, _CALL_CHARS))
    if looks := [call_phrase(call, session, _CALL_CHARS // 2) for call in calls if _only_looks(call)][-_MAX_CALLS:]:
        yield bullet("In flight, no result yet: ", ", ".join(looks))
    for job in session.failures.jobs.running()[-_MAX_CALLS:]:
        # A later `kill` may have hit it. And what was to end by itself has done so by the next task.
        lasts = job.call.kind == "shell" and job.call.command.endless
        if job.call.line > ledger.work.killed and (lasts or (job.call.line >= ledger.task.line and not job.judged)):
            yield bullet("In the background, not seen to end: ", call_phrase(job.call, session, _CALL_CHARS // 2))


def _todos(session: Session, dropped: Sequence[OpenFact], quoted: Quoted) -> Iterator[Item]:
    ledger = session.ledger
    todos = ledger.open_tasks() if ledger.plans.changed >= ledger.task.step else []
    for order, todo in enumerate(todos[:_MAX_TODOS], 100):
        quoted.is_new(todo.text)
        section = Section.DROPPED if OpenFact("task", todo.text) in dropped else Section.UNFINISHED
        yield Item(
            section, bullet("[>] " if todo.status == "in_progress" else "[ ] ", todo.text), Claim.OPEN_WORK, order
        )
    remarks = [f"{len(todos) - _MAX_TODOS} more are open"] * (len(todos) > _MAX_TODOS)
    if todos and (steps := ledger.step - ledger.plans.changed) > _STALE_LIST_STEPS:
        remarks.append(f"last updated {steps} steps ago, so some of it may be done")
    if remarks:
        yield Item(Section.UNFINISHED, bullet("Task list: ", f"{'; '.join(remarks)}."), Claim.OPEN_WORK, 200)


def _in_prose(session: Session, quoted: Quoted) -> Iterator[str]:
    """What the agent said in this turn that it would do, or that is left."""
    ledger, message = session.ledger, session.ledger.messages.last_typed()
    asked = message.step if message else 0
    # "Go on" is about what the reply before it left open.
    said = ledger.replies.since(max(ledger.task.step, asked - bool(message and message.thin and not message.context)))
    last = said[-1] if said and said[-1].step > asked else None
    if turn_of(session) == "open" or (last and not last.closing):
        done = _calls_since(session, last)
        is_ticked = last is not None and ledger.plans.changed > last.step and bool(ledger.open_tasks())
        if last and not is_ticked and quoted.is_new(meant := replies.intention(last.text, _LINE_CHARS)):
            yield bullet("Agent, last: ", f"{meant} → Since then: {done}" if done else meant)
        elif done and not is_ticked:
            yield bullet("The turn stopped after: ", done)
    calls = 0
    for reply in reversed(said):
        calls += reply.calls
        found = replies.left_open(reply.text, lists_only=calls > 0 or not reply.closing)
        if (
            not (found or reply.closing)
            and calls <= _ANNOUNCED_CALLS
            and session.ledger.plans.changed <= reply.step + 1
        ):
            found = replies.steps(reply.text)
        if left := [shorten(line, _LINE_CHARS) for line in found if quoted.is_new(line)]:
            label = (
                f"Agent, {counted(calls, 'call')} ago, so some or all may be done: "
                if calls
                else "Agent, still to do: "
            )
            if len(left) > _MAX_LEFT:
                left[_MAX_LEFT:] = [missing_items(len(left) - _MAX_LEFT, reply.line)]
            yield bullet(label, "; ".join(left)) if calls or len(left) == 1 else bullet(label, "", left)
        if found or reply.closing:
            break


def _calls_since(session: Session, reply: KeptReply | None) -> str:
    """The calls that have ended since the agent last spoke. Those that only looked around are counted."""
    ledger = session.ledger
    since = reply.step if reply else max([0, *(message.step for message in ledger.messages.kept[-1:])])
    ended = [one for one in ledger.work.trail if one.step > since]
    acting = {one.call.target: one for one in ended if not _only_looks(one.call) and one.outcome != "running"}.values()
    told = [f"{call_phrase(one.call, session, _CALL_CHARS // 2)} ({_outcome(one)})" for one in acting]
    others = reply.calls - len(in_flight(session)) - len(told) if reply else 0
    if others > 0 and ended:
        is_all_known = others + len(told) <= len(ended)
        told.insert(0, counted(others, "read-only call" if is_all_known else "other call"))
    return ", ".join(told)


def _outcome(ended: RecentCall) -> str:
    """That a command ended without an error does not show that it did what it was meant to."""
    return "ran" if ended.outcome == "ok" and ended.call.kind == "shell" else _OUTCOMES[ended.outcome]


def _only_looks(call: Call) -> bool:
    if call.kind == "shell":
        return not call.command.runs and not call.target.endswith("…")
    return call.kind in ("read", "search", "fetch", "poll")
