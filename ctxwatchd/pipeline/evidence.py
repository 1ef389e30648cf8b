"""Gathers the evidence about a session's window and limit, and remembers the triggers that sessions reveal."""

import os
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from msgspec import Struct, field

from ctxwatchd.agents import models
from ctxwatchd.agents.base import Agent
from ctxwatchd.disk.files import read_stored, write_stored
from ctxwatchd.disk.paths import state_folder
from ctxwatchd.disk.shared import WINDOWS, session_file
from ctxwatchd.session.capacity import Capacity, agreed_trigger, choose_limit, choose_window, has_passed
from ctxwatchd.session.state import Session
from ctxwatchd.settings.sections import Gauge, ModelSize

_KEPT_SIZES = 6
_KEPT_MODELS = 100


class _Learned(Struct):
    version: int = 1
    triggers: dict[str, list[int]] = field(default_factory=dict)  # sizes at automatic compactions, oldest first


def capacity_of(agent: Agent, path: Path, session: Session, preferred_model: str, settings: Gauge) -> Capacity:
    gauge = session.gauge
    model = session.model or preferred_model
    row = models.model_row(agent.name, model)
    chosen = next((size for pattern, size in settings.models.items() if fnmatchcase(model, pattern)), ModelSize())
    set_limit = chosen.limit or settings.limit
    window, source = choose_window(
        [
            (chosen.window or settings.window, "setting"),
            (_told_window(session) or session.window, "transcript"),
            (agent.configured_window(path, os.environ, model), "agent-setting"),
            (row.window if row else None, "table"),
        ],
        gauge.peak,
    )
    if set_limit > window and source != "setting":
        window = set_limit
    default = models.default_trigger(agent.name, model, window, session.client_version)
    trigger = agent.configured_trigger(path, os.environ, default)
    remembered = _learned().triggers.get(_key(session, window), [])
    return choose_limit(
        window,
        source,
        [
            (set_limit, "setting"),
            (agreed_trigger(gauge.triggers), "learned"),
            (trigger.at(window) if trigger != default else None, "agent-setting"),
            (agreed_trigger(_merged(remembered, gauge.triggers)), "learned"),
            (trigger.at(window), "table"),
            (trigger._replace(cap=None).at(window), "table"),
        ],
        partial(has_passed, peak=gauge.peak, survived=gauge.survived),
    )


def remember_triggers(session: Session, window: int) -> None:
    learned, key = _learned(), _key(session, window)
    if session.gauge.triggers:
        learned.triggers[key] = _merged(learned.triggers.pop(key, []), session.gauge.triggers)
        learned.triggers = dict(list(learned.triggers.items())[-_KEPT_MODELS:])
        write_stored(state_folder() / "learned.json", learned)


def _merged(remembered: list[int], own: list[int]) -> list[int]:
    # A compaction that is met again, in a fork or a second reading, must not agree with itself.
    return [*(size for size in remembered if size not in own), *own][-_KEPT_SIZES:]


def _learned() -> _Learned:
    with suppress(OSError):
        return read_stored(state_folder() / "learned.json", _Learned) or _Learned()
    return _Learned()


def _key(session: Session, window: int) -> str:
    return f"{session.agent} {session.model} {window}"


def _told_window(session: Session) -> int | None:
    """The window that the agent gave a hook or the status line, if it was for this model."""
    with suppress(OSError, ValueError):
        if path := session_file(WINDOWS, session.id):
            size, _, model = Path(path).read_text("utf-8").strip().partition(" ")
            if model.removesuffix("[1m]") in session.model:
                return max(0, int(size))
    return None
