"""The checkpoint: where the plan, the checks and the test cycle stand, as JSON. What was not observed is null."""

import json

from ctxwatchd.session.ledger.checks import Checks, Cycle
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View
from ctxwatchd.shell.programs import Kind

VERSION = 1

_REPORTED: tuple[Kind, ...] = ("lint", "format", "typecheck", "tests")


def render_checkpoint(session: Session, view: View, *, now: str) -> str:
    document = {
        "version": VERSION,
        "timestamp": now,
        "session": view.id,
        "spec": _spec(session, view),
        "quality": _quality(session.ledger.checks, session.edits),
        "tdd": _tdd(session.ledger.checks.cycle),
        "context": {"usagePercent": view.percent, "preservedAt": now},
    }
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _spec(session: Session, view: View) -> dict[str, object]:
    plans = session.ledger.plans
    plan, tasks = plans.prose, list(plans.tasks.values())
    phase = None
    if plan and not plan.approved and plan.step >= plans.changed:
        phase = "planning"
    elif plans.open():
        phase = "implementation"
    elif plans.finished():
        phase = "complete"
    elif plan:
        phase = "implementation"
    return {
        "title": (plan.title if plan else view.task) or None,
        "taskStatuses": [{"id": task.id, "status": task.status, "title": task.text} for task in tasks] or None,
        "currentPhase": phase,
        "acceptanceCriteria": (plan and plan.criteria) or None,
    }


def _quality(checks: Checks, edits: int) -> dict[str, object]:
    quality: dict[str, object] = {}
    for kind in _REPORTED:
        run = checks.last.get(kind)
        quality[kind] = {
            "passed": run.passed if run else None,
            "command": run.command if run else None,
            "editsSince": edits - run.edits if run else None,
        }
    known = [run.passed for kind, run in checks.last.items() if kind in _REPORTED and run.passed is not None]
    return {**quality, "lastScore": _percent(sum(known), len(known))}


def _tdd(cycle: Cycle) -> dict[str, object]:
    return {
        "phase": cycle.phase,
        "iteration": cycle.finished + (cycle.phase == "red") if cycle.phase else None,
        "score": _percent(cycle.test_first, cycle.finished),
        "compliant": cycle.test_first == cycle.finished if cycle.finished else None,
    }


def _percent(part: int, whole: int) -> int | None:
    return round(100 * part / whole) if whole else None
