"""The plain-text files that shell prompts read with builtins. docs/shell-and-services.md describes their format."""

import re
from collections import Counter
from collections.abc import Sequence

from ctxwatchd.session.activity import LIVE_STATES
from ctxwatchd.session.outcome import is_urgent, outcome_of
from ctxwatchd.session.view import View
from ctxwatchd.storage.projects import is_home_or_above

# While the file lists a project, the daemon renews its modification time this often. That is how fish, which has no
# builtin `kill`, knows that the daemon lives where there is no /proc. fish allows three times as long.
HEARTBEAT_SECONDS = 30

_VERSION = 1
_TALLIED = {"limit": "limited", "stuck": "stuck", "crashed": "crashed", "cut off": "crashed", "review": "done"}
_UNFIT = re.compile("[\x00-\x1f\ud800-\udfff]")
_MAX_PROJECTS = 200  # a prompt may read every line; the fullest are kept
_MAX_PERCENT = 999  # the shells accept three digits


def render_prompt_file(pid: int, views: Sequence[View]) -> str:
    """One line for each project with a live session. Inner projects come first, so a shell takes the first match."""
    projects: dict[str, list[View]] = {}
    for view in sorted(views, key=lambda view: -view.percent):
        if view.state in LIVE_STATES and view.project and _fits_a_line(view.project):
            projects.setdefault(view.project.rstrip("/") + "/", []).append(view)
    lines = [f"ctxwatchd {_VERSION} {pid}"]
    for folder in sorted(list(projects)[:_MAX_PROJECTS], key=lambda folder: (-len(folder), folder)):
        fullest = projects[folder][0]
        percent = max(0, min(round(fullest.percent), _MAX_PERCENT))
        mark = "stuck" if any(view.alerts for view in projects[folder]) else "ok"
        # A session that was started in the home folder is not about everything below it.
        reach = "exact" if is_home_or_above(folder) else "below"
        lines.append(f"{percent} {fullest.level} {mark} {reach} {folder}")
    return "".join(f"{line}\n" for line in lines)


def render_tally(views: Sequence[View]) -> str:
    """Such as "2 waiting 1 limited", across all projects."""
    counts = Counter(_TALLIED.get(outcome_of(view), "waiting") for view in views if is_urgent(view))
    return (
        " ".join(f"{counts[word]} {word}" for word in dict.fromkeys(("waiting", *_TALLIED.values())) if counts[word])
        + "\n"
    )


def _fits_a_line(project: str) -> bool:
    return project.startswith("/") and not _UNFIT.search(project)
