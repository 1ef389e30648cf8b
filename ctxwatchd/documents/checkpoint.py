"""The checkpoint: where the plan, the checks and the test cycle stand, as JSON. What was not observed is null."""

import json

from ctxwatchd.session.state import Session
from ctxwatchd.session.view import View

VERSION = 1


def render_checkpoint(session: Session, view: View, *, now: str) -> str:
    document = {
        "version": VERSION,
        "timestamp": now,
        "spec": {
            "title": view.task or None,
            "taskStatuses": [{"id": task.id, "status": task.status} for task in session.ledger.tasks.values()],
        },
        "context": {"usagePercent": view.percent, "preservedAt": now},
    }
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
