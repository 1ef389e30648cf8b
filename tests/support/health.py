"""What the tests of the health check, the report and the history share."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from importlib.resources import files

from ctxwatchd import events as ev
from ctxwatchd.health.history import report_of
from ctxwatchd.reading.survey import Survey
from ctxwatchd.session.capacity import Capacity
from ctxwatchd.session.fold import Fold
from ctxwatchd.session.state import Session
from ctxwatchd.session.view import Circumstances, view_of
from ctxwatchd.settings.model import Settings
from ctxwatchd.settings.sections import GaugeSettings
from ctxwatchd.tokens.estimate import Profile

NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)
LIMITED = Settings(gauge=GaugeSettings(limit=167_000))  # whatever the model table says
SCHEMA_TEXT = (files("ctxwatchd.health") / "report.schema.json").read_text()
SCHEMA = json.loads(SCHEMA_TEXT)


def source(name, lines=300):
    """A file's text, about 10 tokens a line."""
    return "".join(f"{name[:8]:8} = compute({number:5}, 12345)\n" for number in range(lines))


def report(transcript, settings=None):
    return report_of(transcript.survey(settings or LIMITED), now=NOW)


def signs(transcript, settings=None):
    return {pattern.type: pattern for pattern in report(transcript, settings).degradation_patterns}


def folded(*events, settings=None):
    """A survey of these events, one a line, with a limit of 100,000 tokens."""
    settings, session = settings or Settings(), Session("generic", id="s1")
    fold = Fold(session, settings, Profile(0, True, lambda *_: None))
    for line, event in enumerate(events, 1):
        fold.apply([event], line, "2026-03-02T10:00:00Z")
    capacity = Capacity(200_000, 100_000, "table")
    around = Circumstances(transcript="t", project=None, capacity=capacity, state="ended", modified="")
    return Survey(session, view_of(session, around, settings), settings)


def read_events(call_id, path, text):
    return ev.ToolCall(call_id, "read", "read", path), ev.ToolResult(call_id, text)


def command(*arguments):
    return [sys.executable, "-m", "ctxwatchd", *map(str, arguments)]


def run(*arguments, **options):
    done = subprocess.run(command(*arguments), capture_output=True, text=True, timeout=120, check=False, **options)
    assert "Traceback" not in done.stderr
    return done


def stuck(transcript):
    """Three attempts that fail alike."""
    for attempt in range(4):
        transcript.edit("/home/dev/shop/cart.py", f"v{attempt}", f"v{attempt + 1}")
        transcript.shell("pytest", "FAILED tests/test_cart.py::test_total - AssertionError: 3 != 4\n1 failed", code=1)
    return transcript
