"""Gathers the evidence about a session's window and limit, and remembers the triggers that sessions reveal."""

import os
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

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
from ctxwatchd.text.times import epoch_of

_GUESSES = (200_000, 1_000_000)  # what a client says of a model that it does not know
_KEPT_SIZES = 6
_KEPT_MODELS = 100
_WORTH_REMEMBERING = 1.1  # a peak is stored only at this multiple of the last, to spare a write at every reply


class _Learned(Struct):
    version: int = 2
    triggers: dict[str, list[int]] = field(default_factory=dict)  # sizes at automatic compactions, oldest first
    reached: dict[str, int] = field(default_factory=dict)  # readings that disproved the table
    refused: dict[str, int] = field(default_factory=dict)  # windows that refusals named


FORMAT = Format(_Learned, migrations=(lambda _: None,))  # version 2 added `refused`


class _Window(NamedTuple):
    size: int
    source: LimitSource
    believed: int  # what the client goes by; it compacts by this, even if the model has less
    is_stated: bool  # whether `believed` is known
    assumed: bool
    peak: int  # the highest reading that bears on it


def capacity_of(agent: Agent, path: Path, session: Session, preferred_model: str, settings: GaugeSettings) -> Capacity:
    gauge, learned, model = session.gauge, _learned(), session.model or preferred_model
    chosen = next((size for pattern, size in settings.models.items() if fnmatchcase(model, pattern)), ModelSize())
    set_limit = chosen.limit or settings.limit
    window = _window_of(agent, path, session, model, chosen.window or settings.window, learned)
    if set_limit > window.size and window.source != "setting":
        window = window._replace(size=set_limit)
    default = models.default_trigger(
        agent.name, model, window.believed, session.client_version, stated=window.is_stated
    )
    trigger = agent.trigger_for_model(path, os.environ, default, model)
    limit, own = trigger.at(window.believed), agreed_trigger(gauge.triggers)
    remembered = agreed_trigger(_merged(learned.triggers.get(_key(session, window.size), []), gauge.triggers))
    found = choose_limit(
        window.size,
        window.source,
        [
            (set_limit, "setting"),
            (own, "learned"),
            (limit if trigger != default else None, "agent-setting"),
            (remembered, "learned"),
            (limit, "table"),
            (trigger._replace(cap=None).at(window.believed), "table"),
        ],
        partial(has_passed, peak=window.peak if trigger == default else gauge.peak, survived=gauge.survived),
    )
    return found._replace(assumed=window.assumed and found.limit not in (set_limit, own, remembered))


def _window_of(agent: Agent, path: Path, session: Session, model: str, setting: int, learned: _Learned) -> _Window:
    gauge, row, told = session.gauge, models.model_row(agent.name, model), _told_window(session)
    configured = agent.configured_window(path, os.environ, model)
    stated: list[tuple[int | None, LimitSource]] = [
        (setting, "setting"),
        (told or session.window, "transcript"),
        (configured, "agent-setting"),
    ]
    is_stated = any(size for size, _ in stated)
    # The peak of other sessions overrules only the model table, and only until this session compacts by itself or
    # overflows.
    on_its_own = gauge.triggers or gauge.overflowed or is_stated
    peak = max(gauge.peak, 0 if on_its_own else learned.reached.get(_key(session), 0))
    believed, source = choose_window([*stated, (row.window if row else None, "table")], peak)
    is_chosen = setting or configured
    is_guess = told in _GUESSES and not (is_chosen or session.window) and models.is_foreign(agent.name, model)
    earlier = 0 if is_chosen or (told and not is_guess) else learned.refused.get(_key(session, session.window), 0)
    ceilings: list[tuple[int, LimitSource]] = [
        (0 if setting else gauge.maximum, "transcript"),
        (earlier, "learned"),
        (row.window if row and is_guess and row.window < believed else 0, "table"),
    ]
    for size, evidence in ceilings:
        if size and gauge.peak <= size:
            return _Window(size, evidence, max(size, believed), is_stated, False, gauge.peak)
        source = "learned" if size else source
    return _Window(believed, source, believed, is_stated, not row and (is_guess or not is_stated), peak)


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
    refusal = _key(session, session.window)
    if gauge.maximum:
        learned.refused[refusal] = gauge.maximum
    if gauge.peak > learned.refused.get(refusal, gauge.peak):
        del learned.refused[refusal]
    learned.refused = dict(list(learned.refused.items())[-_KEPT_MODELS:])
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
    """The window that the agent gave a hook or the status line, if for this model and since the last switch."""
    with suppress(OSError, ValueError):
        if (path := session_file(WINDOWS, session.id)) and os.stat(path).st_mtime >= epoch_of(session.window_since):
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
