"""Gathers the evidence about a session's window and limit, and remembers the triggers that sessions reveal."""

import os
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from msgspec import Struct, field

from ctxwatchd.agents import models
from ctxwatchd.agents.base import Agent
from ctxwatchd.session.capacity import (
    DEFAULT_WINDOW,
    Capacity,
    LimitSource,
    agreed_trigger,
    choose_limit,
    choose_window,
    has_passed,
)
from ctxwatchd.session.state import Session
from ctxwatchd.settings.sections import GaugeSettings, ModelSize
from ctxwatchd.storage.layout import LEARNED, QUOTA_SUFFIX, WINDOWS, session_file
from ctxwatchd.storage.paths import state_folder
from ctxwatchd.storage.records import Format

_KEPT_SIZES = 6
_KEPT_MODELS = 100
_WORTH_REMEMBERING = 1.1  # a peak is stored only at this multiple of the last, to spare a write at every reply


class _Learned(Struct):
    version: int = 1
    triggers: dict[str, list[int]] = field(default_factory=dict)  # sizes at automatic compactions, oldest first
    reached: dict[str, int] = field(default_factory=dict)  # readings that disproved the table


FORMAT = Format(_Learned)


def capacity_of(agent: Agent, path: Path, session: Session, preferred_model: str, settings: GaugeSettings) -> Capacity:
    gauge = session.gauge
    model = session.model or preferred_model
    row = models.model_row(agent.name, model)
    chosen = next((size for pattern, size in settings.models.items() if fnmatchcase(model, pattern)), ModelSize())
    set_limit = chosen.limit or settings.limit
    stated: list[tuple[int | None, LimitSource]] = [
        (chosen.window or settings.window, "setting"),
        (_told_window(session) or session.window, "transcript"),
        (agent.configured_window(path, os.environ, model), "agent-setting"),
    ]
    learned = _learned()
    # The peak of other sessions overrules only the model table, and only until this session compacts by itself or
    # overflows.
    on_its_own = gauge.triggers or gauge.overflowed or any(size for size, _ in stated)
    peak = max(gauge.peak, 0 if on_its_own else learned.reached.get(_key(session), 0))
    window, source = choose_window([*stated, (row.window if row else None, "table")], peak)
    if set_limit > window and source != "setting":
        window = set_limit
    default = models.default_trigger(agent.name, model, window, session.client_version)
    trigger = agent.configured_trigger(path, os.environ, default)
    remembered = learned.triggers.get(_key(session, window), [])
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
        partial(has_passed, peak=peak if trigger == default else gauge.peak, survived=gauge.survived),
    )


def remember(session: Session, capacity: Capacity) -> None:
    """Keeps what this session shows about its model, for the sessions after it."""
    gauge, learned = session.gauge, _learned()
    if gauge.triggers:
        key = _key(session, capacity.window)
        learned.triggers[key] = _merged(learned.triggers.pop(key, []), gauge.triggers)
    name = _key(session)
    known = learned.reached.get(name, 0)
    if gauge.overflowed or (gauge.triggers and known > gauge.triggers[-1]):
        learned.reached.pop(name, None)
    elif (
        capacity.source == "learned"
        and not gauge.triggers
        and gauge.peak > max(known * _WORTH_REMEMBERING, DEFAULT_WINDOW)
    ):
        learned.reached[name] = gauge.peak
    learned.triggers = dict(list(learned.triggers.items())[-_KEPT_MODELS:])
    learned.reached = dict(list(learned.reached.items())[-_KEPT_MODELS:])
    FORMAT.write(state_folder() / LEARNED, learned)


def _merged(remembered: list[int], own: list[int]) -> list[int]:
    # A compaction that is read twice (in a fork, or on a reread) must not count as two that agree on the trigger.
    return [*(size for size in remembered if size not in own), *own][-_KEPT_SIZES:]


def _learned() -> _Learned:
    with suppress(OSError):
        return FORMAT.read(state_folder() / LEARNED).value or _Learned()
    return _Learned()


def _key(session: Session, window: int | None = None) -> str:
    return f"{session.agent} {session.model} {window or ''}".rstrip()


def _told_window(session: Session) -> int | None:
    """The window that the agent gave a hook or the status line, if it was for this model."""
    with suppress(OSError, ValueError):
        if path := session_file(WINDOWS, session.id):
            size, _, model = Path(path).read_text("utf-8").strip().partition(" ")
            if model.removesuffix("[1m]") in session.model:
                return max(0, int(size))
    return None


def told_quota(session_id: str) -> tuple[float, float] | None:
    """The share of the account's allowance that is used, and when it is renewed, if the status line was told of 90%."""
    if path := session_file(WINDOWS, f"{session_id}{QUOTA_SUFFIX}"):
        with suppress(OSError, ValueError), open(path, "rb") as file:
            percent, resets_at = map(int, file.read(40).split())
            return float(percent), float(resets_at)
    return None
