"""Facts from what the agent did: tasks, calls, failures, commits and files."""

from collections.abc import Iterator, Sequence

from ctxwatchd.notes.render.facts.selection import Fact
from ctxwatchd.notes.render.facts.wording import (
    call_phrase,
    checks_phrase,
    failure_phrase,
    in_flight,
    pending_question,
    relative,
    span,
)
from ctxwatchd.notes.sections import Section
from ctxwatchd.session.calls import Call
from ctxwatchd.session.ledger.audit import OpenFact
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.shell.commands import read_command
from ctxwatchd.text.figures import counted
from ctxwatchd.text.sentences import shorten

_MAX_IN_FLIGHT = 4
_ESSENTIAL_TASKS = 12
_MAX_FINISHED = 4  # the rest are in the archive
_ESSENTIAL_FAILURES = 3
_MIN_COMMAND_WORTH = 0.4
_MAX_FILES = 30
_CALL_CHARS = 360
_COMMAND_CHARS = 170
_PATH_CHARS = 140
_RECENT_STEPS = 25
_MOVED_ON_STEPS = 4
_END = 1e12  # an order after every step
_TRAIL_OUTCOMES = {"failed": " (failed)", "timeout": " (timed out)", "refused": " (refused or interrupted)"}


def open_work(session: Session, lost: Sequence[OpenFact]) -> Iterator[Fact]:
    ledger = session.ledger
    if ledger.is_blank():
        return
    for number, call in enumerate(in_flight(session)[-_MAX_IN_FLIGHT:]):
        label = "In flight, no result yet: " if _only_looks(call) else "In flight, possibly half done: "
        yield Fact(Section.UNFINISHED, label, call_phrase(call, session, _CALL_CHARS), number - 100, essential=3)
    for step in ledger.work.trail[-1:]:
        if step.outcome == "refused" and step.step == ledger.step and step.call.kind in ("shell", "edit", "delegate"):
            text = call_phrase(step.call, session, _CALL_CHARS)
            yield Fact(Section.UNFINISHED, "Refused, or stopped and possibly half done: ", text, -101, essential=3)
    for age, job in enumerate(reversed(session.failures.jobs.running()[-_MAX_IN_FLIGHT:])):
        text = call_phrase(job.call, session, _COMMAND_CHARS)
        yield Fact(
            Section.UNFINISHED, "In the background, not seen to end: ", text, -50 - age, 3 / (1 + 3 * age), listing=True
        )
    if question := pending_question(session):
        yield Fact(Section.UNFINISHED, "Agent, waiting for an answer: ", question, -10, essential=3)
    dropped = [fact.text for fact in lost if fact.kind == "task"]
    tasks = ledger.open_tasks()
    for number, task in enumerate(tasks):
        section = Section.DROPPED if task.text in dropped else Section.UNFINISHED
        label = "[>] " if task.status == "in_progress" else "[ ] "
        essential = 6 if number < _ESSENTIAL_TASKS else 0
        yield Fact(section, label, task.text, number / 100, 1.5, essential=essential, fresh=True)
    if tasks and (steps := ledger.step - ledger.plans.changed) > _RECENT_STEPS:
        text = f"last updated {steps} steps ago, so some of it may be done."
        yield Fact(Section.UNFINISHED, "Task list: ", text, 0.99, essential=6)
    if len(tasks) > _ESSENTIAL_TASKS:
        yield Fact(Section.UNFINISHED, "Open tasks in all: ", str(len(tasks)), 0.98, essential=5)


def blockers(session: Session, view: View, lost: Sequence[OpenFact]) -> Iterator[Fact]:
    ledger = session.ledger
    if ledger.stopped_by:
        yield Fact(Section.BLOCKERS, "The turn ended on an error: ", ledger.stopped_by, -2, essential=5)
    failures = session.failures.open()
    failing, stuck = [failure.signature for failure in failures], [alert.signature for alert in view.alerts]
    for alert in [alert for alert in view.alerts if alert.signature not in failing][-_ESSENTIAL_FAILURES:]:
        yield Fact(Section.BLOCKERS, "Stuck: ", alert.summary, -1 + alert.line / _END, essential=5)
    dropped = [fact.text for fact in lost if fact.kind == "failure"]
    for age, failure in enumerate(reversed(failures)):
        section = Section.DROPPED if failure.name in dropped else Section.BLOCKERS
        essential = 5 if age < _ESSENTIAL_FAILURES else 0
        label = "Stuck: " if failure.signature in stuck else "Failure: "
        yield Fact(section, label, failure_phrase(failure, session), failure.last_step, essential=essential, fresh=True)
    for failure in session.failures.abandoned():
        yield Fact(Section.PROGRESS, "Tried: ", failure_phrase(failure, session, 100), failure.last_step, 1.0)
    for refused in (refused for refused in ledger.work.refused if refused.step < ledger.step):
        text, worth = call_phrase(refused.call, session, _COMMAND_CHARS), 0.6 + _recency(session, refused.step)
        yield Fact(Section.PROGRESS, "Refused or interrupted: ", text, refused.step, worth)


def progress(session: Session) -> Iterator[Fact]:
    ledger, work = session.ledger, session.ledger.work
    finished = ledger.plans.all_finished()[-_MAX_FINISHED:]
    weight, order = 0.3 + 0.8 * _recency(session, ledger.plans.changed), ledger.plans.changed + 0.6
    for number, text in enumerate(finished):
        worth = weight * (0.6 + 3 / (1 + len(finished) - number))
        yield Fact(Section.PROGRESS, "Tasks marked done: ", text, order, worth, number, starts_line=True, verbatim=True)
    for age, commit in enumerate(reversed(work.commits)):
        text = f"{commit.id} {commit.subject}".strip()
        order, worth = work.commits[-1].step, 0.6 + 3 / (1 + age)
        yield Fact(Section.PROGRESS, "Commits: ", text, order, worth, -age, starts_line=True, verbatim=True)
    for number, url in enumerate(dict.fromkeys([*session.pull_requests, *work.pull_requests])):
        yield Fact(Section.PROGRESS, "Pull requests: ", url, _END, 3, number, listing=True)
    if checks := checks_phrase(session):
        yield Fact(Section.PROGRESS, "Last checks: ", checks, _END + 1, essential=10)


def calls(session: Session) -> Iterator[Fact]:
    """The last few calls of a turn that was cut short, and commands that are worth knowing."""
    ledger = session.ledger
    since = ledger.prompt_steps[-1] if ledger.prompt_steps else 0
    trail = [
        step
        for step in ledger.work.trail
        if step.outcome not in ("failed", "timeout") and step not in ledger.work.refused and step.step > since
    ]
    trail = [] if ledger.last_word() else trail
    for age, step in enumerate(reversed({step.call.target: step for step in trail}.values())):
        text = call_phrase(step.call, session, _COMMAND_CHARS) + _TRAIL_OUTCOMES.get(step.outcome, "")
        yield Fact(Section.PROGRESS, "Last calls: ", text, _END - 1, 3 / (1 + age), -age, listing=True)
    shown = [step.step for step in trail]
    for command, known in ledger.work.commands.items():
        worth = 0.35 * min(known.runs - 1, 3) + (0.9 * _recency(session, known.step) if known.step > since else 0)
        if worth >= _MIN_COMMAND_WORTH and known.step not in shown and not read_command(command).checks:
            yield Fact(Section.PROGRESS, "Ran: ", span(command, session, _COMMAND_CHARS), known.step, worth)


def files(session: Session, lost: Sequence[OpenFact]) -> Iterator[Fact]:
    work = session.ledger.work
    committed = work.commits[-1].step if work.commits else 0
    dropped = [fact.text for fact in lost if fact.kind == "file"]
    for age, (path, file) in enumerate(reversed(work.files.items())):
        if age >= _MAX_FILES and path not in dropped:
            continue
        if file.deleted or file.by_subagent:
            label, order = ("Deleted: ", -3.0) if file.deleted else ("Edited by subagents: ", -4.0)
        elif path.startswith("/") and relative(path, session) == path and session.cwd:
            label, order = "Edited outside the folder: ", -2.0
        elif file.step < committed:
            label, order = "Edited before the last commit: ", -5.0
        else:
            label, order = "Edited since the last commit: " if committed else "Edited: ", -6.0
        section = Section.DROPPED if path in dropped else Section.FILES
        worth = 0.5 + (6 if file.step > committed else 4) / (1 + age / 3)
        order += _END if section == Section.DROPPED else 0
        yield Fact(section, label, span(path, session, _PATH_CHARS), order, worth, age, listing=True)
    read = [path for path in reversed(work.read) if path and path not in work.files]
    for age, path in enumerate(read):
        worth = 3 * _recency(session, work.read[path]) / (1 + age / 2)
        yield Fact(Section.FILES, "Read lately: ", span(path, session, _PATH_CHARS), -1, worth, age, listing=True)


def next_steps(session: Session, view: View) -> Iterator[Fact]:
    """Ours, but each follows from a fact above, to which it points."""
    ledger = session.ledger
    failures, tasks = session.failures.open(), ledger.open_tasks()
    steps = []
    if any(not _only_looks(call) for call in in_flight(session)):
        steps.append("Check what the call in flight left behind before repeating it.")
    if question := pending_question(session):
        steps.append("Get the user's answer to the question under Unfinished.")
    if view.alerts:
        steps.append("Change approach: the attempts so far keep ending the same way.")
    if failing := next((failure for failure in reversed(failures) if failure.checks and not failure.doubtful), None):
        check = span(next(iter(failing.checks.values())), session, 80)
        moved_on = session.edits > failing.edits or session.failures.step - failing.last_step > _MOVED_ON_STEPS
        steps.append(f"Run {check} again to see whether it still fails." if moved_on else f"Make {check} pass.")
    if tasks:
        task = next((task for task in tasks if task.status == "in_progress"), tasks[0])
        rest = f", then {counted(len(tasks) - 1, 'more task')}" if len(tasks) > 1 else ""
        steps.append(f"Go on with “{shorten(task.text, 70)}”{rest}.")
    if not ledger.last_word() and not question and ledger.messages.kept:
        steps.append("Finish the turn: the user's last message has no final answer yet.")
    elif not steps:
        steps.append("The last turn was completed. Ask the user what is next.")
    for number, text in enumerate(steps):
        yield Fact(Section.NEXT, "", text, _END + number, essential=7)


def _only_looks(call: Call) -> bool:
    if call.kind == "shell":
        return not call.command.runs and not call.target.endswith("…")
    return call.kind in ("read", "search", "fetch", "poll")


def _recency(session: Session, step: int) -> float:
    return 1 / (1 + (session.ledger.step - step) / _RECENT_STEPS)
