"""Short phrases about calls, files and checks, shared by the documents."""

from ctxwatchd.session.calls import Call
from ctxwatchd.session.failures.records import KnownFailure
from ctxwatchd.session.ledger.offers import closing_question
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.text.clean import clip, one_line
from ctxwatchd.text.figures import counted, short_id
from ctxwatchd.text.markdown import code, inline
from ctxwatchd.text.sentences import shorten

_EXCERPT_CHARS = 240
_QUESTION_CHARS = 600
_SHOWN_FILES = 4
_OUTCOMES = {True: "passed", False: "failed", None: "result unknown"}


def relative(text: str, session: Session) -> str:
    """A path or a command without the session's own folder."""
    folder = session.cwd.rstrip("/")
    if len(folder) < 2:
        return text
    for spelled in (folder, f'"{folder}"'):
        text = text.removeprefix(f"cd {spelled} && ")
    return text.replace(f" {folder}/", " ").removeprefix(f"{folder}/")


def span(text: str, session: Session, limit: int) -> str:
    return code(clip(one_line(relative(text, session)), limit))


def missing_items(count: int, line: int, elsewhere: str = "") -> str:
    where = elsewhere or f"line {line} of the transcript"
    return f"({counted(count, 'more item')}, at {where})" if count else f"(the rest is at {where})"


def call_phrase(call: Call, session: Session, limit: int) -> str:
    target = call.polls or call.target
    if call.kind == "shell":
        return span(target, session, limit)
    name = "Edit" if call.kind == "edit" else call.name
    return f"{name} {span(target, session, limit)}" if target else name


def failure_phrase(failure: KnownFailure, session: Session, limit: int = 160) -> str:
    target = " && ".join(failure.checks.values()) or failure.target
    text = f"{failure.tool} {span(target, session, limit) if target else ''}".strip()
    text += (" was refused" if failure.barred else " failed") + f" {failure.times} times" * (failure.times > 1)
    if failure.doubtful:
        text += " (a later run showed no failure, but may not cover it)"
    elif (failure.checks or failure.persistent) and (edits := session.edits - failure.edits):
        text += f" ({counted(edits, 'edit')} since, not run again)"
    if tests := [test for test in failure.tests if test not in failure.error]:
        text += f" in {', '.join(map(code, tests))}"
    if not failure.error:
        return text
    lead = "; among the errors" if len(tests) > 1 else ""
    return f"{text}{lead}: {code(shorten(relative(failure.error, session), _EXCERPT_CHARS))}"


def checks_phrase(session: Session, limit: int = 70, since: int | None = None) -> str:
    """The last run of each check. With `since`, only those that tell something about the work from that step on."""
    ledger = session.ledger
    parts = []
    for kind, run in ledger.checks.last.items():
        if since is not None and (
            run.passed is None or (run.step < since and (run.passed or session.edits > run.edits))
        ):
            continue
        edits = session.edits - run.edits
        details = [span(run.command, session, limit)] if limit else []
        details += [f"{counted(edits, 'edit')} since"] if edits else []
        parts.append(f"{kind} {_OUTCOMES[run.passed]}" + (f" ({', '.join(details)})" if details else ""))
    return "; ".join(parts)


def in_flight(session: Session) -> list[Call]:
    """Calls with no result. One that the agent has since talked past lost its result, and is not running."""
    if session.ledger.is_blank():
        return []
    calls = [call for call in session.open_calls.values() if call.kind not in ("ask", "plan") and not call.is_ours]
    recent = [call for call in calls if call.request >= session.ledger.replied_in]
    return [call for call in recent if not call.subagent or session.phase == "working"]


def pending_question(session: Session) -> str:
    if asked := [call.target for call in session.open_calls.values() if call.kind == "ask"]:
        return (
            shorten(asked[-1], _QUESTION_CHARS) if session.phase == "asking" and not session.ledger.is_blank() else ""
        )
    last = session.ledger.last_word()
    return closing_question(last.text) if last and not in_flight(session) else ""


def status_lines(session: Session, view: View, limit: int) -> list[str]:
    """Where the session stands, as list items, the most needed first. `limit` bounds each quotation."""
    ledger = session.ledger
    tasks = sorted(ledger.open_tasks(), key=lambda task: task.status != "in_progress")
    branch = f", branch {view.branch}" if view.branch else ""
    edited = list(reversed(ledger.work.files))
    more_files = f" and {len(edited) - _SHOWN_FILES} more" if len(edited) > _SHOWN_FILES else ""
    entries = {
        "Task": view.task,
        "Session": f"{code(short_id(view.id))}, {view.agent}{branch}, {view.state}, context at {view.fill}",
        "Waiting for an answer": shorten(pending_question(session), limit),
        "In flight": "".join(call_phrase(call, session, limit) for call in in_flight(session)[-1:]),
        "Next": "".join(f"{shorten(task.text, limit)} ({len(tasks)} open)" for task in tasks[:1]),
        "Failure": "".join(failure_phrase(one, session, limit // 2) for one in session.failures.open()[-1:]),
        "Checks": checks_phrase(session, 0),
        "Edited": ", ".join(span(path, session, limit) for path in edited[:_SHOWN_FILES]) + more_files,
    }
    return [f"- {name}: {inline(text)}" for name, text in entries.items() if text]
